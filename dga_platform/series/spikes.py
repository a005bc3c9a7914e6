"""Jumps by Local Outlier Factor. A jump is kept; only a return to the earlier level makes it a spike."""

from typing import NamedTuple

import numpy as np

from dga_platform.arrays import nan_median
from dga_platform.gases import by_gas

WINDOW_READINGS, FEWEST_READINGS, NEIGHBOURS = 16, 5, 4
WINDOW_DAYS, RETURN_DAYS = 10, 2
OUTLIER_FACTOR = 4.0
# Smaller steps than these, in ppm by gas or as a share of the level, matter to no verdict.
SMALLEST_JUMP_PPM = by_gas(h2=5, ch4=5, c2h6=6, c2h4=4, c2h2=1.5, co=15, co2=100)
SMALLEST_JUMP_SHARE = 0.12
RETURNED_WITHIN = 0.35
LONGEST_SPIKE_READINGS = 2


class Jumps(NamedTuple):
    """For one gas: the rows that jumped, the level they left, and the row that came back to it (-1 if none did)."""

    row: np.ndarray
    level: np.ndarray
    returned_at: np.ndarray
    is_first: np.ndarray  # False where the reading before had jumped the same way, which this one confirms


def local_outlier_factor(value: np.ndarray, window: np.ndarray, resolution: np.ndarray) -> np.ndarray:
    """Each value's factor against its own NaN-padded window of earlier values (Breunig et al., 2000).

    No distance counts as less than `resolution`, since a monitor's repeated values would have infinite density.
    """
    between = np.abs(window[:, :, None] - window[:, None, :])
    between[:, np.arange(window.shape[1]), np.arange(window.shape[1])] = np.nan
    distance = np.concatenate([between, np.abs(value[:, None] - window)[:, None]], axis=1)
    distance = np.maximum(np.nan_to_num(distance, nan=np.inf), resolution[:, None, None])
    nearest = np.argsort(distance, axis=2, kind="stable")[:, :, :NEIGHBOURS]
    to_nearest = np.take_along_axis(distance, nearest, axis=2)
    case = np.arange(len(value))[:, None, None]
    reach = np.maximum(to_nearest, to_nearest[case, nearest, -1]).mean(axis=2)
    return reach[:, -1] * (1 / reach[case[:, 0], nearest[:, -1]]).mean(axis=1)


def find_jumps(unit: np.ndarray, day: np.ndarray, ppm: np.ndarray, smallest_ppm: float) -> Jumps:
    """Rows are sorted by unit and time; `day` is a day number; `ppm` is one gas, NaN where not trusted."""
    rows = np.flatnonzero(~np.isnan(ppm))
    unit, day, value = unit[rows], day[rows], ppm[rows]
    # Only readings well clear of one of the few before them can be jumps, which spares the rest their window.
    step = np.zeros(len(value))
    for back in range(1, min(LONGEST_SPIKE_READINGS + 2, len(value))):
        near = (unit[back:] == unit[:-back]) & (day[back:] - day[:-back] <= WINDOW_DAYS)
        step[back:] = np.maximum(step[back:], near * np.abs(value[back:] - value[:-back]))
    at = np.flatnonzero(step > np.maximum(smallest_ppm, 0.8 * SMALLEST_JUMP_SHARE * value))

    before = at[:, None] - np.arange(1, WINDOW_READINGS + 1)
    clipped = before.clip(0)
    inside = (before >= 0) & (unit[clipped] == unit[at, None]) & (day[at, None] - day[clipped] <= WINDOW_DAYS)
    window = np.where(inside, value[clipped], np.nan)
    level = nan_median(window, axis=1)
    smallest = np.maximum(smallest_ppm, SMALLEST_JUMP_SHARE * level)
    far = (inside.sum(axis=1) >= FEWEST_READINGS) & (np.abs(value[at] - level) > smallest)
    far[far] = local_outlier_factor(value[at[far]], window[far], smallest[far] / 10) > OUTLIER_FACTOR
    at, level, previous = at[far], level[far], window[far, 0]

    height = value[at] - level
    returned_at = np.full(len(at), -1)
    for ahead in range(LONGEST_SPIKE_READINGS, 0, -1):
        after = (at + ahead).clip(max=len(value) - 1)
        soon = (after > at) & (unit[after] == unit[at]) & (day[after] - day[at] <= RETURN_DAYS)
        returned_at = np.where(soon & ((value[after] - level) / height < RETURNED_WITHIN), rows[after], returned_at)
    return Jumps(
        rows[at], level, returned_at, np.abs(previous - level) * np.sign((previous - level) * height) < smallest[far]
    )
