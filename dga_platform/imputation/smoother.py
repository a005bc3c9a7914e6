"""The exact Gaussian law of a matrix's missing cells when its rows are a random walk seen through noise."""

from typing import NamedTuple

import numpy as np


class Walk(NamedTuple):
    """A batch of multivariate local-level models."""

    step: np.ndarray  # [batch, columns, columns], the covariance of a daily step
    noise: np.ndarray  # [batch, columns, columns], the covariance of a day's values about their level


def smooth(values: np.ndarray, walk: Walk) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each cell of values[batch, days, columns], given those that are not NaN.

    Every column needs a known cell. The levels' posterior precision is block tridiagonal, so one pass of elimination
    and one of substitution give both, in time linear in the days.
    """
    _, days, columns = values.shape
    known = ~np.isnan(values)
    # Gases differ in size by many orders, so the algebra is done in units of each one's noise.
    scale = np.sqrt(np.diagonal(walk.noise, axis1=1, axis2=2))[:, None]
    noise, step_precision = walk.noise / (scale * scale.mT), np.linalg.inv(walk.step / (scale * scale.mT))
    centre = np.nanmean(values, axis=1, keepdims=True)
    seen = np.where(known, (values - centre) / scale, 0)[..., None]
    noise_precision = _precision_of_known(noise, known)

    pivots, levels = [], []
    precision, linear = np.zeros_like(noise), np.zeros_like(seen[:, 0])
    for day in range(days):
        precision, linear = precision + noise_precision[:, day], linear + noise_precision[:, day] @ seen[:, day]
        pivots.append(np.linalg.inv(precision + step_precision if day < days - 1 else precision))
        levels.append(pivots[-1] @ linear)
        precision, linear = step_precision @ pivots[-1] @ precision, step_precision @ levels[-1]

    mean, variance = np.empty_like(values), np.empty_like(values)
    level, covariance = np.zeros_like(linear), np.zeros_like(noise)
    for day in reversed(range(days)):
        gain = pivots[day] @ step_precision
        level, covariance = levels[day] + gain @ level, pivots[day] + gain @ covariance @ gain.mT
        # The day's known cells also tell part of the noise in its missing ones.
        told = noise @ noise_precision[:, day]
        untold = np.eye(columns) - told
        mean[:, day] = (told @ seen[:, day] + untold @ level)[..., 0]
        variance[:, day] = ((untold @ covariance + noise) * untold).sum(axis=2)
    return centre + scale * mean, scale * np.sqrt(np.where(known, 0, variance))


def _precision_of_known(noise: np.ndarray, known: np.ndarray) -> np.ndarray:
    """[batch, days, columns, columns]: the inverse noise covariance of each day's known cells, 0 elsewhere."""
    changes = np.ones(known.shape[:2], dtype=bool)
    changes[:, 1:] = (known[:, 1:] != known[:, :-1]).any(axis=2)
    patterns = known[changes]
    both = patterns[:, :, None] & patterns[:, None]
    covariance = np.where(both, noise[changes.nonzero()[0]], np.eye(known.shape[2]))
    return (np.linalg.inv(covariance) * both)[changes.cumsum().reshape(changes.shape) - 1]
