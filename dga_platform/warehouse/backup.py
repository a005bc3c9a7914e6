"""Backup and restore, by each database's own means. Neither ever overwrites anything."""

import itertools
import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from psycopg2.extensions import make_dsn

from dga_platform.errors import UserError
from dga_platform.warehouse.database import PRIVATE_FILE, Warehouse, shown

HEADER_LINES, NEWER_SETTING = 30, b"SET transaction_timeout "


def back_up(warehouse: Warehouse, file: Path) -> None:
    if file.exists():
        raise UserError(f"{file} exists already; name a new file")
    with _whole_or_absent(file) as partial:
        if warehouse.is_postgresql:
            _run_client("pg_dump", warehouse.url, "--format=custom", f"--file={partial}")
        else:
            _copy_sqlite(Path(str(warehouse.url.database)), partial)


def require_empty(url: sa.URL) -> None:
    with closing(Warehouse(url)) as target:
        if sa.inspect(target.engine).get_table_names():
            raise UserError(f"{shown(url)} already has tables; name a new workspace or an empty database")


def restore_from(file: Path, url: sa.URL) -> None:
    require_empty(url)
    if url.get_backend_name() == "postgresql":
        _restore_postgresql(file, url)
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
        (Path(folder) / file.name).chmod(PRIVATE_FILE)
        (Path(folder) / file.name).replace(file)


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as origin, closing(sqlite3.connect(target)) as copy:
        origin.execute("SELECT version_num FROM alembic_version")  # fails unless it is a warehouse
        origin.backup(copy)


def _restore_postgresql(file: Path, url: sa.URL) -> None:
    """By way of a script, since clients from version 17 on begin with a setting that older servers refuse."""
    with tempfile.TemporaryDirectory() as folder:
        whole, kept = Path(folder, "whole.sql"), Path(folder, "kept.sql")
        _run_client("pg_restore", None, "--no-owner", "--no-privileges", f"--file={whole}", str(file.resolve()))
        with whole.open("rb") as script, kept.open("wb") as copy:
            copy.writelines(
                line for line in itertools.islice(script, HEADER_LINES) if not line.startswith(NEWER_SETTING)
            )
            shutil.copyfileobj(script, copy)
        _run_client("psql", url, "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={kept}")


def _run_client(program: str, url: sa.URL | None, *arguments: str) -> None:
    parts = {**url.translate_connect_args(username="user", database="dbname"), **url.query} if url else {}
    # The password goes in the environment, where other users' process listings don't show it.
    environment = os.environ | ({"PGPASSWORD": parts.pop("password")} if "password" in parts else {})
    server = [f"--dbname={make_dsn(**parts)}", "--no-password"] if url else []
    try:
        subprocess.run([program, *server, *arguments], env=environment, check=True, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise UserError(f"{program} is not on the PATH; install PostgreSQL's client programs") from error
    except subprocess.CalledProcessError as error:
        raise UserError(error.stderr) from error
