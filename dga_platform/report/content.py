"""What the pages are built from. Everything is as it was known at the end of the report's day."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from dga_platform.gases import GASES

TREND_DAYS = 365
RAW_DAYS = 30
SUMMARY_DAYS = 30
LAB_QUANTITIES = (*GASES, "o2", "n2", "h2o")


@dataclass(frozen=True)
class Edition:
    day: pd.Timestamp
    trend_days: int = TREND_DAYS
    raw_days: int = RAW_DAYS
    simulated: bool = False
    problems: Sequence[str] = ()
    has_meter_page: bool = False
    has_plan_page: bool = False


@dataclass(frozen=True)
class UnitRecords:
    """What some units' stories are told from. Each frame has unit_id, and is in time order."""

    samples: pd.DataFrame  # the lab's rows of readings, with their `day` and the lab's words
    oil: pd.DataFrame  # rows of oil_condition
    corrections: pd.DataFrame  # rows of corrections, with the unit as `named` then and `when` they were recorded
    suspects: pd.DataFrame  # rows of suspect_samples
    rates: pd.DataFrame  # each gas's newest trusted row of lab_trends
    gassing_events: pd.DataFrame  # rows of gassing_events
    gases: pd.DataFrame  # rows of gas_assessments
    methods: pd.DataFrame  # rows of method_verdicts
    events: pd.DataFrame  # day, event, comment: maintenance, logged or detected, with `when` it happened
    journal: pd.DataFrame  # the journal's rows on alarms and status, with `when` it happened


@dataclass(frozen=True)
class UnitSeries:
    """What their plots are drawn from. `ago` is days from the start of the report's day."""

    monitor: pd.DataFrame  # ago and the gases: daily medians
    lab: pd.DataFrame  # the same for laboratory samples
    measured: pd.DataFrame  # day, quantity, value: daily medians of composite gas, load and oil temperature
    raw: pd.DataFrame  # ago and the gases for monitor readings as received
    excluded: pd.DataFrame  # monitor readings that cleaning set aside, with `flag` and the `gases` concerned
    imputed: pd.DataFrame  # ago, gas, ppm, p10_ppm, p90_ppm
    forecast: pd.DataFrame  # the same


@dataclass(frozen=True)
class Plan:
    samples: pd.DataFrame  # as `samples_due` gives them
    today: pd.Timestamp
    ahead_days: int


@dataclass(frozen=True)
class Period:
    """From `first` through the report's day."""

    first: pd.Timestamp
    compared_with: pd.Timestamp  # the last day run before it, or else the first day run
    earlier: pd.DataFrame  # unit_id and status on that day, and whether it `was_at_act` on any day of the period
    samples: pd.DataFrame  # unit_id and day of each lab sample
    events: pd.DataFrame  # as in UnitRecords
    journal: pd.DataFrame  # the same, of alarms only, from the start of the journal
    until: pd.Timestamp  # the UTC instant to which an alarm that is still unanswered has waited
