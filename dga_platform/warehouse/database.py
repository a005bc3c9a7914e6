"""The warehouse: SQLite in the workspace, or PostgreSQL."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa
from filelock import FileLock, Timeout

from dga_platform.errors import UserError
from dga_platform.warehouse.bulk import Query, insert_frame, read_frame

# SQLite has one writer at a time, and a first run can be that writer for minutes.
SQLITE_WAIT_SECONDS = 3600
PRIVATE_FILE = 0o600


class Transaction:
    """Reads and writes that commit together or not at all."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection

    def read(self, query: Query) -> pd.DataFrame:
        return read_frame(self.connection, query)

    def rows(self, query: Query) -> Sequence[Any]:
        return self.connection.execute(query).all()

    def scalar(self, query: Query) -> Any:
        return self.connection.scalar(query)

    def execute(self, statement: sa.Executable) -> sa.CursorResult[Any]:
        return self.connection.execute(statement)

    def insert(self, table: sa.Table, frame: pd.DataFrame) -> None:
        insert_frame(self.connection, table, frame)

    def insert_all(self, table: sa.Table, frames: Iterable[pd.DataFrame]) -> int:
        """Returns the count of rows."""
        count = 0
        for frame in frames:
            self.insert(table, frame)
            count += len(frame)
        return count

    def delete(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        return self.execute(table.delete().where(*conditions)).rowcount

    def lock(self, name: str) -> None:
        """Exclude other holders of `name` until the commit. A SQLite write already excludes every other."""
        if self.connection.dialect.name == "postgresql":
            self.execute(sa.select(sa.func.pg_advisory_xact_lock(_lock_key(name))))


class Warehouse:
    def __init__(self, url: sa.URL) -> None:
        self.url = url
        self.is_postgresql = url.get_backend_name() == "postgresql"
        self.engine = _postgresql_engine(url) if self.is_postgresql else _sqlite_engine(url)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """One write transaction. Never open a second inside it: on SQLite that would wait for the first."""
        with self.engine.execution_options(writes=True).begin() as connection:
            yield Transaction(connection)

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """Reads that all see the same committed state."""
        options = {"isolation_level": "REPEATABLE READ"} if self.is_postgresql else {}
        with self.engine.execution_options(**options).begin() as connection:
            yield Transaction(connection)

    def read(self, query: Query) -> pd.DataFrame:
        with self.snapshot() as reader:
            return reader.read(query)

    def rows(self, query: Query) -> Sequence[Any]:
        with self.snapshot() as reader:
            return reader.rows(query)

    def scalar(self, query: Query) -> Any:
        with self.snapshot() as reader:
            return reader.scalar(query)

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """Wait for a lock shared by every user of this warehouse. It dies with its process."""
        if self.is_postgresql:
            # A transaction's lock, since a pooler may hand a session's to its next client.
            with self.engine.execution_options(isolation_level="READ COMMITTED").connect() as connection:
                connection.detach()  # closed afterwards rather than pooled, which releases the lock
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                Transaction(connection).lock(name)
                yield
        else:
            with FileLock(self._lock_file(name)):
                yield

    def is_held(self, name: str) -> bool:
        """Whether some process is inside `exclusive(name)`."""
        if self.is_postgresql:
            return not self.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_lock_key(name))))
        try:
            with FileLock(self._lock_file(name), blocking=False):
                return False
        except Timeout:
            return True

    def compact(self) -> None:
        """Give a SQLite file's free pages back. PostgreSQL reuses its own."""
        if not self.is_postgresql:
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("VACUUM")
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _lock_file(self, name: str) -> str:
        return f"{self.url.database}.{name}.lock"

    def close(self) -> None:
        self.engine.dispose()


Reader = Warehouse | Transaction


def warehouse_url(home: Path, configured: str | None) -> sa.URL:
    if not configured:
        return sa.URL.create("sqlite", database=str(home / "warehouse.db"))
    try:
        url = sa.make_url(configured)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(
            "a PostgreSQL URL, as in DGA_DATABASE_URL, must look like postgresql://user:password@host/database"
        )
    # SQLAlchemy's default driver is psycopg 3, but dagster-postgres installs psycopg2.
    return url.set(drivername="postgresql+psycopg2")


def shown(url: sa.URL) -> str:
    """Without its password, wherever that is given."""
    return url.difference_update_query(["password", "sslpassword"]).render_as_string()


def _lock_key(name: str) -> int:
    return zlib.crc32(f"dga {name}".encode())


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    settings = {"client_encoding": "utf8", "connect_timeout": 10}
    connect_args = {name: value for name, value in settings.items() if name not in url.query}
    engine = sa.create_engine(url, pool_pre_ping=True, hide_parameters=True, connect_args=connect_args)

    # Not as start-up options, which would replace the URL's own, and which PgBouncer refuses.
    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        with connection, connection.cursor() as cursor:
            cursor.execute("SET timezone = 'UTC'; SET datestyle = 'ISO'; SET jit = off")

    return engine


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # Only a new one: closing a file that SQLite has open would drop its locks.
    with suppress(FileExistsError):
        Path(str(url.database)).touch(PRIVATE_FILE, exist_ok=False)
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": SQLITE_WAIT_SECONDS})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # transactions begin below, so that DDL is inside them too
        connection.execute("PRAGMA cache_size = -65536")
        connection.execute("PRAGMA journal_size_limit = 67108864")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine
