"""Mending earlier days: those that late data touched, and those that a failed run left unfinished."""

import itertools
import time

import dagster as dg

from dga_platform.errors import UserError
from dga_platform.orchestration.resources import logging_to
from dga_platform.orchestration.runs import UNFINISHED, job_name, note_stopped_runs, range_tags
from dga_platform.pipeline.plan import spans_of, stale_days, unfinished_days
from dga_platform.pipeline.repair import repair
from dga_platform.pipeline.stage import Run
from dga_platform.workspace import Workspace

LOOK_SECONDS, LONGEST_WAIT_SECONDS = 600, 6 * 3600
MOST_FAILURES_COUNTED = 8
RUNS_BESIDE = ("prompt", "polling", "tuning_job")


def repair_name(graph: str) -> str:
    return f"{graph}_repair"


def repair_job(graph: str) -> dg.JobDefinition:
    """Not by partitions, which would cost two events for each asset and day however little had changed."""

    @dg.op(name=f"redo_stale_{graph}")
    def redo(context: dg.OpExecutionContext, workspace_in_turn: dg.ResourceParam[Workspace]) -> None:
        def observe(run: Run) -> None:
            redone = {"days": f"{run.first:%F} to {run.last:%F}", "units": "all" if run.only is None else len(run.only)}
            context.log_event(dg.AssetObservation(run.stage.name, "Redone after late data", redone))

        try:
            with logging_to(context.log):
                repair(workspace_in_turn, graph, observe)
        except UserError as error:
            raise dg.Failure(str(error)) from error

    @dg.job(name=repair_name(graph), description=repair.__doc__, executor_def=dg.in_process_executor)
    def job() -> None:
        redo()

    return job


def late_data_sensor(graph: str, jobs: list[dg.JobDefinition]) -> dg.SensorDefinition:
    name = f"{graph}_late_data"

    @dg.sensor(
        name=name,
        description="Repairs days that late, corrected or withdrawn input has touched, and finishes failed days",
        jobs=jobs,
        minimum_interval_seconds=LOOK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        if any(
            run.job_name not in RUNS_BESIDE for run in context.instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))
        ):
            return dg.SkipReason("A run is under way")
        if (wait := _seconds_to_wait(context.instance, name)) > 0:
            return dg.SkipReason(f"The last attempt did not succeed; the next is in {wait / 60:.0f} minutes")
        with Workspace.from_environment(lenient=True) as workspace:
            note_stopped_runs(workspace, context.instance)
            unfinished, stale = unfinished_days(workspace, graph), stale_days(workspace, graph)
        requests = [
            dg.RunRequest(job_name=job_name(graph), tags=range_tags(span)) for span in spans_of(unfinished)[::-1]
        ]
        requests += [dg.RunRequest(job_name=repair_name(graph))] * bool(len(stale))
        return requests or dg.SkipReason("No day is stale or unfinished")

    return sensor


def _seconds_to_wait(instance: dg.DagsterInstance, sensor: str) -> float:
    """Twice as long after each failure in a row."""
    own = instance.get_run_records(dg.RunsFilter(tags={"dagster/sensor_name": sensor}), limit=MOST_FAILURES_COUNTED)
    failures = list(itertools.takewhile(lambda record: not record.dagster_run.is_success, own))
    if not failures:
        return 0
    pause = min(LOOK_SECONDS * 2 ** (len(failures) - 1), LONGEST_WAIT_SECONDS)
    return failures[0].update_timestamp.timestamp() + pause - time.time()
