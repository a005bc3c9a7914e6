"""Single facts about the warehouse, by name."""

import sqlalchemy as sa

from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.operations import WAREHOUSE_STATE


def get(reader: Reader, name: str) -> str | None:
    return reader.scalar(sa.select(WAREHOUSE_STATE.c.value).where(WAREHOUSE_STATE.c.name == name))


def put(transaction: Transaction, name: str, value: str) -> None:
    transaction.lock(f"state {name}")
    transaction.delete(WAREHOUSE_STATE, WAREHOUSE_STATE.c.name == name)
    transaction.execute(WAREHOUSE_STATE.insert().values(name=name, value=value))
