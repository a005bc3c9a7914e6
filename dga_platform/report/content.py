"""What the fleet and unit pages are built from. Everything is as it was known at the end of the report's day."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

TREND_DAYS = 365
RAW_DAYS = 30
LAB_DAYS = 3653


@dataclass(frozen=True)
class Edition:
    day: pd.Timestamp
    trend_days: int = TREND_DAYS
    raw_days: int = RAW_DAYS
    simulated: bool = False
    problems: Sequence[str] = ()
    has_meter_page: bool = False


@dataclass(frozen=True)
class UnitDetails:
    """Frames for some units, each with unit_id and in time order. `ago` is days from the start of the report's day."""

    monitor: pd.DataFrame  # ago and the gases: daily medians
    lab: pd.DataFrame  # the same for laboratory samples
    raw: pd.DataFrame  # the same for monitor readings as received
    excluded: pd.DataFrame  # readings that cleaning set aside, with `flag` and the `gases` concerned
    imputed: pd.DataFrame  # ago, gas, ppm, p10_ppm, p90_ppm
    forecast: pd.DataFrame  # the same
    events: pd.DataFrame  # day, ago, event, comment: maintenance, logged or detected
    gases: pd.DataFrame  # rows of gas_assessments
    methods: pd.DataFrame  # rows of method_verdicts
    alarm_log: pd.DataFrame  # the journal's rows on alarms, with `when` it happened
