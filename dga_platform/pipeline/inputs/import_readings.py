"""Readings into the warehouse, and out again."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd
import sqlalchemy as sa

from dga_platform.equipment import UNKNOWN
from dga_platform.errors import UserError
from dga_platform.events import LIFE_EVENTS
from dga_platform.gases import ppm_columns
from dga_platform.intake.fields import QUANTITY_COLUMNS
from dga_platform.intake.readings import bottle_delays, inferred_sources
from dga_platform.intake.splits import clashes_often
from dga_platform.intake.versions import contradicted
from dga_platform.monitoring.service import retired_on
from dga_platform.pipeline.corrected import read_corrections, read_events, record_unit_changes
from dga_platform.pipeline.inputs.import_log import Import
from dga_platform.pipeline.inputs.import_measurements import (
    ANY_UNIT_CHANGED,
    SAMPLE,
    STORED_DETAILS,
    STORED_MEASUREMENTS,
    STORED_UNITS,
    store_fluids,
    store_measurements,
)
from dga_platform.pipeline.inputs.versioned import ROWS_PER_STATEMENT, Versioned
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.quantities import COMPOSITE_GAS, OIL_TESTS, QUANTITIES
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import MEASUREMENTS, READINGS, UNIT_SOURCES
from dga_platform.workspace import Workspace

_FLAGS = ["below_limit", "device_flags", "quality"]
FROM_TABLES = Versioned.of(READINGS, QUANTITY_COLUMNS, _FLAGS)
# A device always gives its whole reading, so a value that it withdraws must not be filled in from before.
FROM_DEVICES = Versioned.of(READINGS, [], QUANTITY_COLUMNS + _FLAGS)


def load_readings(
    load: Import, batches: Iterable[pd.DataFrame], source: str | None = None, versioned: Versioned = FROM_TABLES
) -> None:
    """Each batch holds whole units, with a `problem` column. `source` holds where the rows give none."""
    transaction, workspace = load.transaction, load.workspace
    newest = transaction.read(sa.select(UNIT_SOURCES))
    units_by_source: dict[str, list[str]] = defaultdict(list)
    periods, latest, sampled = [], [], set()
    for batch in batches:
        rows = load.accepted(batch)
        if rows.empty:
            continue
        stored = versioned.stored(transaction, rows)
        rows = rows.assign(source=rows["source"].fillna(source) if source else rows["source"])
        rows["source"] = _source_by_quantities(rows)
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
        current = _store(load, versioned, rows, stored)
        periods += [rows["sampled_at"].min(), rows["sampled_at"].max()]
        latest.append(current.groupby(["unit_id", "source"], as_index=False)["sampled_at"].max())
        _record(workspace, transaction, current)
        sampled |= set(rows["unit_id"].unique())
    if latest:
        _note_sources(transaction, newest, pd.concat(latest))
        load.summary.notes.append(f"sampled from {min(periods):%F %R} to {max(periods):%F %R} UTC")
    load.summary.notes += [f"{listed(units)}: source {said}" for said, units in units_by_source.items()]
    if periods and not load.is_routine:
        _note_kinds_and_retirements(load, sorted(sampled), max(periods))


def _source_by_quantities(rows: pd.DataFrame) -> pd.Series:
    """Of rows with no gas, those with an oil test are a lab's, and the rest a monitor's."""
    if not (measured := [name for name in QUANTITIES if name in rows]):
        return rows["source"]
    is_open = rows["source"].isna() & rows[ppm_columns()].isna().all(axis=1)
    is_test = rows[[name for name in measured if name in OIL_TESTS]].notna().any(axis=1)
    is_composite = rows[COMPOSITE_GAS].notna() if COMPOSITE_GAS in rows else False
    is_monitors = is_composite | rows[QUANTITY_COLUMNS].isna().all(axis=1)
    return rows["source"].mask(is_open & is_monitors, "monitor").mask(is_open & is_test, "lab")


def _store(load: Import, versioned: Versioned, rows: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Returns the samples that have changed in a way that a verdict can."""
    # Every lab sample is a reading. A load or a temperature alone is none, or it would hide a silent monitor.
    is_reading = (rows["source"] == "lab") | rows[QUANTITY_COLUMNS].notna().any(axis=1)
    is_reading |= not any(name in rows for name in QUANTITIES)
    current, counts = rows[SAMPLE][:0], Counter(known=int((~is_reading).sum()))
    if is_reading.any():
        readings = rows[is_reading].assign(received_at=load.received_at)
        of_readings, current = versioned.store(load.transaction, load.id, readings, stored)
        counts.update(of_readings)
    store_fluids(load, rows)
    if len(changed := store_measurements(load, rows)):
        samples = pd.MultiIndex.from_frame(changed[SAMPLE]).difference(pd.MultiIndex.from_frame(current[SAMPLE]))
        amended = int(samples.isin(pd.MultiIndex.from_frame(stored[SAMPLE])).sum())
        counts.update(known=-len(samples), corrected=amended, added=len(samples) - amended)
        current = pd.concat([current[SAMPLE], _judged(changed)[SAMPLE]], ignore_index=True)
    load.summary.counts.update(counts)
    return current.assign(received_at=load.received_at)


