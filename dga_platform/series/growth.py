"""The course that a fault's gas has taken so far: when it began, and whether it is steady, faster, slower or over.

Every course in a fixed table is fitted to the five fault gases, and weighed by how well it explains them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.series.onset import LEAST_NOISE_PPM, Watched

FITTED_DAYS = 60
ONSET_AGES = np.array(
    [0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 23, 26, 30, 34, 39, 45, 52, 60, 90]
)
# The rate's growth per day, with its share of faults.
QUICKENING = {-0.15: 0.03, -0.04: 0.06, 0: 0.42, **dict.fromkeys([0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3], 0.04)}
MOST_E_FOLDS = 7
STOP_AGES, STOPPED_SHARE = np.array([0.25, 0.5, 1, 2, 3, 5, 7, 10, 14, 20, 30, 45]), 0.17
# No fault follows a curve exactly: this share of a day's change is left to chance, and more as the day grows old.
MISFIT, MISFIT_PER_DAY = 0.15, 0.012
# A monitor's error as a share of the gas that the fault added, and the error in a reading's time, in days.
RELATIVE_ERROR, TIMING_ERROR = 0.015, 0.15
# Real gas wanders more than its typical week shows.
WANDER_MULTIPLE = 2
# The median size of a Gaussian, in standard deviations.
MEDIAN_SIZE = 0.6745


def _courses() -> pd.DataFrame:
    onsets = pd.DataFrame({"onset_age": ONSET_AGES, "span": np.gradient(ONSET_AGES) / np.sqrt(ONSET_AGES + 1)})
    going = onsets.merge(pd.DataFrame({"quickening": QUICKENING.keys(), "share": QUICKENING.values()}), how="cross")
    going = going[going.quickening * going.onset_age <= MOST_E_FOLDS].assign(stop_age=0.0)
    stopped = onsets.merge(pd.DataFrame({"stop_age": STOP_AGES}), how="cross").query("stop_age < onset_age")
    stopped = stopped.assign(quickening=0.0, share=STOPPED_SHARE / stopped.groupby("onset_age").span.transform("size"))
    courses = pd.concat([going, stopped], ignore_index=True)
    return courses.assign(prior=courses.span * courses.share)


COURSES = _courses()


def _made(days: np.ndarray) -> np.ndarray:
    """[..., courses]: the gas made in so many days from each course's onset, at a first rate of 1."""
    quickening = COURSES.quickening.to_numpy()
    days = days.clip(0, (COURSES.onset_age - COURSES.stop_age).to_numpy())
    return np.where(quickening == 0, days, np.expm1(quickening * days) / np.where(quickening == 0, 1, quickening))


def share_made(age: np.ndarray | float) -> np.ndarray:
    """[..., courses]: the share of all its gas that each course had made so many days before the day's end."""
    onset_age = COURSES.onset_age.to_numpy()
    return _made(onset_age - np.asarray(age)[..., None]) / _made(onset_age)


# Each course's last rate, as a share of all its gas per day.
LAST_RATE = np.exp(COURSES.quickening * COURSES.onset_age).to_numpy() / _made(COURSES.onset_age.to_numpy())


class Growth(NamedTuple):
    """Arrays are [rows, COURSES, fault gases] unless said otherwise, in ppm."""

    weight: np.ndarray  # [rows, COURSES], adding up to 1
    made: np.ndarray  # since the onset
    made_error: np.ndarray  # its standard deviation
    level: np.ndarray  # at the day's end; NaN for a gas that is not measured
    scatter: np.ndarray  # [rows, gases]: the standard deviation of a day's median
    wander: np.ndarray  # [rows, gases]: that of a day's lasting change without a fault

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (self.weight[..., None] * values).sum(axis=1)

    def onset_age(self, quantile: float) -> np.ndarray:
        """[rows]: in days before the day's end."""
        by_age = np.stack([self.weight[:, COURSES.onset_age == age].sum(axis=1) for age in ONSET_AGES], axis=1)
        return ONSET_AGES[(by_age.cumsum(axis=1) >= quantile).argmax(axis=1)]

    def rate_since_onset(self) -> tuple[np.ndarray, np.ndarray]:
        """[rows, gases]: in ppm a day, and its standard deviation."""
        days = COURSES.onset_age.to_numpy().clip(min=1)[:, None]
        rate = self.mean(self.made / days)
        return rate, np.sqrt(self.mean((self.made / days - rate[:, None]) ** 2 + (self.made_error / days) ** 2))


