"""Levels and rises, from a monitor's days or a lab's samples. Only measured values are used, never imputed ones."""

from dataclasses import dataclass

import numpy as np

from dga_platform.arrays import nan_median
from dga_platform.gases import GASES
from dga_platform.series.spikes import SMALLEST_JUMP_PPM, SMALLEST_JUMP_SHARE
from dga_platform.standards.trends import noise_floor

IS_ACETYLENE = np.array(GASES) == "c2h2"

MONITOR_DAYS = 200
# Each rise starts from the median of these days before the newest: about 1, 7, 30 and 180 days back.
MONITOR_WINDOWS = (range(1, 2), range(5, 10), range(26, 35), range(170, 191))
# A rise counts from the top of a gas's ordinary wander, as seen over this long before its window.
WANDER_DAYS, WANDER_QUANTILE, SETTLED_DAYS = 100, 0.95, 5
# Until there is history to measure noise in, it is taken as this share of the level.
UNKNOWN_NOISE = 0.4
# How many noise floors each must clear. The first may rest on one reading.
NOISE_MULTIPLES = np.array([3, 1.5, 1.5, 1.5])
NOISE_DAYS, SCATTER_DAYS, PROOF_DAYS, REBOUND_DAYS = 60, 14, 14, 90

LAB_SAMPLES, LAB_SPAN_DAYS = 7, 731
LAB_REPRODUCIBILITY = 0.3


@dataclass(frozen=True)
class Trends:
    """Arrays are [rows, gases] or [rows, windows, gases]. The last window is the slow one. NaN is "not known"."""

    level: np.ndarray
    now: np.ndarray
    earlier: np.ndarray
    days: np.ndarray
    uncertainty: np.ndarray  # the rise that the measurement alone can produce
    wander: np.ndarray  # how far above `earlier` the gas had already been
    noise: np.ndarray
    jump: np.ndarray  # a newest reading that none has confirmed yet
    rebounding: np.ndarray  # [rows, windows]: gas was still coming back from the paper after oil treatment
    has_history: np.ndarray  # [rows]: there is enough of it to show that a level is steady
    age_days: np.ndarray  # [rows]: since the newest value used


