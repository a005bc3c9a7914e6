"""From each day's suspect batches to alarms that open, worsen and close."""

from typing import Any

import pandas as pd

from dga_platform.meters.bad_batches import FEWEST_FAILURES

CAUSE, SUBJECT_PREFIX, SITE = "bad batch", "batch ", "meters"
WATCH = 2
# An alarm worsens when the batch's failures of the last year have grown so many times.
WORSE_MULTIPLE = 2
COLUMNS = ["unit_id", "cause", "opened_on", "day", "change", "severity", "excess", "message"]


def batch_alarm_updates(days: pd.DatetimeIndex, suspects: pd.DataFrame, still_open: pd.DataFrame) -> pd.DataFrame:
    """Rows of `alarm_updates` for the days tested. `still_open` has each open alarm's `opened_on` and `excess`."""
    alarms = {row.unit_id: (row.opened_on, row.excess) for row in still_open.itertuples()}
    by_day = dict(list(suspects.groupby("day")))
    updates: list[tuple[Any, ...]] = []
    for day in days:
        today = {SUBJECT_PREFIX + row.batch: row for row in by_day.get(day, suspects[:0]).itertuples()}
        for subject in sorted(alarms.keys() - today.keys()):
            updates.append((subject, CAUSE, alarms.pop(subject)[0], day, "closed", None, None, None))
        for subject, row in today.items():
            opened_on, before = alarms.get(subject, (day, 0))
            excess = row.failures_in_year / FEWEST_FAILURES
            if row.stands_out and excess >= WORSE_MULTIPLE * before:
                change = "worsened" if subject in alarms else "opened"
                updates.append((subject, CAUSE, opened_on, day, change, WATCH, excess, finding(row)))
                alarms[subject] = opened_on, excess
    return pd.DataFrame(updates, columns=COLUMNS)


def finding(suspect: Any) -> str:
    """A row of `meter_suspect_batches` in words."""
    fault = "No one fault explains it."
    if pd.notna(suspect.fault_type):
        fault = f"{suspect.fault_failures:,.0f} were {suspect.fault_type}, against {_due(suspect.fault_expected)}."
    return (
        f"{suspect.failures:,} meters failed in {suspect.window_days} days, where other batches at the same ages would "
        f"have lost {_due(suspect.expected)}. {fault} Still in service: {suspect.in_service:,}."
    )


def _due(count: float) -> str:
    return "under 0.1" if count < 0.1 else f"{count:,.1f}"
