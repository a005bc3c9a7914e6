"""From the clock on the wall to UTC, across daylight-saving changes."""

import numpy as np
import pandas as pd

from dga_platform.intake.gas_rows import blame


def in_utc(readings: pd.DataFrame, zone: str) -> pd.DataFrame:
    """Converts `sampled_at` where `is_utc` is false. The frame holds whole units, in the file's order."""
    if zone == "UTC":
        return readings
    wall = readings["sampled_at"].mask(readings["is_utc"])
    earlier, later = (_localised(wall, zone, is_summer) for is_summer in (True, False))
    is_repeated = wall.notna() & (earlier != later)
    if is_repeated.any():
        earlier = earlier.mask(_is_second_pass(readings, is_repeated), later)
    # A date alone stands for its day, even where the clocks skip midnight.
    shown = earlier.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
    is_skipped = wall.notna() & (shown != wall) & (wall != wall.dt.normalize())
    problem = f"that time does not exist in {zone}, whose clocks went forward; see --time-zone"
    return blame(readings, is_skipped, problem).assign(sampled_at=earlier.fillna(readings["sampled_at"]))


def _localised(wall: pd.Series, zone: str, is_summer: bool) -> pd.Series:
    zoned = wall.dt.tz_localize(zone, ambiguous=np.full(len(wall), is_summer), nonexistent="shift_forward")
    return zoned.dt.tz_convert(None)


def _is_second_pass(readings: pd.DataFrame, is_repeated: pd.Series) -> pd.Series:
    """When clocks go back an hour comes twice. Its second pass starts where a unit's times stop advancing."""
    series = [readings["unit_id"].fillna(""), readings["gas"].fillna("")]
    steps = readings["sampled_at"].groupby(series).diff().dt.total_seconds()
    is_newest_first = (steps.clip(-1, 1).groupby(series).transform("sum") < 0)[is_repeated]
    times = readings["sampled_at"][is_repeated]
    night = [*(key[is_repeated] for key in series), times.dt.normalize()]
    advance = times.groupby(night).diff().dt.total_seconds() * np.where(is_newest_first, -1, 1)
    turns = (advance <= 0).groupby(night)
    second = turns.transform("any") & ((turns.cumsum() > 0) != is_newest_first)
    return second.reindex(readings.index, fill_value=False)
