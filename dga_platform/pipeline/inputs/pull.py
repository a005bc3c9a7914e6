"""Readings from other databases.

Each pull notes a mark in the cursor column and how many rows lie at or before it. The next pull fetches only the rows
after the mark, unless that number has changed: then a row has come late, and everything is compared again.
"""

import hashlib
import json
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.readings import READING_FILES, reading_batches
from dga_platform.intake.settings import ReadOptions, SqlSourceSettings
from dga_platform.intake.table import open_table
from dga_platform.intake.vocabulary import Vocabulary
from dga_platform.intake.workbooks import cell_text
from dga_platform.pipeline.inputs.import_log import Summary, importing
from dga_platform.pipeline.inputs.import_readings import load_readings
from dga_platform.warehouse import state
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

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
        copy = Path(folder) / "rows.parquet"
        with _connected(source) as connection:
            progress = _fetch(connection, source, options, state.get(workspace.warehouse, key), copy)
        table = open_table(copy, READING_FILES, options)
        with importing(workspace, "readings", summary, is_routine=True) as load:
            load_readings(load, reading_batches(table, options.unit, source.name), options.source)
            state.put(load.transaction, key, progress)
    return summary


@contextmanager
def _connected(source: SqlSourceSettings) -> Iterator[sa.Connection]:
    """A connection that never commits, and whose errors never show the password."""
    url = _url(source)
    is_postgresql = url.get_backend_name() == "postgresql"
    limits = {"connect_timeout": 10, "options": "-c default_transaction_read_only=on -c statement_timeout=600s"}
    try:
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=limits if is_postgresql else {})
        with engine.connect() as connection:
            yield connection
    except UserError:
        raise
    except Exception as error:  # Drivers raise what they like, and some repeat the connection string.
        said = " ".join(str(getattr(error, "orig", error)).split())
        hidden = [url.password, *(value for values in url.normalized_query.values() for value in values)]
        for secret in sorted(filter(None, hidden), key=len, reverse=True):
            said = said.replace(secret, "***")
        raise UserError(said[:500]) from None


def _url(source: SqlSourceSettings) -> sa.URL:
    try:
        url = sa.make_url(source.url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise UserError("its url must look like dialect+driver://user@host/database") from None
    if "@" in (url.host or ""):
        raise UserError("write an @ in its password as %40, or give the password through password_env")
    if source.password_env:
        if source.password_env not in os.environ:
            raise UserError(f"the environment variable {source.password_env} is not set")
        url = url.set(password=os.environ[source.password_env])
    if url.get_backend_name() == "sqlite" and not url.query and not Path(url.database or "").is_file():
        raise UserError(f"there is no file {url.database}")
    return url.set(drivername="postgresql+psycopg2") if url.drivername in ("postgresql", "postgres") else url


def _fetch(
    connection: sa.Connection, source: SqlSourceSettings, options: ReadOptions, before: str | None, copy: Path
) -> str:
    """Copies the rows that may be new to a Parquet file, and returns the progress to remember."""
    query = source.query.strip().rstrip(";").replace(":", r"\:")
    rows = sa.text(f"{query}\n").columns().subquery("source_rows")
    everything = sa.select(sa.text("*")).select_from(rows)
    names = list(connection.execute(everything.where(sa.text("1 = 0"))).keys())
    cursor: sa.ColumnClause[Any] = sa.column(_cursor_name(source, names, options))

    def count_through(mark: object) -> int:
        return connection.execute(sa.select(sa.func.count()).select_from(rows).where(cursor <= mark)).scalar_one()

    # Counted before any row is fetched, so that a row which arrives in between is noticed next time.
    mark = _held_back(connection.scalar(sa.select(sa.func.max(cursor)).select_from(rows)), source.lookback_days)
    kind = type(mark).__name__
    progress = [kind, str(mark), count_through(mark)] if kind in _MARK_TYPES else None
    if earlier := json.loads(before or "null"):
        earlier_mark = _MARK_TYPES[earlier[0]](earlier[1])
        if count_through(earlier_mark) == earlier[2]:
            everything = everything.where((cursor > earlier_mark) | cursor.is_(None))

    schema = pa.schema([(name, pa.string()) for name in names])
    result = connection.execute(everything.order_by(cursor), execution_options={"yield_per": ROWS_PER_FETCH})
    with pq.ParquetWriter(copy, schema) as writer:
        for fetched in result.partitions():
            writer.write_table(
                pa.table([list(map(cell_text, cells)) for cells in zip(*fetched, strict=True)], schema=schema)
            )
    return json.dumps(progress)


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
