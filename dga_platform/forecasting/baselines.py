"""Forecasters that need no training."""

from typing import Self

import numpy as np

from dga_platform.forecasting.features import BLOCK_EDGES, FIRST_BLOCK
from dga_platform.forecasting.origins import Origins, in_ppm
from dga_platform.forecasting.windows import HORIZONS

# An 80% band reaches this many mean absolute changes to either side; 1.6 if the changes were Gaussian.
BAND = np.array([-1.6, 0.0, 1.6])
BLOCK_AGES = (BLOCK_EDGES[:-1] + BLOCK_EDGES[1:] - 1) / 2
SLOPE_DAYS = 90
DAMPING_DAYS = 90
# Gas wanders for weeks on end, so a slope must be this many times its variance before half of it is believed.
SLOPE_DOUBT = 10
# A rise of this many times the daily noise, day after day, is half believed however new it is.
CLIMB = 1.5


class NoChange:
    """The newest value, with a band from the series' own past changes."""

    name = "no_change"

    def fit(self, origins: Origins) -> Self:
        return self

    def predict(self, origins: Origins) -> np.ndarray:
        return in_ppm(origins, origins.features.spread[..., None] * BAND)


class SmoothedTrend:
    """A random walk with drift, seen through noise: the steady-state Kalman level, plus a damped, shrunken slope."""

    name = "smoothed_trend"

    def fit(self, origins: Origins) -> Self:
        return self

    def predict(self, origins: Origins) -> np.ndarray:
        features = origins.features
        slope, daily, weekly = np.moveaxis(features.trend.astype(float), -1, 0)
        # Changes over n days have the variance 2 * scatter + n * walk.
        walk = np.maximum((weekly**2 - daily**2) / 6, 0.01 * daily**2)
        scatter = np.maximum((daily**2 - walk) / 2, 0.01 * daily**2)
        ratio = walk / scatter
        retained = 1 - (np.sqrt(ratio**2 + 4 * ratio) - ratio) / 2

        span = np.clip(features.days, 1, SLOPE_DAYS)
        doubt = SLOPE_DOUBT * np.pi / 2 * (walk / span + 4 * scatter / span**2)
        slope = slope**3 / (slope**2 + doubt)
        climb, belief = steady_climb(origins)
        slope += np.maximum(climb - slope, 0) * belief

        weights = -np.diff(retained[..., None] ** BLOCK_EDGES, axis=-1)
        ages = np.minimum(BLOCK_AGES, features.days[..., None])
        level = (weights * (features.paths[:, :, 0, FIRST_BLOCK:] + slope[..., None] * ages)).sum(axis=-1)
        median = level[..., None] + slope[..., None] * DAMPING_DAYS * (1 - np.exp(-HORIZONS / DAMPING_DAYS))
        return in_ppm(origins, median[..., None] + 0.88 * features.spread[..., None] * BAND)


def steady_climb(origins: Origins) -> tuple[np.ndarray, np.ndarray]:
    """The slowest daily rise in three stretches of the last week (0 for a spike or a step), and the belief in it."""
    marks = np.array([1, 3, 5])
    earlier = origins.features.paths[:, :, 0, FIRST_BLOCK + marks]
    climb = (-np.diff(earlier, prepend=0) / np.diff(BLOCK_AGES[marks], prepend=0)).min(axis=-1).clip(min=0)
    return climb, climb**4 / (climb**4 + CLIMB**4)
