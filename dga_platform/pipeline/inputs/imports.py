"""Loading a file, and taking it back."""

import hashlib
import os
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.dates import UnsettledDates
from dga_platform.intake.explain import explanation, mapping_to_paste, remarks
from dga_platform.intake.rows import tidy_text
from dga_platform.intake.settings import DateOrder, ReadOptions, Remembered
from dga_platform.intake.table import Table, open_table
from dga_platform.intake.vocabulary import Vocabulary, mapping_key
from dga_platform.pipeline.inputs.import_kinds import kind_of
from dga_platform.pipeline.inputs.import_log import Import, Summary, importing
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import COLUMN_MAPPINGS, EVENTS, IMPORTS, READINGS, REJECTED_ROWS, UNIT_SOURCES
from dga_platform.workspace import Workspace

_IS_LIVE = IMPORTS.c.undone_at.is_(None)


def options_for(workspace: Workspace, path: Path, given: ReadOptions | None = None) -> ReadOptions:
    """[intake], then each of [intake.files] whose pattern matches the end of the path, then the command line.

    The remembered mappings come along, so the inbox tries a refused file again once its header is settled.
    """
    settings = workspace.settings.intake
    options = ReadOptions(time_zone=workspace.zone.key).overlaid(settings)
    for pattern, particular in settings.files.items():
        if fnmatch(path.absolute().as_posix(), f"*/{pattern.lstrip('/')}"):
            options = options.overlaid(particular)
    options = options.overlaid(given) if given else options
    return Remembered(**options.model_dump(), mappings=_mappings(workspace.warehouse))


def _mappings(reader: Reader) -> dict[str, dict[str, str]]:
    """For each header, the newest mapping given."""
    mappings: dict[str, dict[str, str]] = {}
    newest: dict[str, int] = {}
    for row in reader.rows(sa.select(COLUMN_MAPPINGS).order_by(COLUMN_MAPPINGS.c.import_id.desc(), "header")):
        if newest.setdefault(row.header_key, row.import_id) == row.import_id:
            mappings.setdefault(row.header_key, {})[row.header] = row.field
    return mappings


def _remember(load: Import, table: Table, given: dict[str, str]) -> None:
    for key, layout in {layout.header_key: layout for _, layout in table.sheets}.items():
        headers = {
            mapping_key(name) for cells in layout.evidence for name in (cells.header, f"column {cells.index + 1}")
        }
        if own := {header: field for header, field in given.items() if mapping_key(header) in headers}:
            rows = pd.DataFrame((table.remembered | own).items(), columns=["header", "field"])
            load.transaction.insert(COLUMN_MAPPINGS, rows.assign(import_id=load.id, header_key=key))
            load.summary.notes.append("--column is remembered for files with this header, until this import is undone")


def path_text(path: Path | str) -> str:
    """A path as text that any database takes, whatever bytes are in it."""
    return os.fsencode(path).decode(errors="replace")


def import_file(
    workspace: Workspace,
    kind: str,
    path: Path,
    given: ReadOptions | None = None,
    *,
    folder_unit: str | None = None,
    dry_run: bool = False,
    verify: Callable[[Table], None] | None = None,
) -> Summary:
    """All of the file or, if it cannot be understood, none. `verify` may raise to call it off before the commit.

    A file with no readable row raises UserError too, but its rejected rows are kept.
    """
    Vocabulary(kind_of(kind).schema, {}).check(given.columns if given else {})
    options = options_for(workspace, path, given)
    file_unit = tidy_text(path_text(folder_unit or path.stem))
    summary = Summary(path_text(path.resolve()))
    table = _open(workspace, kind, path, options, file_unit, summary)
    summary.explanation, summary.mapping = explanation(table), mapping_to_paste(table, path_text(path.name))
    checksums = _checksums(kind, path, table, options, file_unit)
    with importing(workspace, kind, summary, dry_run=dry_run) as load:
        earlier = load.transaction.rows(sa.select(IMPORTS).where(IMPORTS.c.checksum.in_(checksums), _IS_LIVE))
        for same in earlier:  # Loading it again would undo any correction made since.
            summary.counts.update(known=same.added + same.known + same.corrected, rejected=same.rejected)
            summary.notes.append(f"the same file as import {same.import_id}")
            load.discard()
        if not earlier:
            kind_of(kind).load(load, table, options, file_unit)
            summary.notes += remarks(table)
            if summary.has_rows:
                order = table.conventions.date_order
                load.describe(checksum=checksums[0], header_checksum=_header_checksum(kind, table), date_order=order)
                _remember(load, table, given.columns if given and not dry_run else {})
            elif not load.has_new_rejections:
                load.discard()
        if verify:
            verify(table)
    if not summary.has_rows:
        raise UserError(_why_no_rows(summary, table, dry_run))
    return summary


