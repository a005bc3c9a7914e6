"""What the daemon starts: each graph's daily run, repairs after late data, and the watch on freshness."""

import dagster as dg
import pandas as pd

from dga_platform.orchestration.runs import fail_dead_runs, is_under_way
from dga_platform.pipeline.notices.rounds import make_round
from dga_platform.pipeline.plan import Span, scheduled_spans, stale_spans
from dga_platform.warehouse.changes import newest_change
from dga_platform.workspace import Settings, Workspace


def job_name(graph: str) -> str:
    return f"{graph}_daily"


def range_tags(span: Span) -> dict[str, str]:
    """The tags that make one run cover a range of partitions."""
    return {
        "dagster/asset_partition_range_start": f"{span.first:%F}",
        "dagster/asset_partition_range_end": f"{span.last:%F}",
    }


def daily_schedule(graph: str, settings: Settings) -> dg.ScheduleDefinition:
    hour, minute = map(int, settings.run_at.split(":"))

    # Dagster replays only the newest missed tick, so each tick asks for every day that is due.
    @dg.schedule(
        name=f"{graph}_schedule",
        description="Runs yesterday, the days missed in downtime, and the days that late data touched",
        job_name=job_name(graph),
        cron_schedule=f"{minute} {hour} * * *",
        execution_timezone=settings.time_zone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        yesterday = pd.Timestamp(context.scheduled_execution_time.date()) - pd.Timedelta(days=1)
        with Workspace.from_environment(lenient=True) as workspace:
            spans = scheduled_spans(workspace, graph, yesterday)
        return [dg.RunRequest(f"{span.first:%F}", tags=range_tags(span)) for span in spans] or dg.SkipReason("No data")

    return schedule


def late_data_sensor(graph: str) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{graph}_late_data",
        description="Redoes published days that late, corrected or withdrawn input has touched",
        job_name=job_name(graph),
        minimum_interval_seconds=600,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        with Workspace.from_environment(lenient=True) as workspace:
            spans, change = stale_spans(workspace, graph), newest_change(workspace.warehouse)
        if not spans or is_under_way(context.instance, job_name(graph)):
            return dg.SkipReason("No day is stale, or a run is under way")
        return [dg.RunRequest(f"{span.first:%F} at change {change}", tags=range_tags(span)) for span in spans]

    return sensor


@dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def freshness_watch(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Looks for problems, clears dead runs, sends what is waiting, and beats the heartbeat. It fails while a problem
    stands, which is how that shows here."""
    with Workspace.from_environment(lenient=True) as workspace:
        fail_dead_runs(workspace, context.instance)
        found = make_round(workspace)
    if found:
        raise dg.Failure(" ".join(found))
    return dg.SkipReason("Everything is fresh")
