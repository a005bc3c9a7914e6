"""The stage that fills gaps in the cleaned series."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.imputation.gaps import LONGEST_GAP_DAYS, SETTLING_DAYS, WINDOW_DAYS
from dga_platform.imputation.settling import Unfilled, closing_units, fills_since
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.pipeline.transformers.series_reads import load_history, rows_of, seen_units, unit_chunks
from dga_platform.quality.suites import ascending, in_order
from dga_platform.units import transformer_of
from dga_platform.warehouse.changes import changes_since
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.series import (
    BASELINE_STARTS,
    CLEANED_DAYS,
    IMPUTED_VALUES,
    READING_FLAGS,
    SEEN_UNITS,
)

# A fill's first day lies at most this long before the day it settles.
REACH = (LONGEST_GAP_DAYS + SETTLING_DAYS) * DAY
# Over so few days most units have no gap, and it pays to find that out before reading their long history.
FEW_DAYS = 30 * DAY

RULES = [
    *ascending("p10_ppm", "ppm", "p90_ppm"),
    in_order("the estimate settles after its day", "day", "settled_on", or_equal=False),
]


@stage(reads=[CLEANED_DAYS, BASELINE_STARTS, READING_FLAGS, SEEN_UNITS], writes=[IMPUTED_VALUES], is_optional=True)
def imputed_values(run: Run) -> Metadata:
    """Estimates with 80% bands for closed gaps in the monitor series, by BPMF with a prior over time."""
    starts = _first_days_to_redo(run)
    filled = run.map(fills_since, _work(run.warehouse, starts, run.horizon))
    passed = run.checked(IMPUTED_VALUES, filled, RULES, by=["unit_id", "settled_on"])
    with run.warehouse.write() as transaction:
        for chunk in unit_chunks(starts.index, days=1):
            _delete_from(transaction, starts[chunk])
        rows = transaction.insert_all(IMPUTED_VALUES, passed)
    return {"values_filled": rows, "units_checked": len(starts)}


def _first_days_to_redo(run: Run) -> pd.Series:
    """Sister phases inform each other's fills, so they are redone together."""
    # A unit whose readings were all taken back is no longer seen, but its fills must go.
    changed = changes_since(run.warehouse, run.progress.change_id, ["readings"]).unit_id.dropna()
    unit_ids = sorted({*seen_units(run.warehouse, run.horizon), *changed})
    starts = run.first_days_to_redo(unit_ids).reindex(unit_ids)
    return starts.groupby(transformer_of).transform("min").dropna()


def _work(reader: Reader, starts: pd.Series, horizon: pd.Timestamp) -> Iterator[Unfilled]:
    """What is needed to make the fills from `starts` on again."""
    recent = starts > horizon - FEW_DAYS
    for chunk in unit_chunks(starts.index[recent], FEW_DAYS.days):
        first = starts[chunk].min() - (SETTLING_DAYS + 1) * DAY
        closing = closing_units(load_history(reader, chunk, first, horizon, imputed=False), starts[chunk], horizon)
        families = {transformer_of(chunk[unit]) for units in closing.values() for unit in units}
        yield from _read(reader, starts[[unit for unit in chunk if transformer_of(unit) in families]], horizon)
    for chunk in unit_chunks(starts.index[~recent], FEW_DAYS.days):
        yield from _read(reader, starts[chunk], horizon)


def _delete_from(transaction: Transaction, starts: pd.Series) -> None:
    fill = IMPUTED_VALUES.c
    for start, units in starts.groupby(starts):
        redone = fill.day >= (start - REACH).date(), fill.settled_on >= start.date()
        transaction.delete(IMPUTED_VALUES, fill.unit_id.in_(list(units.index)), *redone)


def _read(reader: Reader, starts: pd.Series, horizon: pd.Timestamp) -> Iterator[Unfilled]:
    if starts.empty:
        return
    first_seen = sa.select(sa.func.min(SEEN_UNITS.c.first_day)).where(SEEN_UNITS.c.unit_id.in_(list(starts.index)))
    earliest = pd.Timestamp(reader.scalar(first_seen) or horizon)
    starts = starts.clip(lower=min(earliest, horizon))
    first = max(starts.min() - WINDOW_DAYS * DAY, earliest)
    for chunk in unit_chunks(starts.index, (horizon - first).days):
        reached = starts[chunk].min() - REACH
        flagged = rows_of(READING_FLAGS, chunk, reached, horizon, "unit_id", "day").distinct()
        dead = reader.read(flagged.where(READING_FLAGS.c.flag == "dead"))
        fills = reader.read(rows_of(IMPUTED_VALUES, chunk, reached, horizon))
        yield Unfilled(
            load_history(reader, chunk, first, horizon, imputed=False),
            starts[chunk],
            horizon,
            kept=fills[fills.settled_on < fills.unit_id.map(starts)] if len(fills) else fills,
            dead_days={unit_id: days.to_numpy() for unit_id, days in dead.groupby("unit_id").day},
        )
