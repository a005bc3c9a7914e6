"""Corrections into the warehouse, each checked against what those before it have made of the data."""

from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.corrections import ANNOTATE, MERGE, OF_UNITS, RENAME, Corrections
from dga_platform.pipeline.corrected import read_corrected, read_corrections, received_names, unit_names
from dga_platform.pipeline.inputs.import_log import Import
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import CORRECTIONS, READINGS
from dga_platform.workspace import Workspace

STATED = ["action", "unit_id", "day", "sampled_at", "source", "to_unit", "reason"]


def load_corrections(load: Import, rows: pd.DataFrame) -> None:
    transaction, rows = load.transaction, load.accepted(rows).reset_index(drop=True)
    for at, correction in enumerate(rows.itertuples()):
        row, before = rows.iloc[[at]], read_corrections(transaction)
        if len(row[STATED].astype(before.rows[STATED].dtypes).merge(before.rows[STATED])):
            load.summary.counts["known"] += 1
        elif problem := (_name_problem if correction.action in OF_UNITS else _sample_problem)(load, before, correction):
            load.reject(row.assign(problem=problem))
        else:
            transaction.insert(CORRECTIONS, row.assign(import_id=load.id, recorded_at=load.received_at))
            load.summary.counts["added"] += 1
            _record(transaction, row, before)
            if correction.action in OF_UNITS and correction.unit_id in load.workspace.settings.limits.units:
                load.summary.notes.append(f"dga.toml has limits for {correction.unit_id}: move them to the new name")


def undo_corrections(_workspace: Workspace, transaction: Transaction, import_id: int) -> int:
    """They stay on record, with the time at which they were taken back."""
    before, own = read_corrections(transaction), CORRECTIONS.c.import_id == import_id
    transaction.execute(CORRECTIONS.update().where(own).values(undone_at=pd.Timestamp.now("UTC").floor("s")))
    undone = before.rows[before.rows.import_id == import_id]
    _record(transaction, undone, before)
    return len(undone)


def _name_problem(load: Import, corrections: Corrections, correction: Any) -> str | None:
    old, new, known = correction.unit_id, correction.to_unit, unit_names(load.transaction)
    problems = {
        f"there is no unit {old!r}": old not in known,
        f"{new!r} is {old!r} or a part of it": new == old or new.startswith(f"{old}/"),
        f"{new!r} is a former name of {corrections.name_now(new)!r}; take that back with `dga import --undo`": (
            corrections.name_now(new) != new
        ),
        f"there is already a unit {new!r}; merge them if they are one": correction.action == RENAME and new in known,
        f"there is no unit {new!r} to merge into": correction.action == MERGE and new not in known,
    }
    return next((problem for problem, holds in problems.items() if holds), None)


def _sample_problem(load: Import, corrections: Corrections, correction: Any) -> str | None:
    unit_id, reading = corrections.name_now(correction.unit_id), READINGS.c
    start, end = (load.workspace.start_of(correction.day + pd.Timedelta(days=days)) for days in (0, 1))
    that_day = [reading.source == correction.source, reading.sampled_at >= start, reading.sampled_at < end]
    that_day += [reading.sampled_at == correction.sampled_at] if pd.notna(correction.sampled_at) else []
    if pd.isna(correction.to_unit):
        found = read_corrected(load.workspace, load.transaction, READINGS, [unit_id], *that_day)
    else:
        # A move starts from where the sample came in, so that a second one can swap two bottles.
        found = corrections.renamed(load.transaction.read(sa.select(reading.unit_id).where(
            reading.unit_id.in_(corrections.origins([unit_id], received_names(load.transaction))), *that_day
        )))  # fmt: skip
        found = found[found.unit_id == unit_id]
        if corrections.name_now(correction.to_unit).partition("/")[0] not in unit_names(load.transaction):
            return f"there is no unit {correction.to_unit!r}; enter it in the registry first"
    return None if len(found) else f"{unit_id!r} has no such {correction.source} sample on {correction.day:%F}"


def _record(transaction: Transaction, rows: pd.DataFrame, before: Corrections) -> None:
    """Logs the days that these corrections touch, under every name that they had before or have now."""
    after, received = read_corrections(transaction), received_names(transaction)
    moved = [name for name in received if before.name_now(name) != after.name_now(name)]
    touched = [pd.DataFrame({"unit_id": pd.array(moved, "str"), "first_day": EARLIEST_CLOCK})]
    samples = rows[~rows.action.isin([*OF_UNITS, ANNOTATE])]
    touched += [
        pd.DataFrame({"unit_id": samples[name], "source": samples.source, "first_day": samples.day})
        for name in ("unit_id", "to_unit")
    ]
    both = pd.concat(each.destinations(pd.concat(touched).dropna(subset="unit_id")) for each in (before, after))
    if len(both):
        record_changes(transaction, "readings", both.drop_duplicates())
    if rows.action.isin(OF_UNITS).any():
        # Sisters and models may change with a name, so every unit is redone.
        record_changes(transaction, "readings", pd.DataFrame({"first_day": [EARLIEST_CLOCK]}))
