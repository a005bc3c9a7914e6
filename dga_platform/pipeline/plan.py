"""Which days a command or a schedule tick should run."""

from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.progress import INPUT_KINDS, progress_of, published_days
from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse.tables.intake import READINGS
from dga_platform.warehouse.tables.operations import CHANGES
from dga_platform.warehouse.tables.series import SEEN_UNITS
from dga_platform.workspace import Workspace

FIRST_DAY = pd.Timestamp("2000-01-01")
# A workspace that has lain unused for years would otherwise hold up today's answer with thousands of silent days.
LONGEST_CATCH_UP = 366 * DAY


class Span(NamedTuple):
    first: pd.Timestamp
    last: pd.Timestamp


def has_data(workspace: Workspace, graph: str) -> bool:
    query = sa.select(CHANGES.c.change_id).where(CHANGES.c.kind.in_(INPUT_KINDS[graph])).limit(1)
    return workspace.warehouse.scalar(query) is not None


def requested_spans(
    workspace: Workspace, graph: str, first: pd.Timestamp | None, last: pd.Timestamp | None
) -> list[Span]:
    """What `dga run` runs: the days given, else all that are due through the newest day with readings."""
    for day in (first, last):
        if day is not None and not FIRST_DAY <= day <= workspace.today():
            raise UserError(f"{day:%F} cannot be run: days go from {FIRST_DAY:%F} to today")
    if last is None:
        last = newest_day_with_readings(workspace) or workspace.today() - DAY
        last = max(last, first or progress_of(workspace.warehouse, stages_of(graph)[-1].name).through or last)
    if first is None:
        return _spans(_due_days(workspace, graph, last))
    if first > last:
        raise UserError(f"--from {first:%F} is after --to {last:%F}")
    return [Span(first, last)]


def scheduled_spans(workspace: Workspace, graph: str, yesterday: pd.Timestamp) -> list[Span]:
    from dga_platform.pipeline.raw import has_waiting_input

    if not has_data(workspace, graph) and not has_waiting_input(workspace, INPUT_KINDS[graph]):
        return []
    due = _due_days(workspace, graph, yesterday)
    return _spans(due[due > yesterday - LONGEST_CATCH_UP])


def stale_spans(workspace: Workspace, graph: str) -> list[Span]:
    return _spans(_days_to_repair(workspace, graph))


def newest_day_with_readings(workspace: Workspace) -> pd.Timestamp | None:
    """Up to today. Asked unit by unit, which the readings' key answers without a scan."""
    unseen = CHANGES.c.change_id > progress_of(workspace.warehouse, "cleaned_days").change_id
    changed = sa.select(CHANGES.c.unit_id).where(CHANGES.c.kind == "readings", unseen)
    units = sa.union(sa.select(SEEN_UNITS.c.unit_id), changed).subquery()
    sampled_at = READINGS.c.sampled_at
    newest = (
        sa.select(sampled_at)
        .where(READINGS.c.unit_id == units.c.unit_id, sampled_at < workspace.start_of(workspace.today() + DAY))
        .order_by(sampled_at.desc())
        .limit(1)
    )
    found = workspace.warehouse.read(sa.select(newest.scalar_subquery().label("newest")).select_from(units)).newest
    day = workspace.day_of(found).max()
    return None if pd.isna(day) else max(day, FIRST_DAY)


def _due_days(workspace: Workspace, graph: str, last: pd.Timestamp) -> pd.DatetimeIndex:
    """`last`, the days since the last day run, and earlier days that need repair."""
    through = progress_of(workspace.warehouse, stages_of(graph)[-1].name).through
    due = pd.date_range(min(through + DAY, last) if through else last, last).union(_days_to_repair(workspace, graph))
    return due[due <= last]


def _days_to_repair(workspace: Workspace, graph: str) -> pd.DatetimeIndex:
    """Days that late input has touched, and days that a failed run left with some stages missing."""
    with workspace.warehouse.snapshot() as reader:
        stale = pd.concat([published_days(reader, stage.name, graph) for stage in stages_of(graph)], axis=1, sort=True)
    return pd.DatetimeIndex(stale.index[stale.ne(False).any(axis=1)])


def _spans(days: pd.DatetimeIndex) -> list[Span]:
    series = days.sort_values().to_series()
    return [Span(run.iloc[0], run.iloc[-1]) for _, run in series.groupby(series.diff().ne(DAY).cumsum())]
