"""Every declared table and view."""

import functools
import graphlib
import importlib
import pkgutil
import re
from importlib.resources import files
from pathlib import Path

import sqlalchemy as sa

from dga_platform.warehouse import tables
from dga_platform.warehouse.schema import TABLES, VIEWS

for _module in pkgutil.iter_modules(tables.__path__):
    importlib.import_module(f"{tables.__name__}.{_module.name}")

METADATA = TABLES
SQL_FOLDER = Path(str(files("dga_platform.sql")))


def definition(view: sa.Table) -> str:
    return (SQL_FOLDER / "views" / f"{view.name}.sql").read_text("utf-8")


@functools.cache
def sources(dataset: sa.Table) -> list[sa.Table]:
    """The tables and views that a view reads. A table has none."""
    everything = TABLES.tables | VIEWS.tables
    named = re.findall(r"(?:FROM|JOIN)\s+(\w+)", definition(dataset)) if dataset.metadata is VIEWS else []
    return [everything[name] for name in dict.fromkeys(named) if name in everything]


def views() -> list[sa.Table]:
    """The views, each after those that it reads."""
    reads = {
        name: [each.name for each in sources(view) if each.metadata is VIEWS]
        for name, view in sorted(VIEWS.tables.items())
    }
    return [VIEWS.tables[name] for name in graphlib.TopologicalSorter(reads).static_order()]


def published() -> list[sa.Table]:
    """What SQL consumers may read, by name."""
    everything = TABLES.tables | VIEWS.tables
    return [everything[name] for name in sorted(everything) if everything[name].info["published"]]
