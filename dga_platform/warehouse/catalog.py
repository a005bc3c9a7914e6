"""Every declared table and view."""

import graphlib
import importlib
import pkgutil

import sqlalchemy as sa

from dga_platform.warehouse import tables
from dga_platform.warehouse.schema import TABLES, VIEWS

for _module in pkgutil.iter_modules(tables.__path__):
    importlib.import_module(f"{tables.__name__}.{_module.name}")

METADATA = TABLES


def views() -> list[sa.Table]:
    """The views, each after those that it reads."""
    reads = {name: VIEWS.tables.keys() & view.info["after"] for name, view in sorted(VIEWS.tables.items())}
    return [VIEWS.tables[name] for name in graphlib.TopologicalSorter(reads).static_order()]


def published() -> list[sa.Table]:
    """What SQL consumers may read, by name."""
    everything = TABLES.tables | VIEWS.tables
    return [everything[name] for name in sorted(everything) if everything[name].info["published"]]