def _judged(measurements: pd.DataFrame) -> pd.DataFrame:
    is_labs = (measurements["source"] == "lab") & measurements["quantity"].notna()
    return measurements[is_labs | (measurements["quantity"] == COMPOSITE_GAS)]


def _note_kinds_and_retirements(load: Import, received: list[str], newest: pd.Timestamp) -> None:
    names = pd.Series(list(map(read_corrections(load.transaction).name_now, received)), dtype="str").drop_duplicates()
    if unknown := names[registry_entries(load.transaction, names).kind == UNKNOWN.name].tolist():
        load.summary.notes.append(
            f"{listed(unknown)}: kind not known, so judged as a tank; give `kind` in the registry"
        )
    asked = pd.DataFrame({"unit_id": names, "day": newest.normalize().as_unit("us")})
    since = retired_on(asked, read_events(load.transaction, names, newest, LIFE_EVENTS))
    if retired := names[since.notna()].tolist():
        load.summary.notes.append(f"{listed(retired)}: retired, so not judged; see `dga equipment --help`")


def _many_clashes(row: pd.Series) -> str:
    return (
        f"many rows would replace each other, such as line {row['line']} ({row['unit_id']} at {row['sampled_at']});"
        " name the column that tells them apart with --column 'HEADER=compartment' (=sampled_at for a time of day),"
        " or keep them all as a lab's samples with --source lab"
    )


def undo_readings(workspace: Workspace, transaction: Transaction, import_id: int) -> int:
    readings = measurements = 0
    for removed in STORED_MEASUREMENTS.undo(transaction, import_id):
        measurements += len(removed.drop_duplicates(SAMPLE))
        _take_back(workspace, transaction, _judged(removed).assign(received_at=lambda rows: rows["sampled_at"]))
    for removed in FROM_TABLES.undo(transaction, import_id):
        readings += len(removed)
        _take_back(workspace, transaction, removed)
    details = sum(map(len, STORED_DETAILS.undo(transaction, import_id)))
    if sum(map(len, STORED_UNITS.undo(transaction, import_id))):
        record_changes(transaction, "units", ANY_UNIT_CHANGED)
    return max(readings, measurements, details)


def _take_back(workspace: Workspace, transaction: Transaction, removed: pd.DataFrame) -> None:
    _record(workspace, transaction, removed)
    units, names = removed["unit_id"].unique().tolist(), ("unit_id", "source", "sampled_at")
    transaction.delete(UNIT_SOURCES, UNIT_SOURCES.c.unit_id.in_(units))
    gases, composite = (sa.select(*each.c[names]).where(each.c.unit_id.in_(units)) for each in (READINGS, MEASUREMENTS))
    both = sa.union_all(gases, composite.where(MEASUREMENTS.c.quantity == COMPOSITE_GAS)).subquery().c
    left = sa.select(both.unit_id, both.source, sa.func.max(both.sampled_at)).group_by(both.unit_id, both.source)
    transaction.execute(UNIT_SOURCES.insert().from_select(names, left))


def _record(workspace: Workspace, transaction: Transaction, readings: pd.DataFrame) -> None:
    """Year by year. A reading whose clock cannot be right counts from the day on which it arrived."""
    if readings.empty:
        return
    sampled, received = readings["sampled_at"], readings["received_at"]
    is_possible = (sampled >= EARLIEST_CLOCK) & (sampled <= received + pd.Timedelta(days=1))
    touched = readings[["unit_id", "source"]].assign(first_day=workspace.day_of(sampled.where(is_possible, received)))
    first = touched.groupby(["unit_id", "source", touched.first_day.dt.year.rename("year")]).first_day.min()
    record_unit_changes(transaction, "readings", first.reset_index())


def _note_sources(transaction: Transaction, before: pd.DataFrame, added: pd.DataFrame) -> None:
    units = added["unit_id"].unique().tolist()
    for start in range(0, len(units), ROWS_PER_STATEMENT):
        transaction.delete(UNIT_SOURCES, UNIT_SOURCES.c.unit_id.in_(units[start : start + ROWS_PER_STATEMENT]))
    both = pd.concat([before[before["unit_id"].isin(units)], added])
    transaction.insert(UNIT_SOURCES, both.groupby(["unit_id", "source"], as_index=False)["sampled_at"].max())


def listed(units: list[str], shown: int = 6) -> str:
    names = sorted(units)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
