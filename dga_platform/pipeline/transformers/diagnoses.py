"""The diagnosis stage: status from levels and rates, and only then a fault type."""

import functools
from collections import Counter
from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.assessment import KEY, Assessment, assess
from dga_platform.monitoring.due_dates import Request, with_due_dates
from dga_platform.monitoring.naming import GATE, needs_name, with_faults
from dga_platform.pipeline.stage import Metadata, Run, batched_by, stage
from dga_platform.pipeline.transformers.assessment_inputs import assessment_inputs
from dga_platform.pipeline.transformers.fault_model import load_diagnoser
from dga_platform.pipeline.transformers.sample_requests import requests_before
from dga_platform.quality.gate import Rule
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.monitoring import (
    ALARM_CONDITIONS,
    DIAGNOSES,
    DIAGNOSIS_REVISIONS,
    GAS_ASSESSMENTS,
    METHOD_VERDICTS,
    MONITOR_STATES,
)

TABLES = [DIAGNOSES, GAS_ASSESSMENTS, METHOD_VERDICTS, ALARM_CONDITIONS, MONITOR_STATES]
UNIT_DAYS_PER_WRITE = 50_000
RULES = [
    Rule("no fault is named without a status", lambda rows: rows.status.notna() | rows.fault.isna()),
    Rule("a passed limit is never called no fault", lambda rows: ~((rows.status > 1) & (rows.fault == "N"))),
    Rule("no later reading is used", lambda rows: ~(rows.sampled_on > rows.day)),
    Rule("every verdict names its rule", lambda rows: rows.rule.notna()),
    Rule("every verdict has a reason", lambda rows: rows.reason.str.len() > 0),
]


@stage(after=["cleaned_days", "fault_model"], tables=TABLES)
def diagnoses(run: Run) -> Metadata:
    """Each unit's status by the first named rule that it meets, and only then its fault type, with the reason,
    action, due date, every standard's own verdict and the monitor's state. Forecasts and estimates play no part."""
    newest: Counter[str] = Counter()
    with run.warehouse.write() as transaction:
        reported = transaction.read(
            sa.select(*DIAGNOSES.c[*KEY, "status", "fault", "reason"]).where(run.covers(DIAGNOSES.c.day))
        )
        for table in TABLES:
            transaction.delete(table, run.covers(table.c.day))
        requests: dict[str, Request] = {}
        for assessed in assessments(run, transaction, run.days):
            requests |= requests_before(run, transaction, assessed.diagnoses[assessed.diagnoses.day == run.first])
            verdicts = _gated(run, with_due_dates(assessed.diagnoses, requests))
            transaction.insert(DIAGNOSES, verdicts)
            for table, rows in zip(TABLES[1:], assessed[1:], strict=True):
                run.insert(transaction, table, rows)
            _keep_what_was_reported(transaction, reported, verdicts)
            newest.update(
                verdicts.status[verdicts.day == run.last].map({1: "routine", 2: "watch", 3: "act"}).fillna("no data")
            )
    return {f"units at {status}": count for status, count in newest.items()}


def _gated(run: Run, verdicts: pd.DataFrame) -> pd.DataFrame:
    """A quarantined verdict leaves a row that says so: a unit must never just vanish from the list."""
    passed = run.gate.check(DIAGNOSES, verdicts, RULES)
    withheld = verdicts.loc[verdicts.index.difference(passed.index), KEY]
    reason = "The verdict failed its quality checks and is withheld; see quarantined_rows."
    advice = {"action": "Look at the unit's readings.", "resample_by": withheld.day}
    return pd.concat([passed, withheld.assign(reason=reason, model=GATE, is_unconfirmed=False, **advice)])


def _keep_what_was_reported(transaction: Transaction, reported: pd.DataFrame, verdicts: pd.DataFrame) -> None:
    both = reported.merge(verdicts[[*KEY, "status", "fault"]], on=KEY, suffixes=("", "_now"))
    changed = both[
        (both.status.fillna(0) != both.status_now.fillna(0)) | (both.fault.fillna("") != both.fault_now.fillna(""))
    ]
    if len(changed):
        kept = DIAGNOSIS_REVISIONS.c
        counts = sa.select(*kept[*KEY], sa.func.max(kept.revision).label("revision")).where(
            kept.day >= changed.day.min().date()
        )
        changed = changed.merge(transaction.read(counts.group_by(*kept[*KEY])), how="left")
        transaction.insert(
            DIAGNOSIS_REVISIONS,
            changed.assign(revision=changed.revision.fillna(0) + 1, replaced_at=pd.Timestamp.now("UTC")),
        )


def assessments(run: Run, reader: Transaction, days: pd.DatetimeIndex) -> Iterator[Assessment]:
    """With their faults named. That and validating each have a fixed cost, so small results are joined first."""
    diagnoser_of = functools.cache(lambda quarter: load_diagnoser(run.warehouse, quarter.start_time))
    parts = run.map(assess, assessment_inputs(reader, days, run.settings))
    for batch in batched_by(parts, lambda part: len(part.diagnoses), UNIT_DAYS_PER_WRITE):
        joined = Assessment(*(pd.concat(frames, ignore_index=True) for frames in zip(*batch, strict=True)))
        quarters = joined.diagnoses.groupby(joined.diagnoses.day.dt.to_period("Q"))
        named = [
            with_faults(rows, diagnoser_of(quarter) if needs_name(rows).any() else None, run.settings.limits)
            for quarter, rows in quarters
        ]
        yield joined._replace(diagnoses=pd.concat(named, ignore_index=True))
