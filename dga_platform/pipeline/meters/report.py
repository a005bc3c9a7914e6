"""Writes the report's meter page."""

from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.batch_alarms import CAUSE
from dga_platform.pipeline.meters.network import STORED_NETWORK
from dga_platform.pipeline.progress import progress_of
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.report.meter_batches import BatchFindings
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables import meter_lives as lives
from dga_platform.warehouse.tables import meters as tables
from dga_platform.warehouse.tables.monitoring import ALARMS
from dga_platform.warehouse.tables.operations import MODELS
from dga_platform.workspace import Workspace


@stage(
    graph="meters",
    reads=[
        *(
            tables.METER_NETWORK_DAYS,
            tables.METER_NETWORK_NODES,
            tables.METER_FACTOR_INFORMATION,
            tables.METER_STANDOUTS,
        ),
        *(tables.METER_FAILURES, tables.METER_RECORD_COUNTS, STORED_NETWORK),
        *(lives.METER_EXPECTED_FAILURES, lives.METER_FAILURE_FORECASTS, lives.METER_SURVIVAL, lives.METER_REPLACEMENTS),
        *(lives.METER_SUSPECT_BATCHES, lives.METER_COHORTS, lives.METER_FAILED_LIVES, ALARMS),
    ],
)
def meter_report(run: Run) -> Metadata:
    """reports/meters.html for the newest day: bad batches, the failures to expect, the network and causes."""
    path = write_meter_report(run.workspace)
    return {"path": str(path)}


def write_meter_report(workspace: Workspace) -> Path | None:
    """The page for the newest day run; None if the meter graph has not run."""
    from dga_platform.report.folder import write_folder
    from dga_platform.report.meters import PAGE, MeterFindings, meter_page

    with workspace.warehouse.snapshot() as reader:
        day = progress_of(reader, "meter_network").through
        if day is None:
            return None
        days, failure = tables.METER_NETWORK_DAYS.c, tables.METER_FAILURES.c
        used = (MODELS.c.name == days.name) & (MODELS.c.version == days.model) & (days.day == day.date())
        model = next((row._asdict() for row in reader.rows(sa.select(MODELS).where(used))), None)

        def of_model(table: sa.Table) -> pd.DataFrame:
            return reader.read(sa.select(table).where(table.c.model == (model["version"] if model else "")))

        findings = MeterFindings(
            day,
            model,
            of_model(tables.METER_NETWORK_NODES),
            of_model(tables.METER_FACTOR_INFORMATION),
            of_model(tables.METER_STANDOUTS),
            _batch_findings(reader, day, workspace.settings.meters.rate_window_days),
            reader.read(sa.select(tables.METER_RECORD_COUNTS)),
            reader.scalar(
                sa.select(sa.func.count()).where(failure.is_natural_disaster, failure.failed_on <= day.date())
            ),
        )
        simulated = state.get(reader, "simulated") is not None
        has_fleet_page = progress_of(reader, "diagnoses").through is not None
    write_folder(workspace.reports, [(PAGE, meter_page(findings, simulated=simulated, has_fleet_page=has_fleet_page))])
    return workspace.reports / PAGE


def _batch_findings(reader: Reader, day: pd.Timestamp, window_days: int) -> BatchFindings:
    def of_day(table: sa.Table) -> pd.DataFrame:
        return reader.read(sa.select(table).where(table.c.day == day.date()))

    life, cohort, alarm = lives.METER_FAILED_LIVES.c, lives.METER_COHORTS.c, ALARMS.c
    known_on = sa.func.coalesce(life.reported_on, life.ended_on)
    by_fault = sa.select(life.batch, life.fault_type, sa.func.count().label("failures"))
    serving = sa.select(sa.func.sum(cohort.meters)).where(
        cohort.started_on <= day.date(), cohort.ended_on.is_(None) | (cohort.ended_on > day.date())
    )
    yet_to_fail = sa.select(sa.func.count()).where(life.started_on <= day.date(), known_on > day.date())
    return BatchFindings(
        (reader.scalar(serving) or 0) + reader.scalar(yet_to_fail),
        window_days,
        of_day(lives.METER_EXPECTED_FAILURES),
        of_day(lives.METER_FAILURE_FORECASTS),
        of_day(lives.METER_SURVIVAL),
        of_day(lives.METER_REPLACEMENTS),
        of_day(lives.METER_SUSPECT_BATCHES),
        reader.read(by_fault.where(life.is_failure, known_on <= day.date()).group_by(life.batch, life.fault_type)),
        reader.read(sa.select(ALARMS).where(alarm.cause == CAUSE, alarm.closed_on.is_(None))),
    )
