"""Pruning of old daily results. Each can be made again by running its day."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.progress import GRAPHS, RUN_LOCK, progress_of
from dga_platform.pipeline.stage import DAY, Stage
from dga_platform.warehouse import state
from dga_platform.warehouse.changes import forget_repeats
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.forecasts import SELECTED_FEATURES, STORED_FORECASTS
from dga_platform.warehouse.tables.journal import NEWS
from dga_platform.warehouse.tables.meter_lives import (
    METER_EXPECTED_FAILURES,
    METER_FAILURE_FORECASTS,
    METER_FAILURE_RATES,
    METER_REPLACEMENTS,
    METER_SURVIVAL,
)
from dga_platform.warehouse.tables.monitoring import GAS_ASSESSMENTS, OUTLOOKS, RANKINGS
from dga_platform.warehouse.tables.operations import QUALITY_RESULTS, STAGE_DAYS
from dga_platform.workspace import KEPT_DAYS, Workspace

PRUNED = [
    STORED_FORECASTS.c.issued_on,
    SELECTED_FEATURES.c.day,
    GAS_ASSESSMENTS.c.day,
    RANKINGS.c.day,
    OUTLOOKS.c.day,
    METER_FAILURE_RATES.c.day,
    METER_EXPECTED_FAILURES.c.day,
    METER_FAILURE_FORECASTS.c.day,
    QUALITY_RESULTS.c.day,
]
NEWEST_DAY_ONLY = [NEWS, METER_SURVIVAL, METER_REPLACEMENTS]


def prune_before(workspace: Workspace, day: pd.Timestamp) -> dict[str, int]:
    """The rows deleted, by table."""
    warehouse = workspace.warehouse
    with warehouse.exclusive(RUN_LOCK), warehouse.write() as transaction:
        latest = (_newest_day(transaction) or day + KEPT_DAYS * DAY) - KEPT_DAYS * DAY
        if day > latest:
            raise UserError(f"the last {KEPT_DAYS} days run are always kept: choose {latest:%F} or earlier")
        before = max(f"{day:%F}", state.get(transaction, "pruned_before") or "")
        state.put(transaction, "pruned_before", before)
        return {column.table.name: transaction.delete(column.table, column < day.date()) for column in PRUNED}


def prune_by_settings(workspace: Workspace) -> dict[str, int]:
    warehouse, days = workspace.warehouse, STAGE_DAYS.c
    with warehouse.write() as transaction:
        seen = sa.select(sa.func.max(days.change_id).label("seen")).where(days.change_id > 0).group_by(days.asset)
        deleted = {
            "changes": forget_repeats(
                transaction, transaction.scalar(sa.select(sa.func.min(seen.subquery().c.seen))) or 0
            )
        }
    newest, kept = _newest_day(warehouse), workspace.settings.keep_days
    return deleted | (prune_before(workspace, newest - kept * DAY) if newest and kept != "all" else {})


def is_pruned(reader: Reader, stage: Stage, days: pd.DatetimeIndex) -> np.ndarray:
    """Whether all that the stage keeps of each day has been pruned, so that there is nothing to repair."""
    is_prunable = bool(stage.writes) and {*stage.writes} <= {*NEWEST_DAY_ONLY, *(column.table for column in PRUNED)}
    return is_prunable & (days < pd.Timestamp(state.get(reader, "pruned_before") or days[0]))


def _newest_day(reader: Reader) -> pd.Timestamp | None:
    newest = [progress_of(reader, stages_of(graph)[-1].name).through for graph in GRAPHS]
    return min(filter(None, newest), default=None)
