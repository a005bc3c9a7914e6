"""Rises and rates over short series of samples, and the monthly medians that stand in for samples on a monitor."""

import numpy as np

from dga_platform.arrays import nan_median

YEAR_DAYS = 365.25
MONTH_DAYS = 30
RATE_SAMPLES = range(3, 7)
# The fewest days in 4 calendar months and the most in 24.
SHORTEST_SPAN_DAYS, LONGEST_SPAN_DAYS = 120, 731


def newest_last(ppm: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Closes up each gas's series so that its newest value is at -1, and pads it to three samples or more.

    `ppm` is [rows, samples, gases], oldest first; `days` is [rows, samples] or [samples]. Both results are shaped as
    the padded `ppm`.
    """
    when = np.where(np.isnan(ppm), np.nan, np.asarray(days, float)[..., None])
    padding = ((0, 0), (max(0, RATE_SAMPLES.start - ppm.shape[1]), 0), (0, 0))
    ppm, when = (np.pad(series, padding, constant_values=np.nan) for series in (ppm + 0 * when, when))
    order = np.argsort(~np.isnan(ppm), axis=1, kind="stable")
    return np.take_along_axis(ppm, order, axis=1), np.take_along_axis(when, order, axis=1)


def yearly_rate(ppm: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares slope in ppm/year through the newest 3 to 6 samples within 24 months, and their span in days.

    Takes what `newest_last` returns. The slope is NaN with fewer samples, or under 4 months.
    """
    ppm, ago = ppm[:, -RATE_SAMPLES[-1] :], days[:, -RATE_SAMPLES[-1] :] - days[:, -1:]
    used = ago >= -LONGEST_SPAN_DAYS
    ppm, ago = np.where(used, ppm, 0), np.where(used, ago, 0)
    count, span = used.sum(axis=1), -ago.min(axis=1)
    centred = np.where(used, ago - (ago.sum(axis=1) / np.maximum(count, 1))[:, None], 0)
    enough = (count >= RATE_SAMPLES.start) & (span >= SHORTEST_SPAN_DAYS)
    return YEAR_DAYS * (centred * ppm).sum(axis=1) / np.where(enough, (centred**2).sum(axis=1), np.nan), span


def monthly_medians(daily: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Medians of the last six 30-day blocks of [rows, days, gases], and each block's mean day (the last day is 0).

    Blank the days before a new baseline first, so that no rate is fitted across it.
    """
    length = RATE_SAMPLES[-1] * MONTH_DAYS
    recent = np.pad(daily[:, -length:], ((0, 0), (max(0, length - daily.shape[1]), 0), (0, 0)), constant_values=np.nan)
    months = recent.reshape(len(daily), RATE_SAMPLES[-1], MONTH_DAYS, daily.shape[2])
    read = np.any(~np.isnan(months), axis=3)
    day = np.arange(1 - length, 1).reshape(-1, MONTH_DAYS)
    return nan_median(months, axis=2), (read * day).sum(axis=2) / np.where(read.any(axis=2), read.sum(axis=2), np.nan)


def noise_floor(daily: np.ndarray) -> np.ndarray:
    """[rows, gases]: three standard deviations of a day's value, from day-to-day changes, whatever the trend."""
    changes = np.diff(daily, axis=1, prepend=np.nan)
    spread = nan_median(np.abs(changes - nan_median(changes, axis=1)[:, None]), axis=1)
    return 3 * 1.4826 * spread / np.sqrt(2)
