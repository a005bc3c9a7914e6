"""How tables and views are declared. Migrations, checks, asset metadata and the dictionary derive from these."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from dga_platform.gases import GAS_NAMES, GASES, MAX_PPM

TABLES = sa.MetaData()
VIEWS = sa.MetaData()

TEXT, INTEGER, FLAG, DAY = sa.Text(), sa.Integer(), sa.Boolean(), sa.Date()
NUMBER: sa.Double[float] = sa.Double()
BYTES, JSON = sa.LargeBinary(), sa.JSON()
INSTANT = sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(truncate_microseconds=True), "sqlite")
# SQLite numbers rows by itself only in a key of exactly the type INTEGER.
BIG_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

Column = sa.Column[Any]


def column(
    name: str,
    kind: sa.types.TypeEngine[Any],
    description: str,
    *,
    unit: str | None = None,
    key: bool = False,
    serial: bool = False,
    optional: bool = False,
    low: float | None = None,
    high: float | None = None,
    allowed: Collection[object] | None = None,
) -> Column:
    """A column. `serial` makes it a key that the database numbers; `low`, `high` and `allowed` become checks."""
    return sa.Column(
        name,
        kind,
        primary_key=key or serial,
        autoincrement=serial,
        nullable=optional,
        comment=f"{description} [{unit}]" if unit else description,
        info={"low": low, "high": high, "allowed": allowed},
    )


def ppm(name: str, description: str, *, optional: bool = False) -> Column:
    return column(name, NUMBER, description, unit="ppm", optional=optional, low=0, high=MAX_PPM)


def gas_columns(description: str, gases: Iterable[str] = GASES, prefix: str = "") -> list[Column]:
    """One optional column per gas; `{gas}` in the description stands for its name."""
    return [ppm(f"{prefix}{gas}_ppm", description.format(gas=GAS_NAMES[gas]), optional=True) for gas in gases]


def unit_id(*, key: bool = True) -> Column:
    return column("unit_id", TEXT, "The oil compartment", key=key)


def table(
    name: str, description: str, *columns: Column, published: bool = False, indexes: Sequence[Sequence[str]] = ()
) -> sa.Table:
    """A table. `published` opens it to SQL consumers. Rows are clustered by their key on SQLite."""
    keyed = any(each.primary_key for each in columns)
    numbered = any(each.autoincrement is True for each in columns)
    return sa.Table(
        name,
        TABLES,
        *columns,
        *(sa.Index(f"{name}_by_{'_'.join(names)}", *names) for names in indexes),
        comment=description,
        info={"published": published},
        sqlite_with_rowid=numbered or not keyed,
        sqlite_autoincrement=numbered,
    )


def view(name: str, description: str, *columns: Column) -> sa.Table:
    """A published view, defined in sql/views/<name>.sql."""
    return sa.Table(name, VIEWS, *columns, comment=description, info={"published": True})


def like(source: sa.Table, *names: str) -> list[Column]:
    """Copies of a table's columns (all, if none is named), for a view or table that repeats them."""
    return [source.c[name]._copy() for name in names or source.c.keys()]
