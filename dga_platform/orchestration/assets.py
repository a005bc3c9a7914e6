"""Each stage as a daily-partitioned asset with a blocking check, and every other table, view and model as an asset."""

from collections.abc import Iterator
from datetime import timedelta
from importlib.metadata import version

import dagster as dg
import pandas as pd

from dga_platform.errors import one_line
from dga_platform.orchestration import metadata
from dga_platform.orchestration.partitions import offer_days_run
from dga_platform.orchestration.resources import logging_to
from dga_platform.pipeline import lineage
from dga_platform.pipeline.gate import BrokenStage
from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.notices.health import announce_failure
from dga_platform.pipeline.plan import has_data
from dga_platform.pipeline.stage import Dataset, Model, NotReady, Run, Stage
from dga_platform.warehouse import catalog
from dga_platform.workspace import Workspace

# As `overdue` in pipeline_health.
FRESH_FOR = timedelta(hours=36)


def stage_asset(stage: Stage, days: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
    own = [each for each in catalog.published() if each.name == stage.name]
    spec = dg.AssetSpec(
        stage.name,
        description=stage.description,
        group_name=stage.graph,
        deps=sorted(lineage.parents_of_stage(stage)),
        partitions_def=days,
        metadata=metadata.schema(own[0]) if own else {},
        kinds={"python", "sql"},
        code_version=version("dga-platform"),
        freshness_policy=dg.FreshnessPolicy.time_window(FRESH_FOR),
        skippable=True,
    )
    check = dg.AssetCheckSpec(
        metadata.CHECK,
        asset=stage.name,
        blocking=True,
        description=f"Great Expectations' suites for {', '.join(each.name for each in stage.writes)}, before the write",
    )

    @dg.multi_asset(
        name=stage.name,
        specs=[spec],
        check_specs=[check] if stage.writes else [],
        can_subset=True,  # which lets it skip its check
        backfill_policy=dg.BackfillPolicy.single_run(),
        op_tags={"dagster/priority": -STAGES.index(stage)},
    )
    def materialise(
        context: dg.AssetExecutionContext, workspace_in_turn: dg.ResourceParam[Workspace]
    ) -> Iterator[dg.AssetCheckResult | dg.MaterializeResult | dg.AssetMaterialization]:
        if not context.selected_asset_keys:
            raise dg.Failure("This check runs before the write, so it cannot run alone: materialise the asset.")
        workspace, span = workspace_in_turn, context.partition_key_range
        try:
            if not has_data(workspace, stage.graph):
                context.log.warning(f"Skipped: nothing has been imported for the {stage.graph} graph.")
                return
            run = Run(workspace, stage, pd.Timestamp(span.start), pd.Timestamp(span.end))
            with logging_to(context.log):
                totals = run.execute()
        except NotReady as error:
            context.log.warning(f"Skipped: {error}.")
            return
        except Exception as error:
            announce_failure(workspace, stage.name, error)
            if isinstance(error, BrokenStage):
                yield metadata.check_result(run, is_broken=True)
            raise dg.Failure(one_line(error)) from error
        if not run.after:
            offer_days_run(workspace)
        for day, figures in metadata.by_day(run, totals).items():
            context.add_asset_metadata(figures, partition_key=f"{day:%F}")
        yield dg.MaterializeResult(check_results=[metadata.check_result(run, is_broken=False)] if stage.writes else [])
        yield from metadata.of_other_datasets(run)

    return materialise


def dataset_asset(dataset: Dataset) -> dg.AssetSpec:
    """It is written by a stage's asset, by a command, or is a view, so it cannot be run by itself."""
    return dg.AssetSpec(
        dataset.name,
        description=dataset.comment,
        group_name=lineage.group_of(dataset),
        deps=sorted(lineage.parents_of(dataset)),
        metadata={} if isinstance(dataset, Model) else metadata.schema(dataset),
        kinds={"model" if isinstance(dataset, Model) else "view" if catalog.sources(dataset) else "table"},
    )
