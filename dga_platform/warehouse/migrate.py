"""Brings a warehouse to this release: migrations, then views, their comments and the reader's grants."""

import hashlib
import re
from contextlib import closing
from typing import TYPE_CHECKING

import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.warehouse import catalog, state, user_views
from dga_platform.warehouse.catalog import SQL_FOLDER
from dga_platform.warehouse.database import Transaction, Warehouse
from dga_platform.warehouse.tables.operations import WAREHOUSE_STATE

if TYPE_CHECKING:
    from alembic.config import Config

READER_ROLE = "dga_reader"
# Views write HOURS_BEFORE(instant, 36) and DAYS_AFTER(day, days), which have no common spelling.
_SPELLINGS = {
    r"HOURS_BEFORE\(([\w.]+), (\d+)\)": {
        "sqlite": r"DATETIME(\1, '-\2 hours')",
        "postgresql": r"(\1 - INTERVAL '\2 hours')",
    },
    r"DAYS_AFTER\(([\w.]+), ([\w.]+)\)": {"sqlite": r"DATE(\1, \2 || ' days')", "postgresql": r"(\1 + \2)"},
}


def ensure_current(warehouse: Warehouse) -> None:
    """Upgrade in one transaction. On a current warehouse this costs two small queries."""
    wanted = _fingerprint()
    if _installed_fingerprint(warehouse) == wanted:
        return
    with warehouse.exclusive("upgrade"):
        if _installed_fingerprint(warehouse) == wanted:
            return
        if not warehouse.is_postgresql:
            # With a write-ahead log, readers and the writer don't wait for each other.
            with closing(warehouse.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA journal_mode = WAL")
        with warehouse.write() as transaction:
            upgrade(transaction)


def upgrade(transaction: Transaction) -> None:
    with user_views.set_aside(transaction.connection, [view.name for view in catalog.views()]):
        _drop_views(transaction)
        _migrate(transaction)
        _create_views(transaction)
    if transaction.connection.dialect.name == "postgresql":
        _comment_on_views(transaction)
        if transaction.scalar(sa.select(sa.func.to_regrole(READER_ROLE))):
            _grant_to_reader(transaction)
    state.put(transaction, "schema", _fingerprint())


def alembic_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SQL_FOLDER / "migrations").replace("%", "%%"))
    return config


def create_reader(warehouse: Warehouse) -> None:
    if not warehouse.is_postgresql:
        raise UserError("SQLite has no roles; set DGA_DATABASE_URL to use PostgreSQL")
    with warehouse.write() as transaction:
        script = (SQL_FOLDER / "reader_role.sql").read_text("utf-8")
        transaction.connection.exec_driver_sql(script, execution_options={"no_parameters": True})
        _grant_to_reader(transaction)


def _grant_to_reader(transaction: Transaction) -> None:
    names = ", ".join(declared.name for declared in catalog.published())
    transaction.connection.exec_driver_sql(f"GRANT SELECT ON {names} TO {READER_ROLE}")


def _fingerprint() -> str:
    definitions = sorted([*SQL_FOLDER.glob("migrations/versions/*.py"), *SQL_FOLDER.glob("views/*.sql")])
    return hashlib.sha256("".join(path.read_text("utf-8") for path in definitions).encode()).hexdigest()


def _installed_fingerprint(warehouse: Warehouse) -> str | None:
    with warehouse.snapshot() as reader:
        return state.get(reader, "schema") if sa.inspect(reader.connection).has_table(WAREHOUSE_STATE.name) else None


def _migrate(transaction: Transaction) -> None:
    from alembic import command, util

    try:
        command.upgrade(alembic_config(transaction.connection), "head")
    except util.CommandError as error:
        raise UserError(f"this warehouse was written by a newer release of dga-platform ({error})") from error


def _drop_views(transaction: Transaction) -> None:
    existing = sa.inspect(transaction.connection).get_view_names()
    for view in reversed(catalog.views()):
        if view.name in existing:
            transaction.connection.exec_driver_sql(f"DROP VIEW {view.name}")


def _create_views(transaction: Transaction) -> None:
    connection = transaction.connection
    for view in catalog.views():
        query = catalog.definition(view)
        for written, spellings in _SPELLINGS.items():
            query = re.sub(written, spellings[connection.dialect.name], query)
        connection.exec_driver_sql(f"CREATE VIEW {view.name} AS\n{query}", execution_options={"no_parameters": True})


def _comment_on_views(transaction: Transaction) -> None:
    for view in catalog.views():
        transaction.connection.exec_driver_sql(f"COMMENT ON VIEW {view.name} IS %s", (view.comment,))
        for column in view.c:
            transaction.execute(sa.schema.SetColumnComment(column))
