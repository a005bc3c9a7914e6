"""Reads the cleaned series, a chunk of units at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.series.history import VALUE_COLUMNS, History
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, IMPUTED_VALUES, SEEN_UNITS

UNIT_DAYS_PER_CHUNK = 130_000
MOST_UNITS_PER_CHUNK = 500


def seen_units(reader: Reader, day: pd.Timestamp) -> list[str]:
    """The units with a reading by the end of `day`, sorted."""
    query = sa.select(SEEN_UNITS.c.unit_id).where(SEEN_UNITS.c.first_day <= day.date())
    return sorted(row.unit_id for row in reader.rows(query))


def unit_chunks(unit_ids: Iterable[str], days: int) -> Iterator[list[str]]:
    """Chunks small enough to hold `days` days of history in memory, with sister phases together."""
    size = min(UNIT_DAYS_PER_CHUNK // max(days, 1), MOST_UNITS_PER_CHUNK)
    chunk: list[str] = []
    for _, sisters in itertools.groupby(sorted(unit_ids, key=lambda name: name.split("/")), lambda n: n.split("/")[0]):
        chunk += sisters
        if len(chunk) >= size:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def rows_of(
    table: sa.Table, unit_ids: Sequence[str], first: pd.Timestamp, last: pd.Timestamp, *names: str
) -> sa.Select:
    """A query for some units' rows of a table, by their `day`."""
    columns = [table.c[name] for name in names] or table.c
    return sa.select(*columns).where(table.c.unit_id.in_(unit_ids), table.c.day.between(first.date(), last.date()))


def load_history(
    reader: Reader, unit_ids: Sequence[str], first: pd.Timestamp, last: pd.Timestamp, *, imputed: bool = True
) -> History:
    """Enough to give any panel that lies within `first` to `last`."""
    versions = ("unit_id", "day", "known_on", "superseded_on")
    cleaned = rows_of(CLEANED_DAYS, unit_ids, first, last, *versions, *VALUE_COLUMNS)
    estimates = rows_of(IMPUTED_VALUES, unit_ids, first, last, "unit_id", "day", "gas", "ppm", "settled_on")
    return History(
        unit_ids,
        reader.read(cleaned.where(CLEANED_DAYS.c.source == "monitor")),
        reader.read(estimates) if imputed else None,
        reader.read(rows_of(BASELINE_STARTS, unit_ids, first, last).where(BASELINE_STARTS.c.source == "monitor")),
    )
