"""Each stage as a daily-partitioned asset whose Great Expectations gate is a blocking check."""

from collections.abc import Iterator

import dagster as dg
import pandas as pd

from dga_platform.errors import one_line
from dga_platform.pipeline.gate import BrokenStage, Gate
from dga_platform.pipeline.stage import Run, Stage
from dga_platform.pipeline.watchdog import announce_failure
from dga_platform.workspace import Workspace

CHECK = "great_expectations"


def stage_asset(stage: Stage, days: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage.name,
        description=stage.description,
        group_name=stage.graph,
        deps=stage.after,
        partitions_def=days,
        backfill_policy=dg.BackfillPolicy.single_run(),
        check_specs=[dg.AssetCheckSpec(CHECK, asset=stage.name, blocking=True, description="Gates the write")],
        required_resource_keys={"workspace"},
        metadata=_table_metadata(stage),
        kinds={"python", "sql"},
    )
    def materialise(context: dg.AssetExecutionContext) -> Iterator[dg.AssetCheckResult | dg.MaterializeResult]:
        workspace: Workspace = context.resources.workspace
        span = context.partition_key_range
        try:
            run = Run(workspace, stage, pd.Timestamp(span.start), pd.Timestamp(span.end))
            metadata = run.execute()
        except Exception as error:
            announce_failure(workspace, stage.name, error)
            if isinstance(error, BrokenStage):
                yield _check_result(run.gate, broken=True)
            raise dg.Failure(one_line(error)) from error
        yield dg.MaterializeResult(metadata=dict(metadata), check_results=[_check_result(run.gate, broken=False)])

    return materialise


def _check_result(gate: Gate, *, broken: bool) -> dg.AssetCheckResult:
    """Quarantined rows fail the check as a warning, which blocks nothing; a broken stage fails it as an error."""
    failed = {name: int(counts.sum()) for name, counts in gate.failures.items() if counts.any()}
    return dg.AssetCheckResult(
        check_name=CHECK,
        passed=not failed,
        severity=dg.AssetCheckSeverity.ERROR if broken or not failed else dg.AssetCheckSeverity.WARN,
        metadata={"expectations": len(gate.failures), "failing rows": failed},
    )


def _table_metadata(stage: Stage) -> dict[str, object]:
    if not stage.tables:
        return {}
    main = stage.tables[0]
    columns = [
        dg.TableColumn(each.name, str(each.type), each.comment, dg.TableColumnConstraints(nullable=bool(each.nullable)))
        for each in main.c
    ]
    return {
        "dagster/table_name": main.name,
        "dagster/column_schema": dg.TableSchema(columns),
        "tables": ", ".join(table.name for table in stage.tables),
    }
