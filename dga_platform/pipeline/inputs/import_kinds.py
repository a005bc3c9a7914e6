"""For each kind of input: the columns to look for, how its rows are loaded, and how they are taken back."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from dga_platform.equipment import TANKS
from dga_platform.errors import UserError
from dga_platform.events import LIFE_EVENTS
from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.intake.cases import CASE_FILES, cases_of
from dga_platform.intake.corrections import CORRECTION_FILES, corrections_of
from dga_platform.intake.fields import Schema
from dga_platform.intake.readings import READING_FILES, reading_batches
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.table import Table
from dga_platform.intake.units_and_events import EVENT_FILES, UNIT_FILES, events_of, units_of
from dga_platform.intake.versions import contradicted
from dga_platform.monitoring.service import with_transformers_events
from dga_platform.pipeline.corrected import read_corrections, received_names, unit_names
from dga_platform.pipeline.inputs.import_corrections import load_corrections, undo_corrections
from dga_platform.pipeline.inputs.import_log import EXAMPLES, Import
from dga_platform.pipeline.inputs.import_measurements import STORED_UNITS
from dga_platform.pipeline.inputs.import_readings import listed, load_readings, undo_readings
from dga_platform.pipeline.inputs.inspections import inspected_cases
from dga_platform.pipeline.inputs.versioned import Versioned
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.units import transformer_of
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import EVENTS, FAULT_CASES
from dga_platform.workspace import Workspace

_VERSIONED = {
    "cases": Versioned.of(FAULT_CASES, ["co_ppm", "co2_ppm"], ["fault", *ppm_columns(FAULT_GASES)]),
    "units": STORED_UNITS,
    "events": Versioned.of(EVENTS, ["comment", "covers_through", "author", "finding"], []),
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
        "events": Kind(EVENT_FILES, _load_events, _undo_events),
        "corrections": Kind(CORRECTION_FILES, _load_corrections, undo_corrections),
    }[name]


def _load_readings(load: Import, table: Table, options: ReadOptions, file_unit: str) -> None:
    load_readings(load, reading_batches(table, options.unit, file_unit), options.source)


def _load_cases(load: Import, table: Table, options: ReadOptions, _file_unit: str) -> None:
    store_rows("cases", load, (cases_of(frame, options.labels) for frame in table.frames()))


def _load_units(load: Import, table: Table, _options: ReadOptions, _file_unit: str) -> None:
    if not (frames := [units_of(frame, load.workspace.today()) for frame in table.frames()]):
        return
    units = load.accepted(pd.concat(frames, ignore_index=True))
    for unit, line in contradicted(units, _VERSIONED["units"].identity)[["unit_id", "line"]].head(1).to_numpy():
        raise UserError(
            f"unit {unit!r} is described on line {line} and otherwise on a later one; delete one or, if they are"
            " different transformers, add what tells them apart with --column 'HEADER=unit_prefix' or =unit_suffix"
        )
    store_rows("units", load, [units])
    known = _units_with_readings(load)
    _note_unmatched(load, units, {*known, *map(transformer_of, known)})


def _load_events(load: Import, table: Table, options: ReadOptions, file_unit: str) -> None:
    if frames := [events_of(frame, options.unit, file_unit) for frame in table.frames()]:
        store_events(load, pd.concat(frames, ignore_index=True), options.labels)


def store_events(load: Import, rows: pd.DataFrame, labels: dict[str, str]) -> None:
    events, known = load.accepted(rows), _units_with_readings(load)
    names = pd.Series(sorted(known), dtype="str")
    kinds = registry_entries(load.transaction, names).kind
    # Work on a transformer that has readings only by phase or tank is work on each, but not on its tap changer.
    tanks: dict[str, list[str]] = {}
    for name in names[kinds.isin(TANKS)]:
        if transformer_of(name) not in known:
            tanks.setdefault(transformer_of(name), []).append(name)
    now = read_corrections(load.transaction).renamed(events)["unit_id"]
    is_work = ~events["event"].isin(LIFE_EVENTS) & now.isin(tanks)
    for name in sorted(set(now[is_work]))[:EXAMPLES]:
        load.summary.notes.append(f"events of {name} apply to {', '.join(tanks[name])}")
    # A fault was found in one place, so it labels no other tank's gases.
    events = events.assign(unit_id=now.map(tanks).where(is_work, events["unit_id"]).astype(object))
    events["is_one_place"] = ~is_work | (now.map(lambda name: len(tanks.get(name, ()))) == 1)
    events = events.explode("unit_id", ignore_index=True).astype({"unit_id": "str"})
    store_rows("events", load, [events])
    is_whole = events["event"].isin(LIFE_EVENTS) & events["unit_id"].isin(unit_names(load.transaction))
    _note_unmatched(load, events[~is_whole], known)
    for name in events.loc[events["finding"].notna() & ~events["is_one_place"], "unit_id"].head(1):
        load.summary.notes.append(f"a finding makes no labelled case unless it names one tank, such as {name}")
    if len(cases := inspected_cases(load, events[events["is_one_place"]], labels)):
        _store("cases", load, cases)


def _undo_events(workspace: Workspace, transaction: Transaction, import_id: int) -> int:
    _undo("cases", workspace, transaction, import_id)
    return _undo("events", workspace, transaction, import_id)


def _load_corrections(load: Import, table: Table, _options: ReadOptions, _file_unit: str) -> None:
    for frame in table.frames():
        load_corrections(load, corrections_of(frame))


def _units_with_readings(load: Import) -> set[str]:
    return set(map(read_corrections(load.transaction).name_now, received_names(load.transaction)))


def _note_unmatched(load: Import, rows: pd.DataFrame, known: set[str]) -> None:
    if unmatched := sorted(set(read_corrections(load.transaction).renamed(rows)["unit_id"]) - known):
        example = f" (units are named like {min(known)!r})" if known else ""
        load.summary.notes.append(
            f"{listed(unmatched)}: matches no unit with readings{example}, so it has no effect until one does"
        )


def _load_meters(load: Import, table: Table, _options: ReadOptions, _file_unit: str) -> None:
    from dga_platform.pipeline.inputs import meter_import

    frames = (rows for frame in table.frames() if len(rows := load.accepted(frame)))
    load.summary.counts.update(meter_import.load(load.transaction, load.id, frames, load.reject))


def store_rows(kind: str, load: Import, frames: Iterable[pd.DataFrame]) -> None:
    for frame in frames:
        if len(rows := load.accepted(frame)):
            load.note_replaced(contradicted(rows, _VERSIONED[kind].identity))
            load.summary.counts.update(_store(kind, load, rows))


def _store(kind: str, load: Import, rows: pd.DataFrame) -> Counter[str]:
    versioned = _VERSIONED[kind]
    counts, current = versioned.store(load.transaction, load.id, rows, versioned.stored(load.transaction, rows))
    _record(kind, load.transaction, current)
    return counts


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
        # What befalls a transformer touches each of its compartments.
        events, parts = (
            read_corrections(transaction).renamed(rows),
            pd.Series(sorted(unit_names(transaction)), dtype="str"),
        )
        events = pd.concat([events, with_transformers_events(events, parts)])
        touched = events.groupby("unit_id", as_index=False).agg(first_day=("day", "min"))
    else:
        days = rows["sampled_on"] if kind == "cases" else pd.Series([pd.NaT])
        touched = pd.DataFrame({"first_day": [days.min(), days.min(skipna=False)]}).drop_duplicates()
    record_changes(transaction, kind, touched)
