"""Frames in and out of SQL, by each database's fast path: COPY on PostgreSQL, the bare cursor on SQLite."""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sa

# So few rows stay in the processor's cache on their way from Python's objects to Arrow.
ROWS_PER_FETCH = 1_000
ROWS_PER_WRITE = 100_000
Query = sa.Select | sa.CompoundSelect

_ARROW_TYPES = (
    (sa.Boolean, pa.bool_()),
    (sa.Integer, pa.int64()),
    (sa.Float, pa.float64()),
    (sa.Numeric, pa.float64()),
    (sa.DateTime, pa.timestamp("s")),
    (sa.Date, pa.date32()),
    (sa.String, pa.string()),
    (sa.JSON, pa.string()),
)


def _arrow_type(column: sa.ColumnElement[Any]) -> pa.DataType:
    for sql_type, arrow_type in _ARROW_TYPES:
        if isinstance(column.type, sql_type):
            return arrow_type
    raise TypeError(f"{column} cannot go in a frame: give the expression a type, or read it with rows()")


def read_frame(connection: sa.Connection, query: Query) -> pd.DataFrame:
    """Days and instants come back as naive datetime64[us], instants in UTC; JSON comes back as text."""
    types = _types(query)
    if connection.dialect.name == "postgresql":
        return _frame(_copy_out(connection, query, types), types)
    return _frame(pa.concat_tables(_fetch(connection, query, types)), types)


def read_in_parts(connection: sa.Connection, query: Query) -> Iterator[pd.DataFrame]:
    """From SQLite, for what may not fit in memory."""
    types = _types(query)
    parts = _fetch(connection, query, types)
    while some := list(itertools.islice(parts, ROWS_PER_WRITE // ROWS_PER_FETCH)):
        yield _frame(pa.concat_tables(some), types)


def _types(query: Query) -> dict[str, pa.DataType]:
    return {name: _arrow_type(column) for name, column in query.selected_columns.items()}


def _frame(found: pa.Table, types: dict[str, pa.DataType]) -> pd.DataFrame:
    moments = {name: pa.timestamp("us") for name, kind in types.items() if pa.types.is_temporal(kind)}
    return found.cast(pa.schema(types | moments)).to_pandas(use_threads=False)


def _fetch(connection: sa.Connection, query: Query, types: dict[str, pa.DataType]) -> Iterator[pa.Table]:
    stored = pa.struct({name: _stored_as(kind) for name, kind in types.items()})
    with connection.execute(query) as result:
        cursor: Any = result.cursor
        # The first part may be empty, and then still gives the columns.
        for rows in itertools.chain(
            [cursor.fetchmany(ROWS_PER_FETCH)], iter(lambda: cursor.fetchmany(ROWS_PER_FETCH), [])
        ):
            yield pa.Table.from_struct_array(pa.array(rows, stored))


def _stored_as(kind: pa.DataType) -> pa.DataType:
    """What SQLite hands back for a type."""
    return pa.string() if pa.types.is_temporal(kind) else pa.int64() if pa.types.is_boolean(kind) else kind


def _copy_out(connection: sa.Connection, query: Query, types: dict[str, pa.DataType]) -> pa.Table:
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    zoned = {name: pa.timestamp("us", "UTC") for name, kind in types.items() if pa.types.is_timestamp(kind)}
    text = io.BytesIO()
    cursor: Any = connection.connection.cursor()
    cursor.copy_expert(
        b"COPY (%s) TO STDOUT (FORMAT csv, HEADER)" % cursor.mogrify(str(compiled), compiled.params), text
    )
    return pyarrow.csv.read_csv(
        pa.py_buffer(text.getbuffer()),
        pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=1),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types | zoned,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )


def insert_frame(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> None:
    """Insert the frame's declared columns; others are ignored, and declared ones that it lacks stay NULL."""
    types = {column.name: _arrow_type(column) for column in table.c if column.name in frame}
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(table.name)} ({', '.join(map(quote, types))})"
    for start in range(0, len(frame), ROWS_PER_WRITE):
        part = frame.iloc[start : start + ROWS_PER_WRITE]
        rows = pa.table({name: _to_arrow(part[name], kind) for name, kind in types.items()})
        if connection.dialect.name == "postgresql":
            text = io.BytesIO()
            pyarrow.csv.write_csv(rows, text)
            text.seek(0)
            cursor: Any = connection.connection.cursor()
            cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv, HEADER)", text, size=1 << 20)
        else:
            values = zip(*map(_to_sqlite, rows.columns), strict=True)
            connection.connection.cursor().executemany(
                f"INSERT INTO {target} VALUES ({', '.join('?' * len(types))})",
                values,  # type: ignore[arg-type]
            )


def _to_arrow(values: pd.Series, kind: pa.DataType) -> pa.Array:
    if values.isna().all():
        return pa.nulls(len(values), kind)
    return pc.cast(pa.array(values, from_pandas=True), options=pc.CastOptions(kind, allow_time_truncate=True))


def _to_sqlite(values: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_temporal(values.type):
        values = values.cast(pa.string())
    if pa.types.is_integer(values.type) and values.null_count:
        return values.to_pylist()
    # A missing float becomes NaN here, which SQLite stores as NULL.
    return values.to_numpy().tolist()
