"""The diagnosis stage: status from levels and rates, and only then a fault type."""

import functools
from collections import Counter
from collections.abc import Collection, Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.assessment import KEY, Assessment, assess
from dga_platform.monitoring.compartment_faults import with_compartment_faults
from dga_platform.monitoring.due_dates import Request, with_due_dates
from dga_platform.monitoring.naming import GATE, needs_name, with_faults
from dga_platform.monitoring.rule_table import STATUS_WORDS
from dga_platform.pipeline.progress import PROMPT
from dga_platform.pipeline.stage import UNIT_DAYS_PER_WRITE, Metadata, Run, among, batched_by, stage
from dga_platform.pipeline.transformers.assessment_inputs import assessment_inputs
from dga_platform.pipeline.transformers.fault_model import load_diagnoser
from dga_platform.pipeline.transformers.history import seen_units, unit_chunks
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
from dga_platform.warehouse.tables.operations import STAGE_DAYS

TABLES = [DIAGNOSES, GAS_ASSESSMENTS, METHOD_VERDICTS, ALARM_CONDITIONS, MONITOR_STATES]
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
    requests: dict[str, Request] = {}
    for days in run.day_groups(len(seen_units(run.warehouse, run.last))):
        newest = publish_verdicts(run, days, None, requests)
    return {f"units at {status}": count for status, count in newest.items()}


def publish_verdicts(
    run: Run, days: pd.DatetimeIndex, only: Collection[str] | None, requests: dict[str, Request] | None = None
) -> Counter[str]:
    """For the transformers of the units in `only`, or for all. Returns the count at each status on the last day."""
    requests = {} if requests is None else requests
    rows: list[list[pd.DataFrame]] = [[] for _ in TABLES]
    with run.warehouse.snapshot() as reader:
        for assessed in assessments(run, reader, days, only):
            requests |= requests_before(run, reader, assessed.diagnoses[assessed.diagnoses.day == run.first])
            rows[0].append(_gated(run, with_due_dates(assessed.diagnoses, requests)))
            for table, frame, passed in zip(TABLES[1:], assessed[1:], rows[1:], strict=True):
                passed += run.checked(table, frame)
    verdicts = pd.concat(rows[0]) if rows[0] else pd.DataFrame(columns=[*KEY, "status", "fault"])
    with run.warehouse.write() as transaction:
        transaction.lock("verdicts")
        _keep_what_was_reported(transaction, days, verdicts)
        for table, frames in zip(TABLES, rows, strict=True):
            for units in [None] if only is None else unit_chunks({*only, *verdicts.unit_id}, days=1):
                transaction.delete(table, among(table.c.day, days), table.c.unit_id.in_(units) if units else sa.true())
            transaction.insert_all(table, frames)
        if not run.is_prompt:
            # These verdicts may have replaced newer ones of the prompt path, which must then look again.
            newer = (
                STAGE_DAYS.c.asset == PROMPT,
                among(STAGE_DAYS.c.day, days),
                STAGE_DAYS.c.change_id > run.change_id,
            )
            transaction.execute(STAGE_DAYS.update().where(*newer).values(change_id=run.change_id))
    return Counter(verdicts.status[verdicts.day == days[-1]].map(STATUS_WORDS).fillna(STATUS_WORDS[None]))


def _gated(run: Run, verdicts: pd.DataFrame) -> pd.DataFrame:
    """A quarantined verdict leaves a row that says so: a unit must never just vanish from the list."""
    passed = run.gate.check(DIAGNOSES, verdicts, RULES)
    withheld = verdicts.loc[verdicts.index.difference(passed.index), KEY]
    reason = "The verdict failed its quality checks and is withheld; see quarantined_rows."
    advice = {"action": "Look at the unit's readings.", "resample_by": withheld.day}
    return pd.concat([passed, withheld.assign(reason=reason, model=GATE, is_unconfirmed=False, **advice)])


def _keep_what_was_reported(transaction: Transaction, days: pd.DatetimeIndex, verdicts: pd.DataFrame) -> None:
    """For days that had been closed. What the prompt path showed of an open day is in the journal."""
    closed = sa.select(STAGE_DAYS.c.day).where(STAGE_DAYS.c.asset == "diagnoses", among(STAGE_DAYS.c.day, days))
    reported = transaction.read(
        sa.select(*DIAGNOSES.c[*KEY, "status", "fault", "reason"]).where(DIAGNOSES.c.day.in_(closed))
    )
    if reported.empty or verdicts.empty:
        return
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


def assessments(
    run: Run, reader: Transaction, days: pd.DatetimeIndex, only: Collection[str] | None = None
) -> Iterator[Assessment]:
    """With their faults named. That and validating each have a fixed cost, so small results are joined first."""
    diagnoser_of = functools.cache(lambda quarter: load_diagnoser(run.warehouse, quarter.start_time))
    parts = run.map(assess, assessment_inputs(run.workspace, reader, days, only))
    for batch in batched_by(parts, lambda part: len(part.diagnoses) or len(part.conditions), UNIT_DAYS_PER_WRITE):
        joined = Assessment(*(pd.concat(frames, ignore_index=True) for frames in zip(*batch, strict=True)))
        is_tank = joined.diagnoses.is_mineral_tank.astype(bool)
        tanks, others = joined.diagnoses[is_tank].assign(is_mineral=True), joined.diagnoses[~is_tank]
        named = [
            with_faults(rows, diagnoser_of(quarter) if needs_name(rows).any() else None, run.settings.limits)
            for quarter, rows in tanks.groupby(tanks.day.dt.to_period("Q"))
        ]
        named += [with_compartment_faults(others, run.settings.limits)] if len(others) or not named else []
        yield joined._replace(diagnoses=pd.concat(named, ignore_index=True))
