"""Drift in the input: what happens to a whole fleet overnight is a fault of the feed, not of its transformers."""

import pandas as pd

from dga_platform.gases import ppm_columns
from dga_platform.quality.suites import within

FEWEST_MONITORS = 5
# Below this, noise alone can halve or double a gas.
LOWEST_PPM = 5
CHANGE = 2

DRIFT_RULES = [
    within("at least half of the day before's monitors report", "share_reporting", 1 / CHANGE),
    within("no gas has halved or doubled across the fleet in a day", "largest_change", high=CHANGE),
]


def daily_drift(levels: pd.DataFrame, days: pd.DatetimeIndex) -> pd.DataFrame:
    """`levels` has each monitor's gases by `unit_id` and `day`, from the day before `days`."""
    gases = levels.set_index(["unit_id", "day"])[ppm_columns()]
    before = gases.rename(index=lambda day: day + pd.Timedelta(days=1), level="day")
    ratios = (gases.reindex(before.index) / before.where(before >= LOWEST_PPM)).groupby("day")
    typical = ratios.median().where(ratios.count() >= FEWEST_MONITORS)
    reporting = pd.Series(before.index.isin(gases.index), before.index).groupby("day")
    found = typical.add_suffix("_ratio").assign(
        share_reporting=reporting.mean(), largest_change=typical.where(typical >= 1, 1 / typical).max(axis=1)
    )
    return found[(reporting.size() >= FEWEST_MONITORS) & found.index.isin(days)].reset_index()
