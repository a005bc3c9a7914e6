"""The diagnosis stage: status from levels and rates, and only then a fault type."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.assessment import KEY, LAB_HISTORY_DAYS, Assessment, Inputs, assess
from dga_platform.monitoring.health import HEALTH_DAYS
from dga_platform.monitoring.naming import GATE, needs_name, with_faults
from dga_platform.monitoring.trends import MONITOR_DAYS
from dga_platform.pipeline.fault_model import load_diagnoser
from dga_platform.pipeline.history import load_history, named_units, rows_of, unit_chunks
from dga_platform.pipeline.stage import DAY, Metadata, Run, batched_by, stage
from dga_platform.pipeline.unit_registry import registry_entries, transformer_of
from dga_platform.quality.gate import Rule
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import DEVICE_STATES, UNITS
from dga_platform.warehouse.tables.monitoring import (
    ALARM_CONDITIONS,
    DIAGNOSES,
    DIAGNOSIS_REVISIONS,
    GAS_ASSESSMENTS,
    METHOD_VERDICTS,
    MONITOR_STATES,
)
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, READING_FLAGS, SEEN_UNITS

TABLES = [DIAGNOSES, GAS_ASSESSMENTS, METHOD_VERDICTS, ALARM_CONDITIONS, MONITOR_STATES]
UNIT_DAYS_PER_TASK, UNIT_DAYS_PER_WRITE = 2_000, 50_000
RULES = [
    Rule("no fault is named without a status", lambda rows: rows.status.notna() | rows.fault.isna()),
    Rule("a passed limit is never called no fault", lambda rows: ~((rows.status > 1) & (rows.fault == "N"))),
    Rule("no later reading is used", lambda rows: ~(rows.sampled_on > rows.day)),
    Rule("every verdict has a reason", lambda rows: rows.reason.str.len() > 0),
]


@stage(after=["cleaned_days", "fault_model"], tables=TABLES)
def diagnoses(run: Run) -> Metadata:
    """Each unit's status from measured levels and rises, and only then its fault type, with the reason, every
    standard's own verdict and the monitor's state. Forecasts and imputed values play no part."""
    diagnoser_of = functools.cache(lambda quarter: load_diagnoser(run.warehouse, quarter.start_time))
    newest: Counter[str] = Counter()
    with run.warehouse.write() as transaction:
        reported = transaction.read(
            sa.select(*DIAGNOSES.c[*KEY, "status", "fault", "reason"]).where(run.covers(DIAGNOSES.c.day))
        )
        for table in TABLES:
            transaction.delete(table, run.covers(table.c.day))
        for assessed in _joined(run.map(assess, _inputs(run, transaction))):
            verdicts = pd.concat(
                with_faults(rows, diagnoser_of(quarter) if needs_name(rows).any() else None)
                for quarter, rows in assessed.diagnoses.groupby(assessed.diagnoses.day.dt.to_period("Q"))
            )
            verdicts = _gated(run, verdicts.reset_index(drop=True))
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
    return pd.concat([passed, withheld.assign(reason=reason, model=GATE, is_unconfirmed=False)])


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


def _joined(parts: Iterator[Assessment]) -> Iterator[Assessment]:
    """Naming faults and validating each have a fixed cost, so small results are joined first."""
    for batch in batched_by(parts, lambda part: len(part.diagnoses), UNIT_DAYS_PER_WRITE):
        yield Assessment(*(pd.concat(frames, ignore_index=True) for frames in zip(*batch, strict=True)))


def _inputs(run: Run, reader: Transaction) -> Iterator[Inputs]:
    units = _known_units(run, reader)
    for chunk in unit_chunks(units.unit_id, MONITOR_DAYS):
        step = max(UNIT_DAYS_PER_TASK // len(chunk), 1)
        for start in range(0, len(run.days), step):
            yield _load(run, reader, chunk, run.days[start : start + step], units[units.unit_id.isin(chunk)])


def _known_units(run: Run, reader: Transaction) -> pd.DataFrame:
    """A unit is known from its first reading. One that is registered or polled but has never reported is known too."""
    units = reader.read(sa.select(SEEN_UNITS.c.unit_id, SEEN_UNITS.c.first_day.label("known_from")))
    registered = pd.Index(reader.read(sa.select(UNITS.c.unit_id)).unit_id).difference(transformer_of(units.unit_id))
    polled = reader.read(sa.select(DEVICE_STATES.c.unit_id).where(run.covers(DEVICE_STATES.c.day)).distinct()).unit_id
    expected = registered.union(polled)
    units = units.merge(pd.DataFrame({"unit_id": expected}, dtype="str"), how="outer")
    units.loc[units.unit_id.isin(expected), "known_from"] = run.first
    units = units.join(registry_entries(reader, units.unit_id))
    return units[units.known_from <= run.last]


def _load(
    run: Run, reader: Transaction, unit_ids: Sequence[str], days: pd.DatetimeIndex, units: pd.DataFrame
) -> Inputs:
    first, last, cleaned = days[0], days[-1], CLEANED_DAYS.c
    health_from, lab_from = first - HEALTH_DAYS * DAY, first - LAB_HISTORY_DAYS * DAY
    as_first_known = rows_of(
        CLEANED_DAYS, unit_ids, health_from, last, "unit_id", "day", "received", "n2_ppm", "unconfirmed"
    ).where(cleaned.source == "monitor", cleaned.known_on == cleaned.day)
    asked = named_units(unit_ids)
    before = sa.select(sa.func.max(cleaned.day)).where(
        cleaned.unit_id == asked.c.unit_id, cleaned.source == "monitor", cleaned.day < health_from.date()
    )
    earlier = reader.read(sa.select(asked.c.unit_id, before.scalar_subquery().label("day"))).dropna().assign(received=1)
    flags = rows_of(READING_FLAGS, unit_ids, health_from, last, "unit_id", "known_on", "flag").where(
        READING_FLAGS.c.source == "monitor", READING_FLAGS.c.known_on <= last.date()
    )
    polls = rows_of(DEVICE_STATES, unit_ids, first, last, "unit_id", "day").add_columns(
        (DEVICE_STATES.c.device + ": " + DEVICE_STATES.c.problem).label("problem")
    )
    treatments = rows_of(BASELINE_STARTS, unit_ids, lab_from, last, "unit_id", "day", "known_on")
    return Inputs(
        days=days,
        history=load_history(reader, unit_ids, first - MONITOR_DAYS * DAY, last, imputed=False),
        monitor_days=pd.concat([earlier, reader.read(as_first_known)]),
        flags=reader.read(flags),
        failed_polls=reader.read(polls.where(DEVICE_STATES.c.problem.is_not(None)).order_by(DEVICE_STATES.c.device)),
        lab_days=reader.read(rows_of(CLEANED_DAYS, unit_ids, lab_from, last).where(cleaned.source == "lab")),
        treatments=reader.read(treatments.where(BASELINE_STARTS.c.cause != "recalibration")),
        units=units,
        limits=run.settings.limits,
    )
