"""Readings into the warehouse, and out again."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.fields import QUANTITY_COLUMNS
from dga_platform.intake.readings import bottle_delays, inferred_sources
from dga_platform.intake.splits import clashes_often
from dga_platform.intake.versions import contradicted
from dga_platform.pipeline.inputs.import_log import Import
from dga_platform.pipeline.inputs.versioned import ROWS_PER_STATEMENT, Versioned
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import READINGS, UNIT_SOURCES
from dga_platform.workspace import Workspace

_FLAGS = ["below_limit", "device_flags", "quality"]
FROM_TABLES = Versioned.of(READINGS, QUANTITY_COLUMNS, _FLAGS)
# A device always gives its whole reading, so a value that it withdraws must not be filled in from before.
FROM_DEVICES = Versioned.of(READINGS, [], QUANTITY_COLUMNS + _FLAGS)
EARLIEST_CLOCK = pd.Timestamp("1980-01-01")


def load_readings(
    load: Import, batches: Iterable[pd.DataFrame], source: str | None = None, versioned: Versioned = FROM_TABLES
) -> None:
    """Each batch holds whole units, with a `problem` column. `source` holds where the rows give none."""
    transaction, workspace = load.transaction, load.workspace
    newest = transaction.read(sa.select(UNIT_SOURCES))
    units_by_source: dict[str, list[str]] = defaultdict(list)
    periods, latest = [], []
    for batch in batches:
        rows = load.accepted(batch)
        if rows.empty:
            continue
        stored = versioned.stored(transaction, rows)
        rows = rows.assign(source=rows["source"].fillna(source) if source else rows["source"])
        for given, units in rows.groupby("source")["unit_id"].unique().items():
            units_by_source[str(given)] += list(units)
        if (is_open := rows["source"].isna()).any():
            inferred = inferred_sources(
                rows.loc[is_open, ["unit_id", "sampled_at"]], stored, newest, workspace.zone.key
            )
            rows["source"] = rows["source"].fillna(rows["unit_id"].map(inferred["source"]))
            for said, names in inferred.groupby(inferred["source"] + ", " + inferred["reason"]).groups.items():
                units_by_source[f"{said} (--source overrides)"] += list(names)
        if (delays := bottle_delays(rows)).any():
            rows["sampled_at"] += pd.to_timedelta(delays, "s")
            stored = versioned.stored(transaction, rows)
            load.summary.notes.append(
                f"{(delays > 0).sum():,} further lab results for the same unit and time are kept, a second apart"
            )
        if len(replaced := contradicted(rows, versioned.identity)):
            if not load.is_routine and clashes_often(rows):
                raise UserError(_many_clashes(replaced.iloc[0]))
            load.note_replaced(replaced)
        counts, current = versioned.store(transaction, load.id, rows.assign(received_at=load.received_at), stored)
        load.summary.counts.update(counts)
        periods += [rows["sampled_at"].min(), rows["sampled_at"].max()]
        latest.append(current.groupby(["unit_id", "source"], as_index=False)["sampled_at"].max())
        _record(workspace, transaction, current)
    if latest:
        _note_sources(transaction, newest, pd.concat(latest))
        load.summary.notes.append(f"sampled from {min(periods):%F %R} to {max(periods):%F %R} UTC")
    load.summary.notes += [f"{listed(units)}: source {said}" for said, units in units_by_source.items()]


def _many_clashes(row: pd.Series) -> str:
    return (
        f"many rows would replace each other, such as line {row['line']} ({row['unit_id']} at {row['sampled_at']});"
        " name the column that tells them apart with --column 'HEADER=compartment' (=sampled_at for a time of day),"
        " or keep them all as a lab's samples with --source lab"
    )


def undo_readings(workspace: Workspace, transaction: Transaction, import_id: int) -> int:
    count = 0
    for removed in FROM_TABLES.undo(transaction, import_id):
        count += len(removed)
        _record(workspace, transaction, removed)
        units = removed["unit_id"].unique().tolist()
        transaction.delete(UNIT_SOURCES, UNIT_SOURCES.c.unit_id.in_(units))
        series = (READINGS.c.unit_id, READINGS.c.source)
        left = sa.select(*series, sa.func.max(READINGS.c.sampled_at)).where(series[0].in_(units)).group_by(*series)
        transaction.execute(UNIT_SOURCES.insert().from_select(["unit_id", "source", "sampled_at"], left))
    return count


def _record(workspace: Workspace, transaction: Transaction, readings: pd.DataFrame) -> None:
    """A reading whose clock cannot be right also touches the day on which it arrived."""
    if readings.empty:
        return
    sampled, received = readings["sampled_at"], readings["received_at"]
    is_possible = (sampled >= EARLIEST_CLOCK) & (sampled <= received + pd.Timedelta(days=1))
    units = readings["unit_id"]
    first = pd.concat([times.groupby(units).min() for times in (sampled, sampled.where(is_possible, received))])
    record_changes(transaction, "readings", workspace.day_of(first).rename("first_day").reset_index().drop_duplicates())


def _note_sources(transaction: Transaction, before: pd.DataFrame, added: pd.DataFrame) -> None:
    units = added["unit_id"].unique().tolist()
    for start in range(0, len(units), ROWS_PER_STATEMENT):
        transaction.delete(UNIT_SOURCES, UNIT_SOURCES.c.unit_id.in_(units[start : start + ROWS_PER_STATEMENT]))
    both = pd.concat([before[before["unit_id"].isin(units)], added])
    transaction.insert(UNIT_SOURCES, both.groupby(["unit_id", "source"], as_index=False)["sampled_at"].max())


def listed(units: list[str], shown: int = 6) -> str:
    names = sorted(units)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
