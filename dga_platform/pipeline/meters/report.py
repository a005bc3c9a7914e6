"""Writes the report's meter page."""

from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.meters.network import STORED_NETWORK
from dga_platform.pipeline.progress import progress_of
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.warehouse import state
from dga_platform.warehouse.tables import meters as tables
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
        *(tables.METER_FAILURES, tables.METER_EXPECTED_FAILURES, tables.METER_RECORD_COUNTS, STORED_NETWORK),
    ],
)
def meter_report(run: Run) -> Metadata:
    """reports/meters.html for the newest day: the drawn network, the causes and the worst batches."""
    path = write_meter_report(run.workspace)
    return {"path": str(path)}


def write_meter_report(workspace: Workspace) -> Path | None:
    """The page for the newest day run; None if the meter graph has not run."""
    from dga_platform.report.folder import publish
    from dga_platform.report.meters import PAGE, MeterFindings, meter_page

    with workspace.warehouse.snapshot() as reader:
        day = progress_of(reader, "meter_network").through
        if day is None:
            return None
        days, failure, expected = tables.METER_NETWORK_DAYS.c, tables.METER_FAILURES.c, tables.METER_EXPECTED_FAILURES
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
            reader.read(sa.select(expected).where(expected.c.day == day.date())),
            reader.read(sa.select(tables.METER_RECORD_COUNTS)),
            reader.scalar(
                sa.select(sa.func.count()).where(failure.is_natural_disaster, failure.failed_on <= day.date())
            ),
        )
        simulated = state.get(reader, "simulated") is not None
        has_fleet_page = progress_of(reader, "diagnoses").through is not None
    publish(workspace.reports, [(PAGE, meter_page(findings, simulated=simulated, has_fleet_page=has_fleet_page))])
    return workspace.reports / PAGE
