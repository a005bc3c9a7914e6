"""The meters' lives in short: those that failed one by one, and the rest counted by batch, office and dates."""

import json

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.factors import is_excluded
from dga_platform.pipeline.inputs.meter_import import newest_revision
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.quality.suites import in_order
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import IMPORTS
from dga_platform.warehouse.tables.meter_lives import METER_COHORTS, METER_FAILED_LIVES
from dga_platform.warehouse.tables.meters import METER_RECORDS, METERS
from dga_platform.workspace import Workspace

LIVES = (METER_COHORTS, METER_FAILED_LIVES)
_METER = METERS.c
_ALIKE = (_METER.manufacturer, _METER.batch, _METER.supply_office, _METER.in_service_from.label("started_on"))
_ENDED_IN_FAILURE = _METER.failed_on.is_not(None) & (
    _METER.removed_on.is_(None) | (_METER.removed_on >= _METER.failed_on)
)
_COHORTS = (
    sa.select(*_ALIKE, _METER.removed_on.label("ended_on"), sa.func.count().label("meters"))
    .where(_METER.in_service_from.is_not(None), ~_ENDED_IN_FAILURE)
    .group_by(*_ALIKE, _METER.removed_on)
)
_IN_ORDER = in_order("a life ends after it starts", "started_on", "ended_on")


@stage(graph="meters", reads=[METERS, METER_RECORDS], writes=LIVES)
def meter_lives(run: Run) -> Metadata:
    """When each meter's service began and ended, whether by failure, and when that became known."""
    with run.warehouse.write() as transaction:
        basis = json.dumps([newest_revision(transaction), run.settings.meters.excluded_faults])
        if state.get(transaction, "meter_lives_basis") == basis:
            return {"failures": "unchanged"}
        for table in LIVES:
            transaction.delete(table)
        transaction.execute(METER_COHORTS.insert().from_select(_COHORTS.selected_columns.keys(), _COHORTS))
        count = run.insert(transaction, METER_FAILED_LIVES, _failed_lives(run.workspace, transaction), [_IN_ORDER])
        state.put(transaction, "meter_lives_basis", basis)
    return {"failures": count}


def stored_lives(workspace: Workspace) -> pd.DataFrame:
    """The rows that a `Register` takes."""
    with workspace.warehouse.snapshot() as reader:
        return _joined(*(reader.read(sa.select(table)) for table in LIVES))


def current_lives(workspace: Workspace) -> pd.DataFrame:
    """The same, straight from the records, so that no run need come first."""
    with workspace.warehouse.snapshot() as reader:
        return _joined(reader.read(_COHORTS), _failed_lives(workspace, reader))


def _joined(cohorts: pd.DataFrame, failed: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([cohorts.assign(is_failure=False), failed.assign(meters=1)], ignore_index=True)


def _failed_lives(workspace: Workspace, reader: Reader) -> pd.DataFrame:
    record, imported = METER_RECORDS.c, IMPORTS.c
    first_import = sa.select(sa.func.min(imported.imported_at).label("at")).where(imported.undone_at.is_(None))
    brought = first_import.where(
        record.meter_id == _METER.meter_id, record.failed_on == _METER.failed_on, imported.import_id == record.import_id
    )
    told = (_METER.failed_on.label("ended_on"), *_METER["reported_on", "fault_category", "fault_type"])
    query = sa.select(*_ALIKE, *told, brought.scalar_subquery().label("imported_at"))
    failed = reader.read(query.where(_METER.in_service_from.is_not(None), _ENDED_IN_FAILURE))
    watched_from = workspace.day_of(reader.read(first_import.where(imported.kind == "meters"))["at"]).item()
    # Only a failure since the first import shows its delay by its own import. A file tells of the day before it came.
    by_import = (workspace.day_of(failed.imported_at) - DAY).where(failed.ended_on >= watched_from)
    reported_on = failed.reported_on.fillna(by_import)
    return failed.assign(
        reported_on=reported_on.mask(reported_on < failed.ended_on, failed.ended_on),
        is_failure=~is_excluded(failed, workspace.settings.meters.excluded_faults),
    )
