"""What the daemon starts: each graph's daily run, and the watch on freshness."""

import dagster as dg
import pandas as pd
import sqlalchemy as sa

from dga_platform.orchestration.partitions import offer_days_run
from dga_platform.orchestration.runs import fail_dead_runs, job_name, note_stopped_runs, range_tags
from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.notices.rounds import make_round
from dga_platform.pipeline.plan import scheduled_spans
from dga_platform.warehouse.tables.operations import PIPELINE_HEALTH
from dga_platform.workspace import Settings, Workspace


def daily_schedule(graph: str, settings: Settings) -> dg.ScheduleDefinition:
    hour, minute = map(int, settings.run_at.split(":"))

    # Dagster replays only the newest missed tick, so each tick asks for every day that is due.
    @dg.schedule(
        name=f"{graph}_schedule",
        description="Runs yesterday, the days missed in downtime, and days that a failure left unfinished",
        job_name=job_name(graph),
        cron_schedule=f"{minute} {hour} * * *",
        execution_timezone=settings.time_zone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        yesterday = pd.Timestamp(context.scheduled_execution_time.date()) - pd.Timedelta(days=1)
        with Workspace.from_environment(lenient=True) as workspace:
            note_stopped_runs(workspace, context.instance)
            spans = scheduled_spans(workspace, graph, yesterday)
        return [dg.RunRequest(f"{span.first:%F}", tags=range_tags(span)) for span in spans] or dg.SkipReason("No data")

    return schedule


@dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def freshness_watch(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Looks for problems, clears dead runs, sends what is waiting, and beats the heartbeat. It fails while a problem
    stands, which is how that shows here."""
    with Workspace.from_environment(lenient=True) as workspace:
        fail_dead_runs(workspace, context.instance)
        note_stopped_runs(workspace, context.instance)
        offer_days_run(workspace)
        found = make_round(workspace)
        _show_on_assets(workspace, context.instance)
    if found:
        raise dg.Failure(" ".join(found))
    return dg.SkipReason("Everything is fresh")


def _show_on_assets(workspace: Workspace, instance: dg.DagsterInstance) -> None:
    """A stage's problem is shown on its asset, whose partitions would otherwise look done."""
    stages = PIPELINE_HEALTH.c.asset.in_([stage.name for stage in STAGES])
    for row in workspace.warehouse.rows(sa.select(PIPELINE_HEALTH).where(stages)):
        newest = instance.fetch_observations(dg.AssetKey(row.asset), limit=1).records
        shown = newest[0].asset_observation.metadata.get("problem") if newest and newest[0].asset_observation else None
        if (problem := row.problem or "none") != (shown.value if shown else "none"):
            instance.report_runless_asset_event(
                dg.AssetObservation(row.asset, "From pipeline_health", {"problem": problem})
            )
