"""The log of what new input touched. Stages compare it with what they have seen."""

from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.operations import CHANGES


def record_changes(transaction: Transaction, kind: str, touched: pd.DataFrame) -> None:
    """Log `touched` (`first_day` and, for readings and events, `unit_id`) in the transaction that changes the input.

    An empty `first_day` marks undated input: it retrains the models that read it, but redoes no published day.
    """
    transaction.lock("changes")  # so that ids rise in the order of commit
    transaction.insert(CHANGES, touched.assign(kind=kind))


def newest_change(reader: Reader) -> int:
    return reader.scalar(sa.select(sa.func.max(CHANGES.c.change_id))) or 0


def changes_since(reader: Reader, change_id: int, kinds: Collection[str]) -> pd.DataFrame:
    """The first day touched per unit."""
    return reader.read(
        sa.select(CHANGES.c.unit_id, sa.func.min(CHANGES.c.first_day).label("first_day"))
        .where(CHANGES.c.change_id > change_id, CHANGES.c.kind.in_(kinds))
        .group_by(CHANGES.c.unit_id)
    )


def touched_through(reader: Reader, day: pd.Timestamp, after: int, up_to: int, kinds: Collection[str]) -> bool:
    """Whether a change in (`after`, `up_to`] alters what was known by `day`."""
    change = CHANGES.c
    query = sa.select(change.change_id).where(
        change.change_id.between(after + 1, up_to),
        change.kind.in_(kinds),
        sa.or_(change.first_day.is_(None), change.first_day <= day.date()),
    )
    return reader.scalar(query.limit(1)) is not None
