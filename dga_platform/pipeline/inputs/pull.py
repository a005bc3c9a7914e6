"""Readings from other databases.

Each pull notes a mark in the cursor column and how many rows lie at or before it. The next pull fetches only the rows
after the mark, unless that number has changed: then a row has come late, and everything is compared again.
It also notes a checksum of the rows after the mark, so that a pull with nothing new writes nothing.
"""

import hashlib
import json
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.grid import Block, Sheet
from dga_platform.intake.readings import READING_FILES, reading_batches
from dga_platform.intake.settings import ReadOptions, SqlSourceSettings
from dga_platform.intake.table import table_of
from dga_platform.intake.vocabulary import Vocabulary
from dga_platform.pipeline.inputs.import_log import Summary, importing
from dga_platform.pipeline.inputs.import_readings import load_readings
from dga_platform.pipeline.inputs.sql_connections import Watch, ask
from dga_platform.warehouse import state
from dga_platform.workspace import Workspace

ROWS_PER_FETCH = 20_000
_MARK_TYPES: dict[str, Any] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
}


def pull_sources(workspace: Workspace) -> dict[str, Summary | str]:
    """For each source what it brought, or why it failed. One that fails holds up no other."""
    outcomes: dict[str, Summary | str] = {}
    for source in workspace.settings.sql_sources:
        try:
            outcomes[source.name] = pull(workspace, source)
        except UserError as error:
            outcomes[source.name] = f"SQL source {source.name} was not read: {error}"
    return outcomes


def pull(workspace: Workspace, source: SqlSourceSettings) -> Summary:
    options = ReadOptions(time_zone=workspace.zone.key).overlaid(workspace.settings.intake).overlaid(source)
    summary = Summary(f"SQL source {source.name}")
    definition = hashlib.sha256(repr((source.name, source.query, source.cursor, options)).encode()).hexdigest()
    key = f"pulled {definition}"
    with workspace.warehouse.exclusive("pull"), tempfile.TemporaryDirectory(prefix="dga-pull-") as folder:
        copy, before = Path(folder) / "rows", state.get(workspace.warehouse, key)
        progress = ask(source, partial(_fetch, source, options, before, copy))
        if progress is None:
            return summary
        table = table_of([Sheet("", partial(_blocks, copy), "a query's result")], READING_FILES, options)
        with importing(workspace, "readings", summary, is_routine=True) as load:
            load_readings(load, reading_batches(table, options.unit, source.name), options.source)
            state.put(load.transaction, key, progress)
    return summary


def _fetch(
    source: SqlSourceSettings,
    options: ReadOptions,
    before: str | None,
    copy: Path,
    connection: sa.Connection,
    watch: Watch,
) -> str | None:
    """Copies the rows that may be new to a file, and returns the progress to remember: None if nothing is new."""
    query = source.query.strip().rstrip(";").replace(":", r"\:")
    rows = sa.text(f"{query}\n").columns().subquery("source_rows")
    everything = sa.select(sa.text("*")).select_from(rows)
    with connection.execute(everything.where(sa.text("1 = 0"))) as empty:
        names = list(empty.keys())
        refuse_dropped_offsets(empty.cursor.description, options)
    cursor: sa.ColumnClause[Any] = sa.column(_cursor_name(source, names, options))

    def count_through(mark: object) -> int:
        return connection.execute(sa.select(sa.func.count()).select_from(rows).where(cursor <= mark)).scalar_one()

    def after(mark: object) -> sa.Select[Any]:
        return everything.where((cursor > mark) | cursor.is_(None))

    def parts(query: sa.Select[Any]) -> Iterator[Sequence[Any]]:
        for part in connection.execute(query, execution_options={"yield_per": ROWS_PER_FETCH}).partitions():
            watch.answered()
            yield part

    # Noted before any row is copied, so that a row which arrives in between is noticed next time.
    mark = _held_back(connection.scalar(sa.select(sa.func.max(cursor)).select_from(rows)), source.lookback_days)
    kind = type(mark).__name__
    if kind in _MARK_TYPES:
        progress = [kind, str(mark), count_through(mark), _checksum(parts(after(mark)))]
    else:
        progress = [None, None, None, _checksum(parts(everything))]
    earlier = json.loads(before or "null")
    if progress == earlier:
        return None
    wanted = everything
    if earlier and earlier[0] and count_through(earlier_mark := _MARK_TYPES[earlier[0]](earlier[1])) == earlier[2]:
        wanted = after(earlier_mark)

    line = 1
    with copy.open("wb") as file:
        pickle.dump(Block.of_rows([names], [0]), file)
        for part in parts(wanted.order_by(cursor)):
            pickle.dump(Block.of_values(part, range(line, line + len(part))), file)
            line += len(part)
    return json.dumps(progress) if line > 1 else None


def _blocks(copy: Path) -> Iterator[Block]:
    """From this process's own temporary file."""
    with copy.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def _checksum(parts: Iterator[Sequence[Any]]) -> int:
    """The same in any order of the rows."""
    texts = (repr([bytes(cell) if isinstance(cell, memoryview) else cell for cell in row]) for p in parts for row in p)
    return sum(int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) for text in texts)


def refuse_dropped_offsets(description: Sequence[Sequence[Any]], options: ReadOptions) -> None:
    """Oracle's drivers return a TIMESTAMP WITH TIME ZONE as its local time alone, which would be read in our zone."""
    vocabulary = Vocabulary(READING_FILES, options.columns)
    for name, kind, *_ in description:
        column = vocabulary.find(-1, name)
        if column and column.field.kind == "time" and getattr(kind, "name", "") == "DB_TYPE_TIMESTAMP_TZ":
            raise UserError(
                f"Oracle's driver drops the time zone of {name}; select SYS_EXTRACT_UTC({name}) AS sampled_at_utc"
            )


def _cursor_name(source: SqlSourceSettings, names: list[str], options: ReadOptions) -> str:
    if source.cursor:
        candidates = [name for name in names if name.lower() == source.cursor.lower()]
    else:
        vocabulary = Vocabulary(READING_FILES, options.columns)
        found = [column for index, name in enumerate(names) if (column := vocabulary.find(index, name))]
        candidates = [each.header for each in sorted(found, key=lambda each: each.rank) if each.field.kind == "time"]
    if not candidates:
        raise UserError(f"its query returns no column {source.cursor or 'sampled_at'}, only {', '.join(names)}")
    return candidates[0]


def _held_back(newest: object, days: float) -> object:
    """A time is set back, so that recent rows, where late ones and corrections are usual, are always compared."""
    if isinstance(newest, date):
        return newest - timedelta(days=days)
    try:
        return (
            (date.fromisoformat(newest[:10]) - timedelta(days=days)).isoformat() if isinstance(newest, str) else newest
        )
    except (ValueError, OverflowError):
        return newest
