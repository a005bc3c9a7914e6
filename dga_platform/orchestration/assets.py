"""Each stage as a daily-partitioned asset whose Great Expectations gate is a blocking check."""

from collections.abc import Iterator

import dagster as dg
import pandas as pd

from dga_platform.errors import one_line
from dga_platform.orchestration.resources import logging_to
from dga_platform.pipeline.gate import BrokenStage, Gate
from dga_platform.pipeline.notices.health import announce_failure
from dga_platform.pipeline.stage import Run, Stage
from dga_platform.workspace import Workspace

CHECK = "great_expectations"
# Steps that are ready run in this order: first what people wait for, and last the report, which shows all the rest.
PRIORITY = {
    "diagnoses": 3,
    "alarms": 3,
    "fleet_status": 2,
    "cleaned_days": 1,
    "training_cases": 1,
    "fault_model": 1,
    "report": -1,
}


def stage_asset(stage: Stage, days: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage.name,
        description=stage.description,
        group_name=stage.graph,
        deps=stage.after,
        partitions_def=days,
        backfill_policy=dg.BackfillPolicy.single_run(),
        check_specs=[dg.AssetCheckSpec(CHECK, asset=stage.name, blocking=True, description="Gates the write")],
        required_resource_keys={"workspace_in_turn"},
        metadata=_table_metadata(stage),
        op_tags={"dagster/priority": PRIORITY.get(stage.name, 0)},
        kinds={"python", "sql"},
    )
    def materialise(context: dg.AssetExecutionContext) -> Iterator[dg.AssetCheckResult | dg.MaterializeResult]:
        workspace: Workspace = context.resources.workspace_in_turn
        span = context.partition_key_range
        try:
            run = Run(workspace, stage, pd.Timestamp(span.start), pd.Timestamp(span.end))
            with logging_to(context.log):
                metadata = run.execute()
        except Exception as error:
            announce_failure(workspace, stage.name, error)
            if stage.is_optional:
                failure = dg.AssetCheckResult(
                    check_name=CHECK, passed=False, severity=dg.AssetCheckSeverity.WARN, description=one_line(error)
                )
                yield dg.MaterializeResult(
                    metadata={"failed, so verdicts do without it": one_line(error)}, check_results=[failure]
                )
                return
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
