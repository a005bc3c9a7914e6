"""Backup and restore, by each database's own means. Neither ever overwrites anything."""

import os
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.warehouse.database import Warehouse


def back_up(warehouse: Warehouse, file: Path) -> None:
    if file.exists():
        raise UserError(f"{file} exists already; name a new file")
    with _whole_or_absent(file) as partial:
        if warehouse.is_postgresql:
            _run_client("pg_dump", warehouse.url, "--format=custom", f"--file={partial}")
        else:
            _copy_sqlite(Path(str(warehouse.url.database)), partial)


def restore_from(file: Path, url: sa.URL) -> None:
    with closing(Warehouse(url)) as target:
        if sa.inspect(target.engine).get_table_names():
            raise UserError(
                f"{url.render_as_string()} already has tables; restore into a new workspace or an empty database"
            )
    if target.is_postgresql:
        _run_client("pg_restore", url, "--no-owner", "--no-privileges", "--single-transaction", str(file.resolve()))
        return
    with _whole_or_absent(Path(str(url.database))) as partial:
        try:
            _copy_sqlite(file, partial)
        except sqlite3.DatabaseError as error:
            raise UserError(f"{file} is not a whole backup of a SQLite warehouse: {error}") from error


@contextmanager
def _whole_or_absent(file: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        yield Path(folder) / file.name
        (Path(folder) / file.name).replace(file)


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as origin, closing(sqlite3.connect(target)) as copy:
        origin.execute("SELECT version_num FROM alembic_version")  # fails unless it is a warehouse
        origin.backup(copy)


def _run_client(program: str, url: sa.URL, *arguments: str) -> None:
    # The password goes in the environment, where other users' process listings don't show it.
    address = sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, url.query)
    environment = os.environ | ({"PGPASSWORD": url.password} if url.password else {})
    try:
        command = [program, f"--dbname={address.render_as_string()}", "--no-password", *arguments]
        subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise UserError(f"{program} is not on the PATH; install PostgreSQL's client programs") from error
    except subprocess.CalledProcessError as error:
        raise UserError(error.stderr) from error