def _why_no_rows(summary: Summary, table: Table, dry_run: bool) -> str:
    if rejected := summary.counts["rejected"]:
        kept = "" if dry_run else f" (they are in the table {REJECTED_ROWS.name})"
        return "; ".join([f"none of its {rejected:,} rows can be read{kept}", *summary.rejections[:2]])
    skipped = ", ".join(f"{count:,} {kind}" for kind, count in table.skipped.items() if count)
    return f"it has a header but no rows of data{f', only {skipped}' if skipped else ''}"


def _open(workspace: Workspace, kind: str, path: Path, options: ReadOptions, file_unit: str, summary: Summary) -> Table:
    schema = kind_of(kind).schema
    try:
        return open_table(path, schema, options)
    except UnsettledDates:
        trial = open_table(path, schema, options.model_copy(update={"date_order": "day-first"}))
        order = _earlier_order(workspace.warehouse, kind, trial, options.unit or file_unit)
        if order is None:
            raise
    summary.notes.append("no date settles the order of day and month; taken from earlier files of this source")
    return open_table(path, schema, options.model_copy(update={"date_order": order}))


def _earlier_order(reader: Reader, kind: str, table: Table, file_unit: str) -> DateOrder | None:
    """The order that all earlier files from this source had: those with the same header and some of the same units."""
    same_header = IMPORTS.c.header_checksum == _header_checksum(kind, table)
    query = sa.select(IMPORTS.c.date_order).where(same_header, _IS_LIVE, IMPORTS.c.date_order.is_not(None))
    if (stored := {"readings": READINGS, "events": EVENTS}.get(kind)) is not None:
        first = next(table.frames())
        names = first["unit_id"].dropna() if "unit_id" in first else pd.Series([file_unit])
        unit = UNIT_SOURCES.c.unit_id if kind == "readings" else stored.c.unit_id
        these = [(unit == name) | unit.startswith(f"{name}/", autoescape=True) for name in names.unique()[:20]]
        units = sa.select(unit).where(sa.or_(sa.false(), *these)).correlate(None)
        query = query.where(IMPORTS.c.import_id.in_(sa.select(stored.c.import_id).where(stored.c.unit_id.in_(units))))
    orders = reader.rows(query.distinct())
    return orders[0].date_order if len(orders) == 1 else None


def _header_checksum(kind: str, table: Table) -> str:
    return hashlib.sha256(repr((kind, table.sheets[0][1].header)).encode()).hexdigest()


def _checksums(kind: str, path: Path, table: Table, options: ReadOptions, file_unit: str) -> list[str]:
    """Of the bytes and how they are read. Plain ASCII may also be on record as UTF-8, which reads it alike."""
    unit = options.unit or (file_unit if kind in ("readings", "events") and not table.has("unit_id") else None)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    first, *rest = explanation(table)
    checksums = []
    for said in (first, first.replace("Windows-1252", "utf-8")):
        whole = digest.copy()
        whole.update(repr((kind, [said, *rest], table.conventions, unit, options.source, options.labels)).encode())
        checksums.append(whole.hexdigest())
    return checksums


def undo_import(workspace: Workspace, target: str | None, kind: str | None = None, *, dry_run: bool = False) -> str:
    """Takes back the import with this number, or the newest of the file with this path or name, or the newest."""
    with workspace.warehouse.write() as transaction:
        transaction.lock("imports")
        query = sa.select(IMPORTS).where(_IS_LIVE, IMPORTS.c.kind == kind if kind else sa.true())
        newest = query.order_by(IMPORTS.c.import_id.desc()).limit(1)
        found = next((row for matches in _meanings(target) for row in transaction.rows(newest.where(matches))), None)
        if found is None:
            raise UserError(
                f"there is no import {f'{target!r} ' if target else ''}to take back; `dga import --list` shows them"
            )
        count = kind_of(found.kind).undo(workspace, transaction, found.import_id)
        for table in (REJECTED_ROWS, COLUMN_MAPPINGS):
            transaction.delete(table, table.c.import_id == found.import_id)
        now = pd.Timestamp.now("UTC").floor("s")
        transaction.execute(IMPORTS.update().where(IMPORTS.c.import_id == found.import_id).values(undone_at=now))
        if dry_run:
            transaction.connection.rollback()
    outcome = "would be taken back" if dry_run else "taken back; the next run repairs what they touched"
    return f"import {found.import_id}, {found.file}: {count:,} rows of {found.kind} {outcome}"


def _meanings(target: str | None) -> list[sa.ColumnElement[bool]]:
    file = IMPORTS.c.file
    if target is None:
        return [IMPORTS.c.checksum.is_not(None)]  # a file, and not a poll that came after it
    if target.isdecimal() and len(target) < 10:
        return [IMPORTS.c.import_id == int(target)]
    return [file == path_text(Path(target).resolve()), file.endswith(f"/{path_text(target)}", autoescape=True)]


def recent_imports(workspace: Workspace, count: int = 50) -> pd.DataFrame:
    shown = ("import_id", "imported_at", "kind", "added", "known", "corrected", "rejected", "file")
    query = sa.select(*IMPORTS.c[shown]).where(_IS_LIVE).order_by(IMPORTS.c.import_id.desc()).limit(count)
    return workspace.warehouse.read(query).iloc[::-1]
