"""The code location that workspace.yaml, `dga ui` and `dga run` load."""

import itertools
import warnings
from typing import Any

import dagster as dg

from dga_platform.orchestration.arrivals import new_input, polling_job, polling_schedule, prompt_job, sql_sources
from dga_platform.orchestration.assets import dataset_asset, stage_asset
from dga_platform.orchestration.partitions import daily_partitions
from dga_platform.orchestration.repairs import late_data_sensor, repair_job
from dga_platform.orchestration.resources import WorkspaceResource
from dga_platform.orchestration.runs import job_name
from dga_platform.orchestration.schedules import daily_schedule, freshness_watch
from dga_platform.orchestration.tuning import tuning_job
from dga_platform.orchestration.upkeep import upkeep_job, upkeep_schedule
from dga_platform.pipeline.graphs import STAGES, stages_of
from dga_platform.pipeline.lineage import other_datasets
from dga_platform.pipeline.progress import GRAPHS
from dga_platform.workspace import Workspace

JOB_DESCRIPTIONS = {
    "transformers": "From gas readings to forecasts, diagnoses, alarms and the report. A range of days is one run.",
    "meters": "From meter records to a Bayesian network and its predictions. A range of days is one run.",
}


@dg.definitions
def definitions() -> dg.Definitions:
    warnings.filterwarnings("ignore", ".*(backfill_policy|owners)", dg.BetaWarning)
    workspace = Workspace.from_environment(lenient=True)
    settings, days = workspace.settings, daily_partitions(workspace)
    jobs: dict[str, list[Any]] = {
        graph: [
            dg.define_asset_job(
                job_name(graph), [stage.name for stage in stages_of(graph)], description=JOB_DESCRIPTIONS[graph]
            ),
            repair_job(graph),
        ]
        for graph in GRAPHS
    }
    return dg.Definitions(
        assets=[*(stage_asset(stage, days) for stage in STAGES), *map(dataset_asset, other_datasets())],
        jobs=[*itertools.chain(*jobs.values()), prompt_job, polling_job, tuning_job, upkeep_job],
        schedules=[
            *(daily_schedule(graph, settings) for graph in GRAPHS),
            polling_schedule(settings),
            upkeep_schedule(settings),
        ],
        sensors=[*itertools.starmap(late_data_sensor, jobs.items()), new_input, sql_sources, freshness_watch],
        resources={"workspace": WorkspaceResource(), "workspace_in_turn": WorkspaceResource(takes_turns=True)},
        executor=dg.in_process_executor,
    )
