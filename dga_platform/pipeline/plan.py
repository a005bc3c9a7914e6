"""Which days a command or a schedule tick should run."""

from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.inputs.raw import has_waiting_input
from dga_platform.pipeline.progress import INPUT_KINDS, PROMPT, finished_days, has_input, progress_of
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.series_reads import newest_day_with_readings
from dga_platform.warehouse.tables.operations import STAGE_DAYS, STAGE_RUNS
from dga_platform.workspace import Workspace

FIRST_DAY = pd.Timestamp("2000-01-01")
# A longer gap is history, like the years before a first run: it is cleaned and learned from, but not run day by day.
LONGEST_CATCH_UP = 366 * DAY
# `stage_days` has a row under this name for each day whose run a person stopped.
STOPPED = "stopped {graph}"


class Span(NamedTuple):
    first: pd.Timestamp
    last: pd.Timestamp

    def __str__(self) -> str:
        return f"{self.first:%F}" if self.first == self.last else f"{self.first:%F} to {self.last:%F}"


def has_data(workspace: Workspace, graph: str) -> bool:
    """Imported, or waiting to be."""
    return has_input(workspace.warehouse, graph) or has_waiting_input(workspace, INPUT_KINDS[graph])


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
        return spans_of(_due_days(workspace, graph, last))[::-1]
    if first > last:
        raise UserError(f"--from {first:%F} is after --to {last:%F}")
    return [Span(first, last)]


def scheduled_spans(workspace: Workspace, graph: str, yesterday: pd.Timestamp) -> list[Span]:
    if not has_data(workspace, graph):
        return []
    return spans_of(_due_days(workspace, graph, yesterday))[::-1]


def stale_days(workspace: Workspace, graph: str) -> pd.DatetimeIndex:
    """The finished days that late, corrected or withdrawn input has touched."""
    is_stale = _by_stage(workspace, graph)
    return pd.DatetimeIndex(is_stale.index[is_stale.eq(True).any(axis=1)])


def unfinished_days(workspace: Workspace, graph: str) -> pd.DatetimeIndex:
    """The days that a run which failed or was killed left with some stages missing."""
    by_stage = _by_stage(workspace, graph)
    days, is_missing = by_stage.index, by_stage.isna()
    # A stage that a release has added is not owed for the days before.
    is_owed = is_missing.iloc[:, -1] | (is_missing & (~is_missing).cummax()).any(axis=1)
    for failed in workspace.warehouse.rows(sa.select(STAGE_RUNS).where(STAGE_RUNS.c.outcome == "failed")):
        if failed.asset in is_missing:
            is_owed |= is_missing[failed.asset] & days.isin(pd.date_range(failed.first_day, failed.last_day))
    return pd.DatetimeIndex(days[is_owed]).difference(_stopped_days(workspace, graph))


def note_stopped(workspace: Workspace, graph: str, span: Span) -> None:
    """A person has stopped the run of these days, so nothing starts it again unasked."""
    days = pd.date_range(*span).difference(_stopped_days(workspace, graph))
    if len(days):
        own = (
            STAGE_RUNS.c.graph == graph,
            STAGE_RUNS.c.first_day == span.first.date(),
            STAGE_RUNS.c.outcome == "running",
        )
        with workspace.warehouse.write() as transaction:
            rows = {"asset": STOPPED.format(graph=graph), "day": days, "change_id": 0, "is_stale": False}
            transaction.insert(STAGE_DAYS, pd.DataFrame(rows))
            transaction.execute(STAGE_RUNS.update().where(*own).values(outcome="stopped"))


def spans_of(days: pd.DatetimeIndex) -> list[Span]:
    series = days.sort_values().to_series()
    return [Span(run.iloc[0], run.iloc[-1]) for _, run in series.groupby(series.diff().ne(DAY).cumsum())]


def _due_days(workspace: Workspace, graph: str, last: pd.Timestamp) -> pd.DatetimeIndex:
    """`last`, the days since the last day run, and unfinished days."""
    through = progress_of(workspace.warehouse, stages_of(graph)[-1].name).through
    missed = pd.date_range(through + DAY if through and last - through <= LONGEST_CATCH_UP else last, last)
    due = missed.difference(_stopped_days(workspace, graph)).union([last]).union(unfinished_days(workspace, graph))
    return due[due <= last]


def _stopped_days(workspace: Workspace, graph: str) -> pd.Index:
    return finished_days(workspace.warehouse, STOPPED.format(graph=graph), graph).index


def _by_stage(workspace: Workspace, graph: str) -> pd.DataFrame:
    """For each day and stage: whether it is stale, or empty if it is not finished."""
    with workspace.warehouse.snapshot() as reader:
        is_stale = {stage.name: finished_days(reader, stage.name, graph).is_stale for stage in stages_of(graph)}
        # The prompt path has cleaned these, and the nightly run will close them.
        prompted, closed = (finished_days(reader, name, graph).index for name in (PROMPT, "diagnoses"))
    still_open = prompted.difference(closed) if "diagnoses" in is_stale else []
    return pd.concat(is_stale, axis=1, sort=True).drop(index=still_open, errors="ignore")
