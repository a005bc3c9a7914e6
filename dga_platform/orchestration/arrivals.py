"""From a device, a SQL source or the inbox to the prompt path. Only input that has arrived launches a run."""

import time

import dagster as dg

from dga_platform.orchestration.resources import logging_to
from dga_platform.orchestration.runs import is_under_way
from dga_platform.pipeline.inputs.import_log import COUNTS
from dga_platform.pipeline.inputs.raw import pull_all
from dga_platform.pipeline.notices.health import announce_failure, look_for_problems
from dga_platform.pipeline.notices.outbox import deliver
from dga_platform.pipeline.prompt import run_promptly, waiting_input
from dga_platform.workspace import Settings, Workspace

LOOK_SECONDS, PULL_SECONDS = 5, 30
# Input that a run could not deal with is tried again this often.
RETRY_SECONDS = 300
RUNNING = dg.DefaultSensorStatus.RUNNING


@dg.op
def judge_new_input(context: dg.OpExecutionContext, workspace: dg.ResourceParam[Workspace]) -> None:
    """Load, clean, judge, rank and announce what has arrived, for the units that it touches."""
    with logging_to(context.log):
        try:
            context.add_output_metadata(dict(run_promptly(workspace)))
        except Exception as error:
            announce_failure(workspace, "prompt", error)
            raise
        look_for_problems(workspace)
        deliver(workspace, only_due=True)


@dg.job(name="prompt", executor_def=dg.in_process_executor, run_tags={"dagster/priority": "10"})
def prompt_job() -> None:
    """Today's verdicts and alarms for new input. The nightly run closes the day."""
    judge_new_input()


@dg.sensor(job=prompt_job, minimum_interval_seconds=LOOK_SECONDS, default_status=RUNNING)
def new_input(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Starts the prompt path when a file, an import, a poll or a pull has brought something."""
    with Workspace.from_environment(lenient=True) as workspace:
        arrived = waiting_input(workspace)
    if arrived is None or is_under_way(context.instance, prompt_job.name):
        return dg.SkipReason("Nothing has arrived, or it is being judged")
    return dg.RunRequest(f"{arrived}, try {int(time.time() // RETRY_SECONDS)}")


@dg.sensor(minimum_interval_seconds=PULL_SECONDS, default_status=RUNNING)
def sql_sources() -> dg.SkipReason:
    """Pulls the SQL sources, if any are listed."""
    with Workspace.from_environment(lenient=True) as workspace:
        if not workspace.settings.sql_sources or workspace.warehouse.is_held("pull"):
            return dg.SkipReason("No source is listed, or a pull is under way")
        return dg.SkipReason(
            "; ".join(each if isinstance(each, str) else each.lines()[0] for each in pull_all(workspace))
        )


@dg.op
def poll_devices(context: dg.OpExecutionContext, workspace: dg.ResourceParam[Workspace]) -> None:
    """Read each device's latest analysis. A device that fails is logged, and shows in monitor_health."""
    from dga_platform.pipeline.inputs.poll import poll

    polled, summary = poll(workspace)
    failed = [each for each in polled if each.problem]
    for each in failed:
        context.log.warning(f"{each.device.name}: {each.problem}")
    counts = {f"readings {name}": int(summary.counts[name]) for name in COUNTS}
    context.add_output_metadata({"devices": len(polled), "devices that failed": len(failed), **counts})


@dg.job(name="polling", executor_def=dg.in_process_executor)
def polling_job() -> None:
    """Read the IEC 61850 devices listed in dga.toml, now."""
    poll_devices()


def polling_schedule(settings: Settings) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="polling_schedule",
        description="Polls the devices, if any are listed. The tick does so itself, which leaves no run to store.",
        job=polling_job,
        cron_schedule=settings.poll_cron,
        execution_timezone=settings.time_zone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def schedule() -> dg.SkipReason:
        from dga_platform.pipeline.inputs.poll import poll

        with Workspace.from_environment(lenient=True) as workspace:
            if not workspace.settings.devices:
                return dg.SkipReason("No device is listed")
            polled, summary = poll(workspace)
        return dg.SkipReason(
            f"{summary.lines()[0]}; {sum(bool(each.problem) for each in polled)} of {len(polled)} failed"
        )

    return schedule
