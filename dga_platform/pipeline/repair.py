"""Redoes finished days for the units that late, corrected or withdrawn input has reached, and for no others."""

from collections.abc import Callable, Iterator

import pandas as pd

from dga_platform.errors import UserError, one_line
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.lineage import waited_for
from dga_platform.pipeline.notices.health import announce_failure
from dga_platform.pipeline.plan import Span, spans_of, stale_days
from dga_platform.pipeline.progress import finished_days, record_days, units_reached
from dga_platform.pipeline.retention import is_pruned
from dga_platform.pipeline.stage import DAY, Run, Stage
from dga_platform.warehouse.changes import changes_since, of_monitors_since
from dga_platform.workspace import Workspace

# A repair of more days than this does the newest day first.
BRIEF_DAYS = 7
# Days are redone together while that costs at most so many times the units that the first of them needs.
SPARE_WORK = 2


def repair(workspace: Workspace, graph: str, on_redone: Callable[[Run], None] = lambda _: None) -> None:
    """Redo the stale days, each stage for the units that have changed."""
    days = stale_days(workspace, graph)
    failures: dict[str, str] = {}
    newest = finished_days(workspace.warehouse, stages_of(graph)[0].name, graph).index.max()
    for part in [days[-1:], days[:-1]] if len(days) > BRIEF_DAYS and days[-1] == newest else [days]:
        for stage in stages_of(graph):
            if failures.keys() & {stage.name, *waited_for(stage)}:
                failures.setdefault(stage.name, "")
                continue
            try:
                for run in _redo(workspace, stage, part):
                    on_redone(run)
            except Exception as error:  # The stages that do not wait for this one go on.
                announce_failure(workspace, stage.name, error)
                failures[stage.name] = f"{stage.name} failed: {one_line(error)}"
    if failures:
        raise UserError("; ".join(filter(None, failures.values())))


def _redo(workspace: Workspace, stage: Stage, days: pd.DatetimeIndex) -> Iterator[Run]:
    finished = finished_days(workspace.warehouse, stage.name, stage.graph)
    stale = finished[finished.is_stale & finished.index.isin(days)]
    for span in spans_of(pd.DatetimeIndex(stale.index)):
        for part, only in _parts(workspace, stage, span, int(stale.change_id.min())):
            run = Run(workspace, stage, *part, only=None if stage.joins_units else only)
            if only == set():
                record_days(workspace.warehouse, stage.name, stage.graph, run.days, run.change_id, run.after)
            else:
                run.execute()
                yield run


def _parts(workspace: Workspace, stage: Stage, span: Span, seen: int) -> Iterator[tuple[Span, set[str] | None]]:
    """Stretches of the span, each with the units to redo. None stands for all."""
    days = pd.date_range(*span)
    if (gone := is_pruned(workspace.warehouse, stage, days)).any():
        yield Span(days[0], days[gone][-1]), set()
        days = days[~gone]
    if not stage.redone_by or days.empty:
        yield from ((each, None) for each in spans_of(days))
        return
    among = [of_monitors_since(days[0] - stage.monitor_days * DAY)] if stage.monitor_days else []
    touched = changes_since(workspace.warehouse, seen, stage.redone_by, *among)
    first, units = days[0], units_reached(touched, days[0])
    most = SPARE_WORK * len(units or ())
    for day in days[1:][days[1:].isin(touched.first_day)]:
        if units is None:
            break
        more = units_reached(touched, day)
        if more is None or len(more) > most:
            yield Span(first, day - DAY), units
            first, most = day, SPARE_WORK * len(more or ())
        units = more
    yield Span(first, days[-1]), units
