"""For each kind of input: the columns to look for, how its rows are loaded, and how they are taken back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.intake.cases import CASE_FILES, cases_of
from dga_platform.intake.fields import Schema
from dga_platform.intake.readings import READING_FILES, reading_batches
from dga_platform.intake.registry import EVENT_FILES, UNIT_FILES, events_of, units_of
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.table import Table
from dga_platform.pipeline.inputs.import_log import Import
from dga_platform.pipeline.inputs.import_readings import load_readings, undo_readings
from dga_platform.pipeline.inputs.versioned import Versioned
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import EVENTS, FAULT_CASES, UNITS
from dga_platform.workspace import Workspace

_UNIT_FACTS = ["site", "kv", "commissioned_on", "oil_mass_t", "preservation", "fluid", "tap_changer", "criticality"]
_VERSIONED = {
    "cases": Versioned.of(FAULT_CASES, ["co_ppm", "co2_ppm"], ["fault", *ppm_columns(FAULT_GASES)]),
    "units": Versioned.of(UNITS, _UNIT_FACTS, []),
    "events": Versioned.of(EVENTS, ["comment", "covers_through"], []),
}


@dataclass(frozen=True)
class Kind:
    schema: Schema
    load: Callable[[Import, Table, ReadOptions, str], None]
    """The last argument is the unit that the file's own name or folder gives."""
    undo: Callable[[Workspace, Transaction, int], int]


def kind_of(name: str) -> Kind:
    if name == "meters":
        from dga_platform.pipeline.inputs import meter_import

        return Kind(meter_import.SCHEMA, _load_meters, lambda _, *arguments: meter_import.undo(*arguments))
    return {
        "readings": Kind(READING_FILES, _load_readings, undo_readings),
        "cases": Kind(CASE_FILES, _load_cases, partial(_undo, "cases")),
        "units": Kind(UNIT_FILES, _load_units, partial(_undo, "units")),
        "events": Kind(EVENT_FILES, _load_events, partial(_undo, "events")),
    }[name]


def _load_readings(load: Import, table: Table, options: ReadOptions, file_unit: str) -> None:
    load_readings(load, reading_batches(table, options.unit, file_unit), options.source)


def _load_cases(load: Import, table: Table, options: ReadOptions, _file_unit: str) -> None:
    store_rows("cases", load, (cases_of(frame, options.labels) for frame in table.frames()))


def _load_units(load: Import, table: Table, _options: ReadOptions, _file_unit: str) -> None:
    store_rows("units", load, (units_of(frame, load.workspace.today()) for frame in table.frames()))


def _load_events(load: Import, table: Table, options: ReadOptions, file_unit: str) -> None:
    store_rows("events", load, (events_of(frame, options.unit, file_unit) for frame in table.frames()))


def _load_meters(load: Import, table: Table, _options: ReadOptions, _file_unit: str) -> None:
    from dga_platform.pipeline.inputs import meter_import

    frames = (rows for frame in table.frames() if len(rows := load.accepted(frame)))
    load.summary.counts.update(meter_import.load(load.transaction, load.id, frames, load.reject))


def store_rows(kind: str, load: Import, frames: Iterable[pd.DataFrame]) -> None:
    versioned = _VERSIONED[kind]
    for frame in frames:
        if len(rows := load.accepted(frame)):
            stored = versioned.stored(load.transaction, rows)
            counts, current = versioned.store(load.transaction, load.id, rows, stored)
            load.summary.counts.update(counts)
            _record(kind, load.transaction, current)


def _undo(kind: str, _workspace: Workspace, transaction: Transaction, import_id: int) -> int:
    count = 0
    for removed in _VERSIONED[kind].undo(transaction, import_id):
        count += len(removed)
        _record(kind, transaction, removed)
    return count


def _record(kind: str, transaction: Transaction, rows: pd.DataFrame) -> None:
    if rows.empty:
        return
    if kind == "events":
        touched = rows.groupby("unit_id", as_index=False).agg(first_day=("day", "min"))
    else:
        days = rows["sampled_on"] if kind == "cases" else pd.Series([pd.NaT])
        touched = pd.DataFrame({"first_day": [days.min(), days.min(skipna=False)]}).drop_duplicates()
    record_changes(transaction, kind, touched)
