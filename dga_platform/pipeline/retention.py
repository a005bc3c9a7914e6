"""Pruning of old daily results. Each can be made again by running its day."""

import pandas as pd

from dga_platform.errors import UserError
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.progress import GRAPHS, RUN_LOCK, progress_of
from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse.tables.forecasts import FORECASTS, SELECTED_FEATURES
from dga_platform.warehouse.tables.meter_lives import (
    METER_EXPECTED_FAILURES,
    METER_FAILURE_FORECASTS,
    METER_FAILURE_RATES,
)
from dga_platform.warehouse.tables.monitoring import GAS_ASSESSMENTS, METHOD_VERDICTS, OUTLOOKS, RANKINGS
from dga_platform.warehouse.tables.operations import QUALITY_RESULTS
from dga_platform.workspace import Workspace

KEPT_DAYS = 31
PRUNED = [
    FORECASTS.c.issued_on,
    SELECTED_FEATURES.c.day,
    GAS_ASSESSMENTS.c.day,
    METHOD_VERDICTS.c.day,
    RANKINGS.c.day,
    OUTLOOKS.c.day,
    METER_FAILURE_RATES.c.day,
    METER_EXPECTED_FAILURES.c.day,
    METER_FAILURE_FORECASTS.c.day,
    QUALITY_RESULTS.c.day,
]


def prune_before(workspace: Workspace, day: pd.Timestamp) -> dict[str, int]:
    """The rows deleted, by table."""
    warehouse = workspace.warehouse
    with warehouse.exclusive(RUN_LOCK), warehouse.write() as transaction:
        newest = [progress_of(transaction, stages_of(graph)[-1].name).through for graph in GRAPHS]
        latest = min(filter(None, newest), default=day + KEPT_DAYS * DAY) - KEPT_DAYS * DAY
        if day > latest:
            raise UserError(f"the last {KEPT_DAYS} days run are always kept: choose {latest:%F} or earlier")
        return {column.table.name: transaction.delete(column.table, column < day.date()) for column in PRUNED}
