"""Which days each stage has published, and which of them later input has made stale."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from dga_platform.warehouse.changes import changes_since
from dga_platform.warehouse.database import Reader, Warehouse
from dga_platform.warehouse.tables.operations import STAGE_DAYS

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


def published_days(reader: Reader, asset: str, graph: str) -> pd.Series:
    """For each day that the stage has published, in order, whether it is stale."""
    days = STAGE_DAYS.c
    found = reader.read(sa.select(days.day, days.is_stale).where(days.asset == asset).order_by(days.day))
    stale = found.set_index("day").is_stale
    return stale | (stale.index >= _first_day_touched(reader, asset, graph)) if len(stale) else stale


def judged_days(reader: Reader) -> pd.DatetimeIndex:
    """The days that have verdicts, from a daily run or from the prompt path."""
    days = STAGE_DAYS.c
    query = sa.select(days.day).distinct().where(days.asset.in_(["diagnoses", PROMPT])).order_by(days.day)
    return pd.DatetimeIndex(reader.read(query).day)


def record_days(warehouse: Warehouse, asset: str, graph: str, days: pd.DatetimeIndex, change_id: int) -> None:
    own = STAGE_DAYS.c.asset == asset
    with warehouse.write() as transaction:
        touched = _first_day_touched(transaction, asset, graph)
        if pd.notna(touched):
            transaction.execute(
                STAGE_DAYS.update().where(own, STAGE_DAYS.c.day >= touched.date()).values(is_stale=True)
            )
        transaction.delete(STAGE_DAYS, own, STAGE_DAYS.c.day.between(days[0].date(), days[-1].date()))
        transaction.insert(
            STAGE_DAYS, pd.DataFrame({"asset": asset, "day": days, "change_id": change_id, "is_stale": False})
        )


def _first_day_touched(reader: Reader, asset: str, graph: str) -> pd.Timestamp:
    return changes_since(reader, progress_of(reader, asset).change_id, INPUT_KINDS[graph]).first_day.min()
