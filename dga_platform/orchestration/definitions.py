"""The code location that workspace.yaml, `dga ui` and `dga run` load."""

import warnings

import dagster as dg

from dga_platform.orchestration.arrivals import new_input, polling_job, polling_schedule, prompt_job, sql_sources
from dga_platform.orchestration.assets import stage_asset
from dga_platform.orchestration.resources import WorkspaceResource
from dga_platform.orchestration.schedules import daily_schedule, freshness_watch, job_name, late_data_sensor
from dga_platform.orchestration.tuning import tuning_job
from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.plan import FIRST_DAY
from dga_platform.pipeline.progress import GRAPHS
from dga_platform.workspace import Workspace

JOB_DESCRIPTIONS = {
    "transformers": "From gas readings to forecasts, diagnoses, alarms and the report. A range of days is one run.",
    "meters": "From meter records to a Bayesian network and its predictions. A range of days is one run.",
}


@dg.definitions
def definitions() -> dg.Definitions:
    warnings.filterwarnings("ignore", ".*backfill_policy", dg.BetaWarning)
    settings = Workspace.from_environment(lenient=True).settings
    # The offset makes today a partition, so that it can be run before it ends.
    days = dg.DailyPartitionsDefinition(start_date=f"{FIRST_DAY:%F}", timezone=settings.time_zone.key, end_offset=1)
    jobs = [
        dg.define_asset_job(job_name(graph), dg.AssetSelection.groups(graph), description=JOB_DESCRIPTIONS[graph])
        for graph in GRAPHS
    ]
    return dg.Definitions(
        assets=[stage_asset(stage, days) for stage in STAGES],
        jobs=[*jobs, prompt_job, polling_job, tuning_job],
        schedules=[*(daily_schedule(graph, settings) for graph in GRAPHS), polling_schedule(settings)],
        sensors=[*map(late_data_sensor, GRAPHS), new_input, sql_sources, freshness_watch],
        resources={"workspace": WorkspaceResource(), "workspace_in_turn": WorkspaceResource(takes_turns=True)},
        executor=dg.in_process_executor,
    )
