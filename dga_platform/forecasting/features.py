"""What the fleet models know of a series on the day of a forecast.

Paths are measured from the newest value in units of the series' own daily noise, so one model serves every level.
"""

from typing import NamedTuple

import numpy as np

from dga_platform.forecasting import pearson
from dga_platform.forecasting.windows import AGES, HORIZONS, TARGETS, WINDOW, average, changes, fading, newest

# A path has one step per block of days: single days at first, then ever longer blocks.
BLOCK_EDGES = np.array([1, 2, 3, 4, 5, 7, 10, 14, 21, 28, 42, 56, 84, 120, WINDOW])
BLOCKS = (AGES[:, None] >= BLOCK_EDGES[:-1]) & (AGES[:, None] < BLOCK_EDGES[1:])
FIRST_BLOCK = 3  # before the blocks come three steps on the last reading of the day
STEP_AGES = np.pad(BLOCK_EDGES[:-1], (FIRST_BLOCK, 0), constant_values=1)
LONG, MEDIUM, SHORT = fading(90), fading(20), fading(5)
GAS_COUNT = len(TARGETS)
# Carbon oxides, oxygen and moisture follow load and temperature, which move the other gases too.
WEATHER = [TARGETS.index("co"), TARGETS.index("co2"), GAS_COUNT, GAS_COUNT + 1]
MONITOR_RESOLUTION = 0.1


class Features(NamedTuple):
    """Arrays of [origins, gases, ...], or of [series, ...] once flattened."""

    noise: np.ndarray  # ppm; a typical change from one day to the next
    spread: np.ndarray  # [horizons]: typical changes over each horizon, in noise
    paths: np.ndarray  # [4, steps]: own, sister phases, Pearson-selected gases, gases with the same daily wobble
    shape: np.ndarray  # [k]: statistics that are the same for the series' mirror image
    direction: np.ndarray  # [k]: statistics that change sign with it
    trend: np.ndarray  # [3]: the daily slope, and typical changes around it over 1 and 7 days, in noise
    days: np.ndarray  # days with a value


def describe(
    daily: np.ndarray, latest: np.ndarray, family: np.ndarray, year_share: np.ndarray, selection: np.ndarray | None
) -> Features:
    """From windows of the daily values (8 gases, oxygen, moisture) and of each day's last reading (8 gases).

    Origins with the same `family` number are sister phases on one day, and are adjacent.
    """
    level = np.nan_to_num(newest(daily)[0])
    noise = _noise(daily, level)
    scaled = (daily - level[..., None]) / noise[..., None]
    blocks = _block_means(scaled)
    daily_steps, weekly_steps = changes(scaled, 1), changes(scaled, 7)
    weekly = _typical(weekly_steps, 7)
    weather = np.arcsinh(_coarse(blocks[:, WEATHER]) / weekly[:, WEATHER, None]).reshape(len(daily), 1, -1)

    gases = np.s_[:, :GAS_COUNT]
    level, noise, scaled, blocks, weekly = level[gases], noise[gases], scaled[gases], blocks[gases], weekly[gases]
    daily_steps, weekly_steps = daily_steps[gases], weekly_steps[gases]
    spread = np.stack([_typical(changes(scaled, days), days) for days in HORIZONS], axis=-1)
    wobble = daily_steps.clip(-4, 4)
    late = (latest - daily[gases]) / noise[..., None]
    own = np.concatenate([np.nan_to_num(late[..., :2]), average(late.clip(-4, 4), LONG)[..., None], blocks], axis=-1)
    late, bounded = late.clip(-4, 4), own.clip(-30, 30)

    chosen = pearson.selected(daily[gases]) if selection is None else pearson.correlations(daily[gases]) * selection
    chosen = chosen.astype(np.float32)
    alike = (pearson.correlations(wobble) * (1 - np.eye(GAS_COUNT))).astype(np.float32)
    alike *= np.abs(alike)
    monthly = spread[..., -1:]
    paths = [own, _sisters(bounded, family), _mix(chosen, bounded / monthly) * monthly, _mix(alike, bounded)]

    days = (~np.isnan(scaled)).sum(axis=-1)
    slope = average(daily_steps, fading(45))
    around = [_typical(steps - n * slope[..., None], n) for n, steps in ((1, daily_steps), (7, weekly_steps))]
    sister_wobble = _sisters(wobble, family)
    sizes = [
        *np.moveaxis(spread, -1, 0),
        _typical(changes(scaled, 3), 3),
        around[1],
        *(average(np.abs(daily_steps), weights, 1) + 0.05 for weights in (SHORT, MEDIUM)),
        average(np.abs(weekly_steps), MEDIUM, 1) + 0.05,
        average(np.abs(late), LONG, 0.5) + 0.05,
        np.cbrt(np.abs(level) / noise + 1),
        np.sqrt(noise),
        np.cbrt((days + 1) / WINDOW),
    ]
    shape = [
        *map(np.log, sizes),
        _agreement(wobble[..., :-1], wobble[..., 1:]),
        _agreement(wobble, late[..., 1:]),
        _agreement(weekly_steps[..., :-7], weekly_steps[..., 7:]),
        _agreement(weekly_steps[..., :-14], weekly_steps[..., 14:]),
        _agreement(wobble, sister_wobble),
        _agreement(wobble[..., :-1], sister_wobble[..., 1:]),
        _agreement(weekly_steps, _sisters(weekly_steps, family)),
        np.log(weekly) - _sisters(np.log(weekly), family),
        np.abs(chosen).sum(axis=-1) / 3,
        np.abs(alike).sum(axis=-1),
        _mix(np.abs(alike), np.log(weekly)[..., None])[..., 0],
        *np.eye(GAS_COUNT),
    ]
    direction = [
        average(np.sign(weekly_steps), LONG),
        average(np.sign(weekly_steps), MEDIUM),
        average(_cubed(changes(wobble, 1)), LONG) / -40,  # whether outliers point up or down
        np.sin(2 * np.pi * year_share)[:, None],
        np.cos(2 * np.pi * year_share)[:, None],
        *np.moveaxis(weather, -1, 0),
    ]
    trend = [slope, *around]
    return Features(noise, spread, np.stack(paths, axis=2), _stack(shape), _stack(direction), _stack(trend), days)


