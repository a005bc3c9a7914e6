"""Which days a command or a schedule tick should run."""

from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.inputs.raw import has_waiting_input
from dga_platform.pipeline.progress import INPUT_KINDS, PROMPT, progress_of, published_days
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.history import newest_day_with_readings
from dga_platform.warehouse.tables.operations import CHANGES
from dga_platform.workspace import Workspace

FIRST_DAY = pd.Timestamp("2000-01-01")
# A workspace that has lain unused for years would otherwise hold up today's answer with thousands of silent days.
LONGEST_CATCH_UP = 366 * DAY


class Span(NamedTuple):
    first: pd.Timestamp
    last: pd.Timestamp

    def __str__(self) -> str:
        return f"{self.first:%F}" if self.first == self.last else f"{self.first:%F} to {self.last:%F}"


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
        last = max(newest_day_with_readings(workspace) or workspace.today() - DAY, FIRST_DAY)
        last = max(last, first or progress_of(workspace.warehouse, stages_of(graph)[-1].name).through or last)
    if first is None:
        return _spans(_due_days(workspace, graph, last))
    if first > last:
        raise UserError(f"--from {first:%F} is after --to {last:%F}")
    return [Span(first, last)]


def scheduled_spans(workspace: Workspace, graph: str, yesterday: pd.Timestamp) -> list[Span]:
    if not has_data(workspace, graph) and not has_waiting_input(workspace, INPUT_KINDS[graph]):
        return []
    due = _due_days(workspace, graph, yesterday)
    return _spans(due[due > yesterday - LONGEST_CATCH_UP])


def stale_spans(workspace: Workspace, graph: str) -> list[Span]:
    return _spans(_days_to_repair(workspace, graph))


def _due_days(workspace: Workspace, graph: str, last: pd.Timestamp) -> pd.DatetimeIndex:
    """`last`, the days since the last day run, and earlier days that need repair."""
    through = progress_of(workspace.warehouse, stages_of(graph)[-1].name).through
    due = pd.date_range(min(through + DAY, last) if through else last, last).union(_days_to_repair(workspace, graph))
    return due[due <= last]


def _days_to_repair(workspace: Workspace, graph: str) -> pd.DatetimeIndex:
    """Days that late input has touched, and days that a failed run left with some stages missing."""
    with workspace.warehouse.snapshot() as reader:
        stale = pd.concat([published_days(reader, stage.name, graph) for stage in stages_of(graph)], axis=1, sort=True)
        # The prompt path has cleaned these, and the nightly run will close them.
        still_open = published_days(reader, PROMPT, graph).index.difference(
            published_days(reader, "diagnoses", graph).index
        )
    return pd.DatetimeIndex(stale.index[stale.ne(False).any(axis=1)]).difference(still_open)


def _spans(days: pd.DatetimeIndex) -> list[Span]:
    series = days.sort_values().to_series()
    return [Span(run.iloc[0], run.iloc[-1]) for _, run in series.groupby(series.diff().ne(DAY).cumsum())]
