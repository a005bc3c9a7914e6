"""Rates from lab samples, in ppm a year. Each error is the half-width of a 95% range."""

from typing import NamedTuple

import numpy as np

from dga_platform.monitoring.lab_history import LabHistories
from dga_platform.series.lab_error import SURE, VARIATION, error_of_change
from dga_platform.standards.trends import YEAR_DAYS

LONG_RUN_DAYS, LONG_RUN_SAMPLES = 5 * 366, 3


class Rate(NamedTuple):
    """[samples, gases]; NaN for a suspect sample, and with too few before it."""

    per_year: np.ndarray
    error: np.ndarray


def last_interval_rate(lab: LabHistories, detection: np.ndarray) -> Rate:
    before, years = lab.earlier_gases.values[:, 0], lab.earlier_gases.days_before[:, 0] / YEAR_DAYS
    now = np.where(lab.is_trusted[:, None], lab.ppm, np.nan)
    return Rate((now - before) / years, error_of_change(before, now, detection) / years)


def long_run_rate(lab: LabHistories, detection: np.ndarray) -> Rate:
    """The least-squares slope through the last five years. Its error is the lab's, or the points' scatter if more."""
    earlier = lab.earlier_gases
    ppm = np.concatenate([lab.ppm[:, None], earlier.values], axis=1)
    years = -np.concatenate([np.zeros_like(lab.ppm)[:, None], earlier.days_before], axis=1) / YEAR_DAYS
    used = (years >= -LONG_RUN_DAYS / YEAR_DAYS) & ~np.isnan(ppm)
    count = used.sum(axis=1, keepdims=True)
    is_known = (count[:, 0] >= LONG_RUN_SAMPLES) & used[:, 0] & lab.is_trusted[:, None]

    def centred(values: np.ndarray) -> np.ndarray:
        return np.where(used, values - values.sum(axis=1, where=used, keepdims=True) / count.clip(min=1), 0)

    time, gas = centred(years), centred(ppm)
    spread = np.where(is_known, (time**2).sum(axis=1), np.nan)
    slope = (time * gas).sum(axis=1) / spread
    scatter = ((gas - slope[:, None] * time) ** 2).sum(axis=1, keepdims=True) / (count - 2).clip(min=1)
    variance = np.fmax(scatter, (VARIATION * ppm) ** 2 + (detection[:, None] / SURE) ** 2)
    return Rate(slope, SURE * np.sqrt((time**2 * variance).sum(axis=1)) / spread)