def _noise(daily: np.ndarray, level: np.ndarray) -> np.ndarray:
    steps, usual = np.abs(changes(daily, 1)), 0.01 * np.abs(level) + MONITOR_RESOLUTION
    rough = average(steps, LONG, usual) + 0.01
    return average(np.minimum(steps, 5 * rough[..., None]), LONG, usual) + 0.005


def _typical(steps: np.ndarray, days: int) -> np.ndarray:
    return average(np.abs(steps), LONG, float(days) ** 0.3, 2) + 0.05


def _block_means(scaled: np.ndarray) -> np.ndarray:
    """An empty block repeats the newer one beside it."""
    means = average(scaled, BLOCKS, worth=1e-6)
    empty = np.logical_and.reduceat(np.isnan(scaled), BLOCK_EDGES[:-1], axis=-1)
    source = np.maximum.accumulate(np.where(empty, 0, np.arange(means.shape[-1])), axis=-1)
    return np.take_along_axis(means, source, axis=-1)


def _coarse(blocks: np.ndarray) -> np.ndarray:
    return np.stack([part.mean(axis=-1) for part in np.split(blocks[..., :-1], [1, 4, 7, 10], axis=-1)], axis=-1)


def _sisters(values: np.ndarray, family: np.ndarray) -> np.ndarray:
    """The mean over the other phases of the same transformer; 0 without any."""
    _, starts, member = np.unique(family, return_index=True, return_inverse=True)
    known = (~np.isnan(values)).astype(np.float32)
    values = np.where(known, values, np.float32(0))
    total, count = (np.stack([own.sum(axis=0) for own in np.split(a, starts[1:])])[member] - a for a in (values, known))
    return total / np.maximum(count, 1)


def _mix(weights: np.ndarray, paths: np.ndarray) -> np.ndarray:
    return weights / (np.abs(weights).sum(axis=-1, keepdims=True) + 0.05) @ paths


def _agreement(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """An uncentred correlation that favours recent days and is near 0 while they are few."""
    sizes = average(one * one, LONG, 1, 3) * average(other * other, LONG, 1, 3)
    return average(one * other, LONG, 0, 3) / np.sqrt(sizes)


def _cubed(values: np.ndarray) -> np.ndarray:
    return values * values * values


def _stack(columns: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
