"""The diagnosis stage: status from levels and rates, and only then a fault type."""

import functools
from collections.abc import Collection, Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.assessment import KEY, Assessment, assess
from dga_platform.monitoring.due_dates import Request, with_due_dates
from dga_platform.monitoring.naming import GATE, needs_name, with_faults
from dga_platform.monitoring.rule_table import STATUS_WORDS
from dga_platform.monitoring.rules import ROUTINE
from dga_platform.pipeline.progress import PROMPT
from dga_platform.pipeline.stage import (
    UNIT_DAYS_PER_WRITE,
    UNITS_PER_QUERY,
    Metadata,
    Run,
    among,
    batched_by,
    rows_that_differ,
    stage,
)
from dga_platform.pipeline.transformers.assessment_inputs import (
    ASSESSED_FROM,
    JUDGED_CHANGES,
    assessment_inputs,
    unit_days_known,
)
from dga_platform.pipeline.transformers.fault_model import FAULT_VERDICT, load_diagnoser
from dga_platform.pipeline.transformers.sample_requests import requests_before
from dga_platform.pipeline.transformers.series_reads import seen_units, unit_chunks
from dga_platform.quality.suites import Expect, in_order, present, worded
from dga_platform.warehouse.changes import VERDICTS, record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.cases import TRAINING_CASES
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
    Expect(
        "no fault is named without a status",
        "ExpectColumnValuesToBeNull",
        {"column": "fault"},
        where_empty="status",
    ),
    Expect(
        "a passed limit is never called no fault",
        "ExpectColumnValuesToNotBeInSet",
        {"column": "fault", "value_set": ["N"]},
        where_above=("status", ROUTINE),
    ),
    in_order("no later reading is used", "sampled_on", "day"),
    present("every known unit has a verdict, which names its rule", "rule"),
    worded("every verdict has a reason", "reason"),
]


@stage(
    reads=[*ASSESSED_FROM, TRAINING_CASES, FAULT_VERDICT],
    writes=[*TABLES, DIAGNOSIS_REVISIONS],
    redone_by=JUDGED_CHANGES,
)
def diagnoses(run: Run) -> Metadata:
    """Each unit's status by the first named rule that it meets, and only then its fault type, with the reason,
    action, due date, every standard's own verdict and the monitor's state. Forecasts and estimates play no part."""
    requests: dict[str, Request] = {}
    for days in run.day_groups(len(seen_units(run.warehouse, run.last))):
        verdicts = store_verdicts(run, days, requests)
        at_status = verdicts.status.map(STATUS_WORDS).fillna(STATUS_WORDS[None]).radd("units at ")
        run.figures |= {day: each.value_counts().to_dict() for day, each in at_status.groupby(verdicts.day)}
    return {}


def store_verdicts(run: Run, days: pd.DatetimeIndex, requests: dict[str, Request]) -> pd.DataFrame:
    """Returns the rows of `diagnoses`."""
    rows: list[list[pd.DataFrame]] = [[] for _ in TABLES]
    with run.warehouse.snapshot() as reader:
        for assessed in assessments(run, reader, days, run.only):
            requests |= requests_before(run, reader, assessed.diagnoses[assessed.diagnoses.day == run.first])
            rows[0].append(with_due_dates(assessed.diagnoses, requests, run.settings.sampling))
            for table, frame, passed in zip(TABLES[1:], assessed[1:], rows[1:], strict=True):
                passed += run.checked(table, frame)
        owed = unit_days_known(reader, days, run.only)
    verdicts = _gated(
        run, pd.concat(rows[0]).merge(owed, how="outer") if rows[0] else owed.reindex(columns=DIAGNOSES.c.keys())
    )
    rows[0] = [verdicts]
    with run.warehouse.write() as transaction:
        transaction.lock("verdicts")
        _keep_what_was_reported(transaction, days, verdicts)
        if not run.is_prompt:
            _note_what_differs(run, transaction, days, rows)
            # These verdicts may have replaced newer ones of the prompt path, which must then look again.
            newer = STAGE_DAYS.c.asset == PROMPT, STAGE_DAYS.c.change_id > run.change_id
            if transaction.scalar(sa.select(STAGE_DAYS.c.day).where(*newer, among(STAGE_DAYS.c.day, days[-1:]))):
                transaction.execute(STAGE_DAYS.update().where(*newer).values(change_id=run.change_id))
        for table, frames in zip(TABLES, rows, strict=True):
            run.clear(transaction, table.c.day, days, set(verdicts.unit_id))
            transaction.insert_all(table, frames)
    return verdicts


def _note_what_differs(
    run: Run, transaction: Transaction, days: pd.DatetimeIndex, rows: list[list[pd.DataFrame]]
) -> None:
    """Tells the later stages which units a repair must redo."""
    if run.only is None:
        if run.progress.through and days[0] <= run.progress.through:
            record_changes(transaction, VERDICTS, pd.DataFrame({"first_day": days[:1]}))
        return
    for unit_ids in unit_chunks({*run.only, *rows[0][0].unit_id}, days=1):
        for table, frames in zip(TABLES, rows, strict=True):
            stored = transaction.read(
                sa.select(table).where(table.c.day.in_(list(days.date)), table.c.unit_id.in_(unit_ids))
            )
            new = pd.concat(frames) if frames else stored[:0]
            differing = rows_that_differ(stored, new[new.unit_id.isin(unit_ids)])
            record_changes(
                transaction, VERDICTS, differing.groupby("unit_id", as_index=False).agg(first_day=("day", "min"))
            )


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
    earlier = sa.select(*DIAGNOSES.c[*KEY, "status", "fault", "reason"]).where(DIAGNOSES.c.day.in_(closed))
    few = DIAGNOSES.c.unit_id.in_(set(verdicts.unit_id)) if verdicts.unit_id.nunique() <= UNITS_PER_QUERY else sa.true()
    reported = transaction.read(earlier.where(few))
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
        if joined.diagnoses.empty:  # every unit is retired, and only their alarms are left to close
            yield joined
            continue
        quarters = joined.diagnoses.groupby(joined.diagnoses.day.dt.to_period("Q"))
        named = [
            with_faults(rows, diagnoser_of(quarter) if needs_name(rows).any() else None, run.settings.limits)
            for quarter, rows in quarters
        ]
        yield joined._replace(diagnoses=pd.concat(named, ignore_index=True))
