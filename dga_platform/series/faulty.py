"""Readings that are wrong on their face, whatever the unit's history."""

import numpy as np
import pandas as pd

from dga_platform.gases import MAX_PPM, of_gas

EARLIEST_CLOCK = pd.Timestamp("1980-01-01")
CLOCK_TOLERANCE = pd.Timedelta(days=1)
FROZEN_REPEATS, FROZEN_FOR, FROZEN_GASES = 3, np.timedelta64(24, "h"), 4
FROZEN_LONGEST_STEP = np.timedelta64(48, "h")
CHANNEL_FROZEN_FOR = np.timedelta64(7, "D")
# Under this level a sound sensor's noise can stay within its last digit.
CHANNEL_FLICKERS_FROM_PPM = 10


def wrong_clock(readings: pd.DataFrame) -> np.ndarray:
    return (
        (readings.sampled_at < EARLIEST_CLOCK) | (readings.sampled_at > readings.received_at + CLOCK_TOLERANCE)
    ).to_numpy()


def impossible(ppm: np.ndarray) -> np.ndarray:
    """Sentinels such as -1 and -9999. A large value may be a sensor at the top of its range, so it is kept."""
    return (ppm < 0) | (ppm > MAX_PPM)


def no_result(ppm: np.ndarray) -> np.ndarray:
    """Zero in every gas. One zero is a real value, and so are the zeros of a monitor that has few gases."""
    measured = ~np.isnan(ppm)
    return ((measured.sum(axis=1) >= 5) | of_gas(measured, "co2")) & ~(ppm > 0).any(axis=1)


def reads_air(ppm: np.ndarray) -> np.ndarray:
    """No hydrogen or CO, beside a hundred times as much CO2. Degassed oil is as low in both, but low in CO2 too."""
    h2, co, co2 = (of_gas(ppm, gas) for gas in ("h2", "co", "co2"))
    return (h2 < 1) & (co < 5) & (co2 > 100 * co)


def frozen(unit: np.ndarray, time: np.ndarray, ppm: np.ndarray) -> np.ndarray:
    """Every gas has repeated to the last digit for a day or more. Rows are sorted by unit and time."""
    same = ((ppm[1:] == ppm[:-1]) | (np.isnan(ppm[1:]) & np.isnan(ppm[:-1]))).all(axis=1)
    return _repeated(unit, time, same, FROZEN_FOR) & ((ppm > 0).sum(axis=1) >= FROZEN_GASES)


def frozen_channels(unit: np.ndarray, time: np.ndarray, ppm: np.ndarray) -> np.ndarray:
    """[readings, gases]: one gas has repeated for a week, as it does in a hung sensor or at the top of its range."""
    found = np.zeros(ppm.shape, dtype=bool)
    for gas, values in enumerate(ppm.T):
        rows = np.flatnonzero(~np.isnan(values))
        repeated = _repeated(unit[rows], time[rows], np.diff(values[rows]) == 0, CHANNEL_FROZEN_FOR)
        found[rows, gas] = repeated & (values[rows] >= CHANNEL_FLICKERS_FROM_PPM)
    return found


def _repeated(
    unit: np.ndarray, time: np.ndarray, same_as_before: np.ndarray, for_at_least: np.timedelta64
) -> np.ndarray:
    repeats = np.zeros(len(unit), dtype=bool)
    repeats[1:] = same_as_before & (unit[1:] == unit[:-1]) & (np.diff(time) <= FROZEN_LONGEST_STEP)
    row = np.arange(len(unit))
    began = np.maximum.accumulate(np.where(repeats, 0, row))
    return (row - began >= FROZEN_REPEATS) & (time - time[began] >= for_at_least)
