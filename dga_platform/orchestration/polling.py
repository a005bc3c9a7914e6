"""The job that reads the IEC 61850 devices, and its schedule."""

import dagster as dg

from dga_platform.pipeline.inputs.import_log import COUNTS
from dga_platform.workspace import Settings, Workspace


@dg.op
def poll_devices(context: dg.OpExecutionContext) -> None:
    """Read each device's latest analysis. A device that fails is logged, and shows in monitor_health."""
    from dga_platform.pipeline.inputs.poll import poll

    polled, summary = poll(Workspace.from_environment())
    failed = [each for each in polled if each.problem]
    for each in failed:
        context.log.warning(f"{each.device.name}: {each.problem}")
    counts = {f"readings {name}": int(summary.counts[name]) for name in COUNTS}
    context.add_output_metadata({"devices": len(polled), "devices that failed": len(failed), **counts})


@dg.job(name="polling", executor_def=dg.in_process_executor)
def polling_job() -> None:
    """Read the IEC 61850 devices listed in dga.toml."""
    poll_devices()


def polling_schedule(settings: Settings) -> dg.ScheduleDefinition:
    def has_devices(_context: dg.ScheduleEvaluationContext) -> bool:
        return bool(Workspace.from_environment().settings.devices)

    return dg.ScheduleDefinition(
        name="polling_schedule",
        description="Polls the devices, if any are listed.",
        job=polling_job,
        cron_schedule=settings.poll_cron,
        execution_timezone=settings.time_zone.key,
        should_execute=has_devices,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
