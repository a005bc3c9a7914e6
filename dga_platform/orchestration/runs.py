"""Tells living runs from dead and stopped ones. A run holds a file lock, which dies with its process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import pandas as pd
from filelock import FileLock, Timeout

from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.plan import Span, note_stopped
from dga_platform.pipeline.progress import GRAPHS
from dga_platform.workspace import Workspace

UNFINISHED = [
    getattr(dg.DagsterRunStatus, name) for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]
# A run that has not taken its lock after this long never will.
STARTING_SECONDS = 600
STOPPED_RUNS_SEEN = 10
RANGE_TAGS = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")


def job_name(graph: str) -> str:
    return f"{graph}_daily"


def range_tags(span: Span) -> dict[str, str]:
    """The tags that make one run cover a range of partitions."""
    return {tag: f"{day:%F}" for tag, day in zip(RANGE_TAGS, span, strict=True)}


def note_stopped_runs(workspace: Workspace, instance: dg.DagsterInstance) -> None:
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.CANCELED]), limit=STOPPED_RUNS_SEEN):
        days = [run.tags.get(tag, run.tags.get("dagster/partition")) for tag in RANGE_TAGS]
        assets = {key.path[0] for key in run.asset_selection or ()}
        for graph in GRAPHS:
            if all(days) and (run.job_name == job_name(graph) or assets & {each.name for each in stages_of(graph)}):
                note_stopped(workspace, graph, Span(*map(pd.Timestamp, days)))


@contextmanager
def alive(workspace: Workspace, run_id: str) -> Iterator[None]:
    path = _lock_file(workspace, run_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The mark outlives a kill, and so tells a run that died from one that has yet to start or has just ended.
    with FileLock(path):
        path.with_suffix(".began").touch()
        try:
            yield
        finally:
            path.with_suffix(".began").unlink()
    path.unlink(missing_ok=True)


def fail_dead_runs(workspace: Workspace, instance: dg.DagsterInstance) -> None:
    begun = [status for status in UNFINISHED if status != dg.DagsterRunStatus.QUEUED]
    for record in instance.get_run_records(dg.RunsFilter(statuses=begun)):
        run = record.dagster_run
        path = _lock_file(workspace, run.run_id)
        mark = path.with_suffix(".began")
        if not mark.exists() and time.time() - _last_sign_of_life(instance, record) < STARTING_SECONDS:
            continue
        was_marked = mark.exists()
        with suppress(Timeout):
            with FileLock(path, blocking=False):
                if mark.exists() == was_marked:
                    instance.report_run_failed(run, "The process of this run has ended.")
                mark.unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def is_under_way(instance: dg.DagsterInstance, job_name: str) -> bool:
    return bool(instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=UNFINISHED), limit=1))


def _last_sign_of_life(instance: dg.DagsterInstance, record: dg.RunRecord) -> float:
    newest = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    return max([record.update_timestamp.timestamp(), *(each.timestamp for each in newest)])


def _lock_file(workspace: Workspace, run_id: str) -> Path:
    return workspace.home / ".runs" / f"{run_id}.lock"
