"""Pearson selection of the gases that a forecast takes as inputs."""

import numpy as np

THRESHOLD = 0.7
FEWEST_DAYS = 14


def correlations(series: np.ndarray) -> np.ndarray:
    """r[..., gases, gases] of series[..., gases, days], each pair over the days that both have.

    It is 0 where either gas is constant over those days, or they are too few.
    """
    known = ~np.isnan(series)
    # Measuring from one of a series' own values makes a constant exactly zero.
    values = np.where(known, series - np.fmax.reduce(series, axis=-1, keepdims=True), 0).astype(float)
    present = known.astype(float)
    days = present @ present.mT
    sums, squares = values @ present.mT, values**2 @ present.mT
    covariance = days * (values @ values.mT) - sums * sums.mT
    variance = days * squares - sums**2
    varies = variance > 1e-10 * days * squares
    usable = varies & varies.mT & (days >= FEWEST_DAYS)
    return np.where(usable, covariance / np.sqrt(np.where(usable, variance * variance.mT, 1)), 0).clip(-1, 1)


def selected(series: np.ndarray) -> np.ndarray:
    """[..., target, other]: r for each other gas that reaches the threshold, 0 for the rest and the target itself."""
    r = correlations(series)
    return np.where((np.abs(r) >= THRESHOLD) & ~np.eye(r.shape[-1], dtype=bool), r, 0)
