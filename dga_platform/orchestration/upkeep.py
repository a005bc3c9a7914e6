"""Keeps what grows within bounds: derived tables, and Dagster's record of ticks and of runs that made no partition."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from dga_platform.orchestration.repairs import repair_name
from dga_platform.orchestration.runs import UNFINISHED
from dga_platform.pipeline.progress import GRAPHS
from dga_platform.pipeline.retention import prune_by_settings
from dga_platform.workspace import Settings, Workspace

KEPT_FOR = timedelta(days=7)
PASSING_JOBS = ("prompt", "polling", "upkeep", *map(repair_name, GRAPHS))


@dg.op
def prune(context: dg.OpExecutionContext, workspace: dg.ResourceParam[Workspace]) -> None:
    """Delete old results that a rerun can make again, and week-old ticks and passing runs with their logs."""
    instance, before = context.instance, datetime.now(UTC) - KEPT_FOR
    old = [
        run for name in PASSING_JOBS for run in instance.get_runs(dg.RunsFilter(job_name=name, updated_before=before))
    ]
    for run in old:
        if run.status not in UNFINISHED:
            instance.delete_run(run.run_id)
            instance.compute_log_manager.delete_logs(prefix=[run.run_id])
    for each in instance.all_instigator_state():
        instance.purge_ticks(each.instigator_origin_id, each.selector_id, before.timestamp())
    context.add_output_metadata({"runs": len(old), **prune_by_settings(workspace)})


@dg.job(name="upkeep", executor_def=dg.in_process_executor)
def upkeep_job() -> None:
    """Prune derived tables to `keep_days`, and Dagster's own storage."""
    prune()


def upkeep_schedule(settings: Settings) -> dg.ScheduleDefinition:
    """Half a day from the daily run."""
    hour, minute = map(int, settings.run_at.split(":"))
    return dg.ScheduleDefinition(
        name="upkeep_schedule",
        job=upkeep_job,
        cron_schedule=f"{minute} {(hour + 12) % 24} * * *",
        execution_timezone=settings.time_zone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
