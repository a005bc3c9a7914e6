"""What Dagster's UI shows of a table, a day, a check and a model."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline import lineage
from dga_platform.pipeline.gate_log import standing_results
from dga_platform.pipeline.stage import Metadata, Model, Run
from dga_platform.warehouse.registry import load_model

CHECK = "great_expectations"


def schema(table: sa.Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(each.name, str(each.type), each.comment, dg.TableColumnConstraints(nullable=bool(each.nullable)))
        for each in table.c
    ]
    return {"dagster/table_name": table.name, "dagster/column_schema": dg.TableSchema(columns)}


def by_day(run: Run, totals: Metadata) -> dict[pd.Timestamp, dict[str, Any]]:
    """Each partition's own figures. What was counted over a range is marked as that."""
    whole = totals if len(run.days) == 1 or not totals else {f"in all, {run.first:%F} to {run.last:%F}": dict(totals)}
    models = {name: value for each in run.stage.writes for name, value in _current(run, each).items()}
    return {
        day: {f"{name}: rows checked": int(tally.checked[at]) for name, tally in run.gate.tallies.items()}
        | {**run.figures.get(day, {}), **whole, **models}
        for at, day in enumerate(run.days)
    }


def of_other_datasets(run: Run) -> Iterator[dg.AssetMaterialization]:
    """For what the stage wrote that is an asset beside its own."""
    others = {each.name for each in lineage.other_datasets()}
    for dataset in run.stage.writes:
        if dataset.name in others:
            tally = run.gate.tallies.get(dataset.name)
            rows = {"rows written": int(tally.checked.sum() - tally.bad.sum())} if tally else {}
            figures = _current(run, dataset) if isinstance(dataset, Model) else rows
            yield dg.AssetMaterialization(dataset.name, f"For {run.first:%F} to {run.last:%F}", figures)


def check_result(run: Run, *, is_broken: bool) -> dg.AssetCheckResult:
    """Quarantined rows fail the check as a warning, which blocks nothing; a broken stage fails it as an error."""
    results = standing_results(run.warehouse, run.gate).sort_values("failing_rows", ascending=False, kind="stable")
    failed = results.expectation[results.failing_rows > 0].tolist()
    return dg.AssetCheckResult(
        check_name=CHECK,
        passed=not failed,
        severity=dg.AssetCheckSeverity.ERROR if is_broken or not failed else dg.AssetCheckSeverity.WARN,
        description=f"Failed: {'; '.join(failed)}" if failed else f"{len(results)} expectations hold",
        metadata={"expectations": _table(results)},
    )


def _current(run: Run, dataset: object) -> dict[str, Any]:
    """A model's newest version, whichever days were run."""
    if (
        not isinstance(dataset, Model)
        or (stored := load_model(run.warehouse, dataset.stored_as or dataset.name)) is None
    ):
        return {}
    scores = dataset.scores(stored.metrics).rename(columns=str).reset_index(names="model")
    return {"current version": stored.version, "scores beside its rivals'": _table(scores)}


def _table(frame: pd.DataFrame) -> dg.MetadataValue:
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    columns = dg.TableSchema([dg.TableColumn(name) for name in frame])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], columns)
