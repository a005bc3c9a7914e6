"""The log of what new input touched, and of what that altered in turn. Stages compare it with what they have seen."""

from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.intake import UNIT_SOURCES
from dga_platform.warehouse.tables.operations import CHANGES
from dga_platform.warehouse.tables.series import CLEANED_DAYS

# Stages log these, and a model's name when they replace it. They say which units to redo on a day that input touched.
SCREENING, VERDICTS = "screening", "verdicts"


def record_changes(transaction: Transaction, kind: str, touched: pd.DataFrame) -> None:
    """Log `touched` (`first_day` and, if not all are touched, `unit_id`) in the transaction that makes the change.

    An empty `first_day` marks undated input: it retrains the models that read it, but redoes no day.
    """
    transaction.lock("changes")  # so that ids rise in the order of commit
    transaction.insert(CHANGES, touched.assign(kind=kind))


def newest_change(reader: Reader) -> int:
    return reader.scalar(sa.select(sa.func.max(CHANGES.c.change_id))) or 0


def changes_since(
    reader: Reader, change_id: int, kinds: Collection[str], *among: sa.ColumnElement[bool]
) -> pd.DataFrame:
    """The first day touched per unit."""
    return reader.read(
        sa.select(CHANGES.c.unit_id, sa.func.min(CHANGES.c.first_day).label("first_day"))
        .where(CHANGES.c.change_id > change_id, CHANGES.c.kind.in_(kinds), *among)
        .group_by(CHANGES.c.unit_id)
    )


def of_monitors_since(day: pd.Timestamp) -> sa.ColumnElement[bool]:
    """Leaves out lab samples, older readings, and what concerns a unit that has no monitor."""
    change = CHANGES.c
    monitored = sa.select(UNIT_SOURCES.c.unit_id).where(UNIT_SOURCES.c.source == "monitor")
    # A renamed unit's monitor is known under its new name only once cleaned.
    was_cleaned = sa.exists().where(CLEANED_DAYS.c.unit_id == change.unit_id, CLEANED_DAYS.c.source == "monitor")
    return sa.or_(
        # Readings are logged year by year.
        (change.source == "monitor") & (change.first_day >= day.replace(month=1, day=1).date()),
        change.source.is_(None) & (change.unit_id.is_(None) | change.unit_id.in_(monitored) | was_cleaned),
    )


def touched_through(
    reader: Reader, day: pd.Timestamp, after: int, up_to: int, kinds: Collection[str], *among: sa.ColumnElement[bool]
) -> bool:
    """Whether a change in (`after`, `up_to`] alters what was known by `day`."""
    change = CHANGES.c
    query = sa.select(change.change_id).where(
        change.change_id.between(after + 1, up_to),
        change.kind.in_(kinds),
        sa.or_(change.first_day.is_(None), change.first_day <= day.date()),
        *among,
    )
    return reader.scalar(query.limit(1)) is not None


def forget_repeats(transaction: Transaction, seen_by_all: int) -> int:
    """A monitor that is polled logs the same day many times, and the last says it all."""
    change, old = CHANGES.c, CHANGES.c.change_id <= seen_by_all
    last = (
        sa.select(sa.func.max(change.change_id)).where(old).group_by(*change["kind", "unit_id", "source", "first_day"])
    )
    earlier = sa.select(change.change_id).where(old).except_(last)
    return transaction.delete(CHANGES, change.change_id.in_(earlier))