def since_restart(daily: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    """`daily` [rows, days, gases] with the days before the present baseline blanked."""
    return np.where((np.arange(daily.shape[1]) >= _restart_day(restarts)[:, None])[..., None], daily, np.nan)


def monitor_trends(
    daily: np.ndarray,
    latest: np.ndarray,
    counts: np.ndarray,
    restarts: np.ndarray,
    unconfirmed: np.ndarray,
    patience: np.ndarray,
) -> Trends:
    """From a panel's arrays. `unconfirmed` [rows, gases] marks gases whose newest reading is a jump; a value older
    than `patience` [rows] days no longer counts."""
    length = daily.shape[1]
    day = np.arange(length)[None, :, None]
    current = since_restart(daily, restarts)
    newest = _newest(current)
    fresh = (newest >= 0) & (length - 1 - newest < patience[:, None])
    last_reading = np.where(fresh, _at(latest, newest), np.nan)
    age_days = np.where(fresh.any(axis=1), length - 1 - newest.max(axis=1), np.nan)
    # With fewer than three readings, a jump has moved the day's median too.
    swayed = unconfirmed & (np.take_along_axis(counts, newest, axis=1) < 3)
    current[(day == newest[:, None]) & swayed[:, None]] = np.nan
    newest = _newest(current)
    today = np.where(fresh, _at(current, newest), np.nan)
    level = nan_median(np.stack([today, *(_at(current, newest - back) for back in (1, 2))], axis=1), axis=1)
    level[np.isnan(today)] = np.nan

    # A restart's own day may hold readings from before the work, so no rise starts there.
    restart = _restart_day(restarts)
    usable = ~np.isnan(current) & (day > restart[:, None, None]) & (day < newest[:, None])
    nearest = np.maximum.accumulate(np.where(usable, day, -1), axis=1)
    nearest = np.where(nearest >= 0, nearest, np.where(usable.any(axis=1), usable.argmax(axis=1), -1)[:, None])
    earlier, days, tops = [], [], []
    highs = np.where(usable, np.fmax(current, latest), np.nan)
    for window in MONITOR_WINDOWS:
        at = np.take_along_axis(nearest, (newest[:, None] - np.array(window)[:, None]).clip(min=0), axis=1)
        earlier.append(nan_median(np.where(at >= 0, np.take_along_axis(current, at, axis=1), np.nan), axis=1))
        days.append(newest - at[:, len(window) // 2])
        until = np.minimum(at[:, 0], newest - SETTLED_DAYS)[:, None]
        before = (day <= until) & (day > until - WANDER_DAYS)
        tops.append(_top(np.where(before, highs if window.start == 1 else np.where(usable, current, np.nan), np.nan)))
    start = np.stack(earlier, axis=1)
    # Old acetylene must not mask a new arc.
    wander = np.fmax(np.stack(tops, axis=1) - start, 0) * ~IS_ACETYLENE

    noise = np.nan_to_num(noise_floor(daily[:, -NOISE_DAYS:]))
    has_history = (~np.isnan(daily[:, :-PROOF_DAYS])).any(axis=(1, 2))
    unknown = UNKNOWN_NOISE * start * ~has_history[:, None, None]
    return Trends(
        level=level,
        now=np.stack([np.where(unconfirmed, today, np.fmax(today, last_reading)), today, today, level], axis=1),
        earlier=start,
        days=np.stack(days, axis=1).clip(min=1),
        uncertainty=np.fmax(NOISE_MULTIPLES[:, None] * noise[:, None], unknown),
        wander=wander,
        noise=noise,
        jump=np.where(unconfirmed, last_reading, np.nan),
        rebounding=(restart >= 0)[:, None] & (length - 1 - restart[:, None] < [*[REBOUND_DAYS] * 3, length]),
        has_history=has_history,
        age_days=age_days,
    )


def is_scattered(daily: np.ndarray) -> np.ndarray:
    """[rows]: whether some gas now jumps about from day to day by more than a verdict can bear."""
    recent = daily[:, -SCATTER_DAYS:]
    bearable = np.fmax(SMALLEST_JUMP_PPM, SMALLEST_JUMP_SHARE * nan_median(recent, axis=1))
    enough = (~np.isnan(recent)).sum(axis=1) > SCATTER_DAYS / 2
    return (enough & (noise_floor(recent) / 3 > bearable)).any(axis=1)


def lab_trends(samples: np.ndarray, days: np.ndarray) -> Trends:
    """`samples` [rows, LAB_SAMPLES, gases] are those of the present baseline, NaN-padded in front of the oldest;
    `days` [rows, LAB_SAMPLES] count from the as-of day, which is 0."""
    level, before = samples[:, -1], samples[:, :-1]
    apart = days[:, -1:] - days[:, :-1]
    in_span = ~np.isnan(before) & (apart <= LAB_SPAN_DAYS)[..., None]
    previous = _newest(before)
    oldest = np.where(in_span.any(axis=1), in_span.argmax(axis=1), -1)
    earlier = np.stack([_at(before, previous), _at(before, oldest)], axis=1)
    spans = np.stack([np.take_along_axis(apart, at, axis=1) for at in (previous, oldest)], axis=1)
    # A sample taken to confirm a rise shows no further rise, so the one before it counts too while it is recent.
    confirming = (spans[:, 0] <= REBOUND_DAYS) & (_at(before, previous - 1) < earlier[:, 0])
    earlier[:, 0] = np.where(confirming, _at(before, previous - 1), earlier[:, 0])
    spans[:, 0] = np.where(confirming, np.take_along_axis(apart, previous - 1, axis=1), spans[:, 0])
    return Trends(
        level=level,
        now=np.stack([level, level], axis=1),
        earlier=earlier,
        days=np.nan_to_num(spans, nan=1).clip(min=1),
        uncertainty=LAB_REPRODUCIBILITY * earlier,
        wander=np.zeros_like(earlier),
        noise=np.zeros_like(level),
        jump=np.full_like(level, np.nan),
        rebounding=np.zeros(earlier.shape[:2], dtype=bool),
        has_history=(apart >= PROOF_DAYS).any(axis=1),
        age_days=-days[:, -1],
    )


def _top(series: np.ndarray) -> np.ndarray:
    count = (~np.isnan(series)).sum(axis=1)
    return _at(np.sort(series, axis=1), np.ceil(WANDER_QUANTILE * count).astype(int) - 1)


def _restart_day(restarts: np.ndarray) -> np.ndarray:
    return np.where(restarts, np.arange(restarts.shape[1]), -1).max(axis=1)


def _newest(series: np.ndarray) -> np.ndarray:
    """[rows, gases]: the position of each gas's last value, or -1."""
    return np.where(np.isnan(series), -1, np.arange(series.shape[1])[:, None]).max(axis=1)


def _at(series: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.where(position >= 0, np.take_along_axis(series, position.clip(min=0)[:, None], axis=1)[:, 0], np.nan)
