"""The days that a forecast looks back on, and averages over them that skip what was not measured."""

import numpy as np

from dga_platform.gases import GASES, HYDROCARBONS
from dga_platform.series.history import Panel

TARGETS = (*GASES, "thc")
HORIZONS = np.array([1, 7, 14, 30])
QUANTILES = np.array([0.1, 0.5, 0.9])
WINDOW = 182
AGES = np.arange(WINDOW)


def with_total(ppm: np.ndarray) -> np.ndarray:
    """ppm[..., 7] with total hydrocarbons as an eighth gas."""
    total = ppm[..., [GASES.index(gas) for gas in HYDROCARBONS]].sum(axis=-1, keepdims=True)
    return np.concatenate([ppm, total], axis=-1)


def completed(panel: Panel) -> np.ndarray:
    """[units, days, 8]: measured values, and settled estimates in their gaps."""
    return with_total(np.where(np.isnan(panel.ppm), panel.filled, panel.ppm))


def windows(values: np.ndarray, restarts: np.ndarray, unit: np.ndarray, day: np.ndarray) -> np.ndarray:
    """[origins, columns, WINDOW] of values[units, days, columns], newest first, NaN before the current baseline."""
    at = day[:, None] - AGES
    inside = np.maximum(at, 0)
    restarted = restarts[unit[:, None], inside]
    taken = values[unit[:, None], inside].astype(np.float32)
    taken[(at < 0) | (restarted.cumsum(axis=1) > restarted)] = np.nan
    return np.ascontiguousarray(taken.mT)


def newest(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The newest value of each series (NaN if there is none) and its age in days."""
    age = np.isnan(window).argmin(axis=-1)
    return np.take_along_axis(window, age[..., None], axis=-1)[..., 0], age


def fading(days: float) -> np.ndarray:
    return np.exp(-AGES / days)


def average(values: np.ndarray, weights: np.ndarray, prior: np.ndarray | float = 0.0, worth: float = 1.0) -> np.ndarray:
    """Means of values[..., ages] under weights[ages] or [ages, k], with a prior that counts as `worth` fresh days."""
    missing = np.isnan(values)
    weights = weights[: values.shape[-1]].astype(np.float32)
    total = np.where(missing, np.float32(0), values) @ weights
    return (total + worth * prior) / ((~missing).astype(np.float32) @ weights + worth)


def changes(window: np.ndarray, days: int) -> np.ndarray:
    return window[..., :-days] - window[..., days:]
