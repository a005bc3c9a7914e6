"""The workspace as a resource. A run holds the warehouse's run lock from start to end, so runs take turns."""

from collections.abc import Iterator

import dagster as dg

from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.watchdog import RUN_LOCK, announce_failure
from dga_platform.workspace import Workspace


@dg.resource(description="The workspace that DGA_HOME and DGA_DATABASE_URL name")
def locked_workspace(context: dg.InitResourceContext) -> Iterator[Workspace]:
    workspace = Workspace.from_environment()
    try:
        warehouse = workspace.warehouse
    except Exception as error:
        announce_failure(workspace, "warehouse", error)
        raise
    try:
        with warehouse.exclusive(RUN_LOCK):
            if context.instance:
                _fail_killed_runs(context.instance)
            yield workspace
    finally:
        warehouse.close()


def _fail_killed_runs(instance: dg.DagsterInstance) -> None:
    """Stages work only under the run lock, which we hold: a run that seems to be inside one was killed."""
    stages = {stage.name for stage in STAGES}
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        steps = instance.get_run_step_stats(run.run_id)
        if any(step.step_key in stages and step.start_time and not step.end_time for step in steps):
            instance.report_run_failed(run, "The process of this run ended in the middle of a stage.")
