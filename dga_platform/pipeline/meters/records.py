"""The meter graph's first stages: the records, and the factors of each failure."""

import json

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.factors import FACTORS, LEVELS, failure_factors
from dga_platform.pipeline.inputs.meter_import import newest_revision
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.quality.suites import RowTest
from dga_platform.warehouse import state
from dga_platform.warehouse.changes import changes_since
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.meters import (
    METER_BATCHES,
    METER_FAILURES,
    METER_RECORD_COUNTS,
    METER_RECORDS,
    METERS,
)
from dga_platform.workspace import Workspace

_LEARNED_FROM_ARE_USABLE = RowTest(
    "a failure that is learned from has a type and follows its installation",
    lambda rows: rows.excluded_because.notna() | (rows.fault_type.notna() & ~(rows.failed_on < rows.installed_on)),
)


@stage(graph="meters", writes=[METERS, METER_RECORDS, METER_BATCHES, METER_RECORD_COUNTS])
def meter_records(run: Run) -> Metadata:
    """Meter records from `dga import meters` and the inbox, joined by meter and batch, and counted by problem."""
    from dga_platform.pipeline.inputs.raw import take_in

    take_in(run.workspace, ("meters",))
    with run.warehouse.write() as transaction:
        revision = str(newest_revision(transaction))
        if state.get(transaction, "meter_revision_counted") != revision:
            counted = sa.func.count().label("records"), sa.func.count(METERS.c.failed_on).label("failures")
            counts = transaction.read(sa.select(METERS.c.problem, *counted).group_by(METERS.c.problem))
            transaction.delete(METER_RECORD_COUNTS)
            run.insert(transaction, METER_RECORD_COUNTS, counts.fillna({"problem": "none"}))
            state.put(transaction, "meter_revision_counted", revision)
        counts = transaction.read(sa.select(METER_RECORD_COUNTS))
    kinds = counts.records.groupby(counts.problem.str.split(":").str[0]).sum()
    return {"meters": int(kinds.sum())} | {kind: int(kinds.get(kind, 0)) for kind in ("incomplete", "impossible")}


@stage(graph="meters", reads=[METERS], writes=[METER_FAILURES])
def meter_failures(run: Run) -> Metadata:
    """Each failure's factors, with storage and running time in bands. Natural disasters are marked and set aside."""
    excluded = run.settings.meters.excluded_faults
    with run.warehouse.write() as transaction:
        since = changes_since(transaction, run.progress.change_id, ("meters",)).first_day.min()
        if state.get(transaction, "meter_excluded_faults") != json.dumps(excluded):
            since = pd.Timestamp.min
            state.put(transaction, "meter_excluded_faults", json.dumps(excluded))
        if pd.isna(since):
            return {"failures redone": 0}
        failed = transaction.read(sa.select(METERS).where(METERS.c.failed_on >= since.date()))
        failures = failure_factors(failed, excluded)
        transaction.delete(METER_FAILURES, METER_FAILURES.c.failed_on >= since.date())
        count = run.insert(transaction, METER_FAILURES, failures, [_LEARNED_FROM_ARE_USABLE])
    return {"failures redone": count, "of them set aside": int(failures.excluded_because.notna().sum())}


def usable_failures(reader: Reader, through: pd.Timestamp) -> pd.DataFrame:
    """The failures to learn from, in an order that is the same on every database."""
    failure = METER_FAILURES.c
    query = sa.select(failure.meter_id, failure.failed_on, *(failure[name] for name in (*FACTORS, *LEVELS.values())))
    found = reader.read(query.where(failure.excluded_because.is_(None), failure.failed_on <= through.date()))
    return found.sort_values(["failed_on", "meter_id"], ignore_index=True)


def current_failures(workspace: Workspace) -> pd.DataFrame:
    """The usable failures through today, straight from the records, so that no run need come first."""
    failed = workspace.warehouse.read(sa.select(METERS).where(METERS.c.failed_on <= workspace.today().date()))
    failures = failure_factors(failed, workspace.settings.meters.excluded_faults)
    return failures[failures.excluded_because.isna()]
