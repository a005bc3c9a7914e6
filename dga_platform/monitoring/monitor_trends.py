"""Levels and rises from a monitor's days. Only measured values are used, never imputed ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dga_platform.arrays import nan_median
from dga_platform.gases import is_gas
from dga_platform.series.spikes import SMALLEST_JUMP_PPM, SMALLEST_JUMP_SHARE
from dga_platform.standards.trends import noise_floor

MONITOR_DAYS = 200
LEVEL_DAYS = 3
# A rise counts from the top of a gas's ordinary wander, as seen over this long before its window.
WANDER_DAYS, WANDER_QUANTILE, SETTLED_DAYS = 100, 0.95, 5
# Until there is history to measure noise in, it is taken as this share of the level.
UNKNOWN_NOISE = 0.4
NOISE_DAYS, SCATTER_DAYS, PROOF_DAYS, REBOUND_DAYS = 60, 14, 14, 90
# With fewer readings in a day, a jump has moved the day's median too.
READINGS_TO_OUTVOTE_A_JUMP = 3
# The median size of a second difference of Gaussian noise, in standard deviations.
SECOND_DIFFERENCE = 0.6745 * np.sqrt(6)


class Window(NamedTuple):
    back: range  # the rise starts from the median of these days before the newest
    noise_floors: float  # how many it must clear
    rebound_days: int  # after oil treatment, gas comes back from the paper for this long


# The first may rest on one reading, so it must clear more noise.
WINDOWS = (
    Window(range(1, 2), 3, REBOUND_DAYS),
    Window(range(5, 10), 1.5, REBOUND_DAYS),
    Window(range(26, 35), 1.5, REBOUND_DAYS),
    Window(range(170, 191), 1.5, MONITOR_DAYS),
)
DAY, WEEK, MONTH, HALF_YEAR = range(len(WINDOWS))


class MonitorDays(NamedTuple):
    """For each row, the MONITOR_DAYS through its day, as known on that day."""

    daily: np.ndarray  # [rows, days, gases]: medians
    latest: np.ndarray  # the same for each day's last reading
    counts: np.ndarray  # [rows, days]: trusted readings
    restarts: np.ndarray  # [rows, days]: the first day of each baseline
    unconfirmed: np.ndarray  # [rows, gases]: the newest reading is a jump
    patience: np.ndarray  # [rows]: a value this many days old no longer counts
    reviewed: np.ndarray  # [rows]: the last day that a repair or a person has dealt with; negative if none

    @property
    def silent_days(self) -> np.ndarray:
        """[rows]: since the newest day with a value."""
        return (~np.isnan(self.daily).all(axis=2))[:, ::-1].argmax(axis=1)

    @property
    def restart(self) -> np.ndarray:
        return np.where(self.restarts, np.arange(self.restarts.shape[1]), -1).max(axis=1)

    def since_restart(self) -> np.ndarray:
        """`daily` with the days before the present baseline blanked."""
        return np.where((np.arange(self.daily.shape[1]) >= self.restart[:, None])[..., None], self.daily, np.nan)


@dataclass(frozen=True)
class Trends:
    """Arrays are [rows, gases] or [rows, WINDOWS, gases]. NaN is "not known"."""

    level: np.ndarray  # the median of the last days
    today: np.ndarray  # the newest day's
    last_reading: np.ndarray
    now: np.ndarray  # where each window's rise ends
    earlier: np.ndarray  # where it starts
    days: np.ndarray
    uncertainty: np.ndarray  # the rise that the measurement alone can produce
    wander: np.ndarray  # how far above `earlier` the gas had already been
    noise: np.ndarray
    jump: np.ndarray  # a newest reading that none has confirmed yet
    reviewed_ppm: np.ndarray  # the level that a repair or a person has dealt with
    age_days: np.ndarray  # since the newest value
    days_measured: np.ndarray
    rebounding: np.ndarray  # [rows, WINDOWS]
    has_history: np.ndarray  # [rows]: there is enough of it to show that a level is steady


def monitor_trends(days: MonitorDays) -> Trends:
    length, restart = days.daily.shape[1], days.restart
    day = np.arange(length)[None, :, None]
    current = days.since_restart()
    newest = _newest(current)
    age_days = length - 1 - newest
    fresh = (newest >= 0) & (age_days < days.patience[:, None])
    last_reading = np.where(fresh, _at(days.latest, newest), np.nan)
    swayed = days.unconfirmed & (np.take_along_axis(days.counts, newest, axis=1) < READINGS_TO_OUTVOTE_A_JUMP)
    current[(day == newest[:, None]) & swayed[:, None]] = np.nan
    newest = _newest(current)
    today = np.where(fresh, _at(current, newest), np.nan)
    level = nan_median(np.stack([_at(current, newest - back) for back in range(LEVEL_DAYS)], axis=1), axis=1)
    level[np.isnan(today)] = np.nan

    # A restart's own day may hold readings from before the work, so no rise starts there.
    reviewed = _newest(np.where(day <= days.reviewed[:, None, None], current, np.nan))
    usable = ~np.isnan(current) & (day > restart[:, None, None]) & (day >= reviewed[:, None]) & (day < newest[:, None])
    nearest = np.maximum.accumulate(np.where(usable, day, -1), axis=1)
    nearest = np.where(nearest >= 0, nearest, np.where(usable.any(axis=1), usable.argmax(axis=1), -1)[:, None])
    earlier, spans, tops = [], [], []
    medians, highs = (np.where(usable, each, np.nan) for each in (current, np.fmax(current, days.latest)))
    for window in WINDOWS:
        at = np.take_along_axis(nearest, (newest[:, None] - np.array(window.back)[:, None]).clip(min=0), axis=1)
        earlier.append(nan_median(np.where(at >= 0, np.take_along_axis(current, at, axis=1), np.nan), axis=1))
        spans.append(newest - at[:, len(window.back) // 2])
        until = np.minimum(at[:, 0], newest - SETTLED_DAYS)[:, None]
        before = (day <= until) & (day > until - WANDER_DAYS)
        tops.append(_top(np.where(before, highs if window is WINDOWS[DAY] else medians, np.nan)))
    start = np.stack(earlier, axis=1)

    noise = np.nan_to_num(noise_floor(days.daily[:, -NOISE_DAYS:]))
    has_history = (~np.isnan(days.daily[:, :-PROOF_DAYS])).any(axis=(1, 2))
    floors = np.array([window.noise_floors for window in WINDOWS])
    # One low day must not end a rise.
    steadied = np.fmax(today, level)
    return Trends(
        level=level,
        today=today,
        last_reading=last_reading,
        now=np.stack([np.where(days.unconfirmed, today, np.fmax(today, last_reading)), steadied, steadied, level], 1),
        earlier=start,
        days=np.stack(spans, axis=1).clip(min=1),
        uncertainty=np.fmax(floors[:, None] * noise[:, None], UNKNOWN_NOISE * start * ~has_history[:, None, None]),
        # Old acetylene must not mask a new arc.
        wander=np.fmax(np.stack(tops, axis=1) - start, 0) * ~is_gas("c2h2"),
        noise=noise,
        jump=np.where(days.unconfirmed, last_reading, np.nan),
        reviewed_ppm=np.fmax(_at(current, reviewed), _at(days.latest, reviewed)),
        age_days=age_days,
        days_measured=(~np.isnan(current)).sum(axis=1),
        rebounding=(restart >= 0)[:, None] & (length - 1 - restart[:, None] < [each.rebound_days for each in WINDOWS]),
        has_history=has_history,
    )


def is_scattered(daily: np.ndarray) -> np.ndarray:
    """[rows]: whether some gas now jumps about by more than a verdict can bear. A steep climb is no scatter."""
    recent = daily[:, -SCATTER_DAYS:]
    bearable = np.fmax(SMALLEST_JUMP_PPM, SMALLEST_JUMP_SHARE * nan_median(recent, axis=1))
    bends = np.abs(np.diff(recent, n=2, axis=1))
    enough = (~np.isnan(bends)).sum(axis=1) >= SCATTER_DAYS / 2
    return (enough & (nan_median(bends, axis=1) / SECOND_DIFFERENCE > bearable)).any(axis=1)


def _top(series: np.ndarray) -> np.ndarray:
    count = (~np.isnan(series)).sum(axis=1)
    return _at(np.sort(series, axis=1), np.ceil(WANDER_QUANTILE * count).astype(int) - 1)


def _newest(series: np.ndarray) -> np.ndarray:
    """[rows, gases]: the position of each gas's last value, or -1."""
    return np.where(np.isnan(series), -1, np.arange(series.shape[1])[:, None]).max(axis=1)


def _at(series: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.where(position >= 0, np.take_along_axis(series, position.clip(min=0)[:, None], axis=1)[:, 0], np.nan)
