"""Reads the cleaned series, a chunk of units at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.transformers.monitor_days import monitor_days
from dga_platform.quantities import COMPOSITE_GAS
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.series.history import History
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import MEASUREMENTS, READINGS, UNIT_SOURCES
from dga_platform.warehouse.tables.series import BASELINE_STARTS, IMPUTED_VALUES, SEEN_UNITS
from dga_platform.workspace import Workspace

UNIT_DAYS_PER_CHUNK = 130_000
MOST_UNITS_PER_CHUNK = 500


def seen_units(reader: Reader, day: pd.Timestamp) -> list[str]:
    """The units with a reading by the end of `day`, sorted."""
    query = sa.select(SEEN_UNITS.c.unit_id).where(SEEN_UNITS.c.first_day <= day.date())
    return sorted(row.unit_id for row in reader.rows(query))


def newest_day_with_readings(workspace: Workspace) -> pd.Timestamp | None:
    """Up to today, and by sound clocks only."""
    units, sampled_at = UNIT_SOURCES.c.unit_id, READINGS.c.sampled_at
    end = workspace.start_of(workspace.today() + pd.Timedelta(days=1))
    own = sa.select(sampled_at).where(READINGS.c.unit_id == units, sampled_at >= EARLIEST_CLOCK, sampled_at < end)
    newest = own.order_by(sampled_at.desc()).limit(1).scalar_subquery()
    measured = MEASUREMENTS.c
    composite = sa.select(measured.sampled_at).where(measured.unit_id == units, measured.quantity == COMPOSITE_GAS)
    composite = composite.where(measured.sampled_at >= EARLIEST_CLOCK, measured.sampled_at < end)
    newest_composite = composite.order_by(measured.sampled_at.desc()).limit(1).scalar_subquery()
    both = sa.select(newest.label("gases"), newest_composite.label("composite")).select_from(UNIT_SOURCES)
    found = workspace.warehouse.read(both).max(axis=1)
    return workspace.day_of(found).max() if found.notna().any() else None


def unit_chunks(unit_ids: Iterable[str], days: int, most: int = MOST_UNITS_PER_CHUNK) -> Iterator[list[str]]:
    """Chunks small enough to hold `days` days of history in memory, with sister phases together."""
    size = min(UNIT_DAYS_PER_CHUNK // max(days, 1), most)
    chunk: list[str] = []
    for _, sisters in itertools.groupby(sorted(unit_ids, key=lambda name: name.split("/")), transformer_of):
        chunk += sisters
        if len(chunk) >= size:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def named_units(unit_ids: Iterable[str]) -> sa.CTE:
    """The ids as a table, for asking unit by unit what a key answers without a scan."""
    return sa.values(sa.column("unit_id", sa.Text), name="asked").data([(name,) for name in unit_ids]).cte()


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
    estimates = rows_of(IMPUTED_VALUES, unit_ids, first, last, "unit_id", "day", "gas", "ppm", "settled_on")
    return History(
        unit_ids,
        monitor_days(reader, unit_ids, first, last),
        reader.read(estimates) if imputed else None,
        reader.read(rows_of(BASELINE_STARTS, unit_ids, first, last).where(BASELINE_STARTS.c.source == "monitor")),
    )
