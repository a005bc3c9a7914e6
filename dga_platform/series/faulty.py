"""Readings that are wrong on their face, whatever the unit's history."""

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, MAX_PPM

H2, CH4, C2H6, C2H4, C2H2, CO, CO2 = range(len(GASES))

EARLIEST_CLOCK = pd.Timestamp("1980-01-01")
CLOCK_TOLERANCE = pd.Timedelta(days=1)
FROZEN_REPEATS, FROZEN_FOR, FROZEN_GASES = 3, np.timedelta64(24, "h"), 4
FROZEN_LONGEST_STEP = np.timedelta64(48, "h")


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
    return ((measured.sum(axis=1) >= 5) | measured[:, CO2]) & ~(ppm > 0).any(axis=1)


def reads_air(ppm: np.ndarray) -> np.ndarray:
    """No hydrogen or CO, beside a hundred times as much CO2. Degassed oil is as low in both, but low in CO2 too."""
    return (ppm[:, H2] < 1) & (ppm[:, CO] < 5) & (ppm[:, CO2] > 100 * ppm[:, CO])


def frozen(unit: np.ndarray, time: np.ndarray, ppm: np.ndarray) -> np.ndarray:
    """Every gas has repeated to the last digit for a day or more. Rows are sorted by unit and time."""
    repeats = np.zeros(len(ppm), dtype=bool)
    same = ((ppm[1:] == ppm[:-1]) | (np.isnan(ppm[1:]) & np.isnan(ppm[:-1]))).all(axis=1)
    repeats[1:] = same & (unit[1:] == unit[:-1]) & (np.diff(time) <= FROZEN_LONGEST_STEP)
    row = np.arange(len(ppm))
    began = np.maximum.accumulate(np.where(repeats, 0, row))
    return (
        (row - began >= FROZEN_REPEATS) & (time - time[began] >= FROZEN_FOR) & ((ppm > 0).sum(axis=1) >= FROZEN_GASES)
    )
