"""Which days each stage has finished, which of them later input has made stale, and for which units."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from dga_platform.warehouse.changes import changes_since
from dga_platform.warehouse.database import Reader, Warehouse
from dga_platform.warehouse.tables.operations import CHANGES, STAGE_DAYS

INPUT_KINDS = {"transformers": ("readings", "events", "units", "cases"), "meters": ("meters",)}
GRAPHS = tuple(INPUT_KINDS)
# The prompt path has a row in `stage_days` for each day that it judged while the day was open.
PROMPT = "prompt"
RUN_LOCK, PROMPT_LOCK = "run", "prompt"


@dataclass(frozen=True)
class Progress:
    through: pd.Timestamp | None
    change_id: int


def progress_of(reader: Reader, asset: str) -> Progress:
    days = STAGE_DAYS.c
    newest = sa.select(sa.func.max(days.day), sa.func.max(days.change_id)).where(days.asset == asset)
    [(through, change_id)] = reader.rows(newest)
    return Progress(pd.Timestamp(through) if through else None, change_id or 0)


def finished_days(reader: Reader, asset: str, graph: str) -> pd.DataFrame:
    """By day, in order: `is_stale`, and the `change_id` through which the day is right."""
    days = STAGE_DAYS.c
    query = sa.select(days.day, days.is_stale, days.change_id).where(days.asset == asset).order_by(days.day)
    found = reader.read(query).set_index("day")
    if len(found):
        found["is_stale"] |= found.index >= _first_day_touched(reader, asset, graph)
    return found


def has_input(reader: Reader, graph: str) -> bool:
    query = sa.select(CHANGES.c.change_id).where(CHANGES.c.kind.in_(INPUT_KINDS[graph])).limit(1)
    return reader.scalar(query) is not None


def judged_days(reader: Reader) -> pd.DatetimeIndex:
    """The days that have verdicts, from a daily run or from the prompt path."""
    days = STAGE_DAYS.c
    query = sa.select(days.day).distinct().where(days.asset.in_(["diagnoses", PROMPT])).order_by(days.day)
    return pd.DatetimeIndex(reader.read(query).day)


def units_reached(touched: pd.DataFrame, day: pd.Timestamp) -> set[str] | None:
    """Of those in `changes_since`, the ones whose `day` may have changed. None stands for all."""
    reached = touched.unit_id[touched.first_day <= day]
    return None if reached.isna().any() else set(reached)


def units_out_of_date(reader: Reader, asset: str, day: pd.Timestamp, kinds: Collection[str]) -> set[str] | None:
    """The units whose rows for a day cannot be relied on. None stands for all."""
    days = finished_days(reader, asset, "transformers")
    if day not in days.index:
        return None
    return units_reached(changes_since(reader, int(days.change_id[day]), kinds), day) if days.is_stale[day] else set()


def record_days(
    warehouse: Warehouse, asset: str, graph: str, days: pd.DatetimeIndex, change_id: int, after: Collection[str] = ()
) -> None:
    """A day that is stale in a stage that this one comes `after` stays stale here."""
    stored, own = STAGE_DAYS.c, STAGE_DAYS.c.asset == asset
    with warehouse.write() as transaction:
        if pd.notna(touched := _first_day_touched(transaction, asset, graph)):
            transaction.execute(STAGE_DAYS.update().where(own, stored.day >= touched.date()).values(is_stale=True))
        behind = own, ~stored.is_stale, stored.change_id < change_id
        transaction.execute(STAGE_DAYS.update().where(*behind).values(change_id=change_id))
        these = stored.day.between(days[0].date(), days[-1].date())
        upstream = sa.select(stored.day, stored.change_id).where(stored.asset.in_(after), these, stored.is_stale)
        right_through = transaction.read(upstream).groupby("day").change_id.min().reindex(days)
        rows = {
            "day": days,
            "change_id": right_through.fillna(change_id).to_numpy(),
            "is_stale": right_through.notna().to_numpy(),
        }
        transaction.delete(STAGE_DAYS, own, these)
        transaction.insert(STAGE_DAYS, pd.DataFrame(rows).assign(asset=asset))


def _first_day_touched(reader: Reader, asset: str, graph: str) -> pd.Timestamp:
    return changes_since(reader, progress_of(reader, asset).change_id, INPUT_KINDS[graph]).first_day.min()
