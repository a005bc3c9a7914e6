"""The paper's BPMF-PCC-LSTM recipe, for one unit: LOF, gap filling, Pearson selection and min-max scaling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dga_platform.forecasting import pearson
from dga_platform.forecasting.windows import with_total
from dga_platform.imputation.paper import paper_bpmf
from dga_platform.series.history import Panel

TRAIN_DAYS, TEST_DAYS = 230, 65
RECIPE_DAYS = TRAIN_DAYS + TEST_DAYS
FEWEST_DAYS = 60
LOOKBACK = 7
LOF_NEIGHBOURS, LOF_LIMIT = 20, 2.0

Fill = Callable[[np.ndarray], np.ndarray]


class Regressor(Protocol):
    """From scaled windows[rows, LOOKBACK, inputs] to scaled values[rows, horizons]."""

    def fit(self, windows: np.ndarray, outcomes: np.ndarray) -> Self: ...

    def predict(self, windows: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Scaling:
    """For one target gas: its input gases, itself first, and their training minimum and range."""

    inputs: np.ndarray
    low: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, prepared: np.ndarray, gas: int, *, select: bool = True) -> Self:
        others = pearson.selected(prepared.T)[gas] != 0 if select else ~np.isnan(prepared[0])
        inputs = np.array([gas, *(other for other in np.flatnonzero(others) if other != gas)])
        span = np.ptp(prepared[:, inputs], axis=0)
        return cls(inputs, prepared[:, inputs].min(axis=0), np.where(span > 0, span, 1))

    def scale(self, ppm: np.ndarray) -> np.ndarray:
        return (ppm[..., self.inputs] - self.low) / self.span

    def restore(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.span[0] + self.low[0]


def recent_days(panel: Panel, unit: int, most: int = RECIPE_DAYS) -> np.ndarray:
    """ppm[days, 7]: the unit's current baseline from its first to its last measured day, `most` days at the most."""
    start = np.flatnonzero(panel.restarts[unit]).max(initial=max(len(panel.days) - most, 0))
    measured = start + np.flatnonzero(~np.isnan(panel.ppm[unit, start:]).all(axis=1))
    return panel.ppm[unit, measured[0] : measured[-1] + 1] if len(measured) else panel.ppm[unit, :0]


def learnable(ppm: np.ndarray) -> np.ndarray:
    """Which of the 8 gases have days enough to train on."""
    return (~np.isnan(with_total(ppm))).sum(axis=0) >= FEWEST_DAYS


def prepare(ppm: np.ndarray, fill: Fill = paper_bpmf) -> np.ndarray:
    """[days, 8] from ppm[days, 7]: outlying days blanked, gaps filled, total hydrocarbons added."""
    return with_total(fill(np.where(outlying_days(ppm)[:, None], np.nan, ppm)))


def outlying_days(ppm: np.ndarray) -> np.ndarray:
    """Local Outlier Factor over the standardised gases of the days that have them all."""
    from sklearn.neighbors import LocalOutlierFactor

    values = ppm[:, ~np.isnan(ppm).all(axis=0)]
    whole = ~np.isnan(values).any(axis=1)
    outlying = np.zeros(len(ppm), dtype=bool)
    # Repeated days would have an infinite density, and make every other day an outlier.
    distinct, source = np.unique(values[whole], axis=0, return_inverse=True)
    if len(distinct) > LOF_NEIGHBOURS:
        found = LocalOutlierFactor(LOF_NEIGHBOURS).fit(distinct / (distinct.std(axis=0) + 1e-9))
        outlying[whole] = -found.negative_outlier_factor_[source] > LOF_LIMIT
    return outlying


def pairs(scaled: np.ndarray, horizons: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Every window[rows, LOOKBACK, inputs] of scaled[days, inputs], and the target's later values[rows, horizons]."""
    ends = np.arange(LOOKBACK - 1, len(scaled) - max(horizons))
    windows = sliding_window_view(scaled, LOOKBACK, axis=0).mT[: len(ends)]
    return windows.copy(), scaled[ends[:, None] + np.array(horizons), 0]