def fit_growth(watched: Watched) -> Growth:
    """Each gas is its course, times an amount of its own, on a random walk seen through noise."""
    daily = np.where((watched.baseline == watched.baseline[:, -1:])[..., None], watched.daily, np.nan)
    scatter, wander = _noise(watched.daily)
    count = watched.counts[:, -1].clip(min=1)
    # The days' medians stand at noon. Today's last reading follows, unless it is the only one.
    last = np.where((count > 1)[:, None] & ~np.isnan(daily[:, -1]), watched.latest[:, -1], np.nan)
    values = np.concatenate([daily[:, -FITTED_DAYS:], last[:, None]], axis=1)
    ages = np.arange(values.shape[1] - 1)[::-1] + 0.5
    shares = [
        *np.broadcast_to(share_made(ages)[:, None], (len(ages), len(values), len(COURSES))),
        share_made(0.5 / count),
    ]
    added = np.nan_to_num(values - np.fmin.accumulate(values, axis=1))
    step = _sure_steps(values, scatter)
    readings = np.concatenate([watched.counts[:, -len(ages) :].clip(min=1), np.ones((len(values), 1))], axis=1)[
        ..., None
    ]
    error = scatter[:, None] ** 2 + (RELATIVE_ERROR * added) ** 2 + (TIMING_ERROR * step) ** 2 / readings
    error[:, -1] += scatter**2 * (np.sqrt(count[:, None]) - 1)
    drift = wander[:, None] ** 2 + ((MISFIT + MISFIT_PER_DAY * np.append(ages, 0))[:, None] * step) ** 2

    # A Kalman filter strips the walk from the readings and from each course alike; then least squares gives the amount.
    level, variance = np.zeros_like(scatter), np.full_like(scatter, 1e14)
    course, fit, information = np.zeros((3, len(values), len(COURSES), values.shape[2]))
    for at, share in enumerate(shares):
        variance = variance + drift[:, at]
        precision = np.where(np.isnan(values[:, at]), 0, 1 / (variance + error[:, at]))
        surprise, expected = np.nan_to_num(values[:, at] - level), share[..., None] - course
        weighted = expected * precision[:, None]
        fit += weighted * surprise[:, None]
        information += weighted * expected
        level, course = level + variance * precision * surprise, course + variance[:, None] * weighted
        variance = np.where(precision > 0, variance * error[:, at] * precision, variance)

    plausible = (added.max(axis=1) + scatter)[:, None] * 2
    information += 1 / plausible**2
    made = (fit / information).clip(min=0)
    evidence = (made * fit - np.log(information * plausible**2)).sum(axis=2) / 2 + np.log(COURSES.prior.to_numpy())
    weight = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    level = np.where(np.isnan(values).all(axis=1), np.nan, level)[:, None] + made * (1 - course)
    return Growth(weight / weight.sum(axis=1, keepdims=True), made, information**-0.5, level, scatter, wander)


def _noise(daily: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From bends, which a steady climb does not have. Over n days their variance is 6 scatter² + 2n wander²."""

    def bend_variance(days: int) -> np.ndarray:
        bends = daily[:, 2 * days :] - 2 * daily[:, days:-days] + daily[:, : -2 * days]
        return np.nan_to_num(nan_median(np.abs(bends), axis=1) / MEDIAN_SIZE) ** 2

    daily_bends, weekly_bends, least = bend_variance(1), bend_variance(7), LEAST_NOISE_PPM.to_numpy()
    scatter = np.maximum(np.sqrt(daily_bends / 6), least)
    wander = WANDER_MULTIPLE * np.sqrt((weekly_bends - daily_bends).clip(min=0) / 12)
    return scatter, np.maximum(wander, scatter / 5)


def _sure_steps(values: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """The change since the value before, less what noise explains."""
    seen = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])[:, None]), axis=1)
    carried = np.take_along_axis(values, seen, axis=1)
    change = np.nan_to_num(np.diff(carried, axis=1, prepend=np.nan))
    return np.sqrt((change**2 - 2 * scatter[:, None] ** 2).clip(min=0))
