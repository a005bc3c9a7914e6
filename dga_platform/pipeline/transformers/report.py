"""Writes the fleet's HTML report."""

from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.notices.health import open_problems
from dga_platform.pipeline.progress import has_input
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.pipeline.transformers.history import unit_chunks
from dga_platform.pipeline.transformers.report_reads import read_details, read_fleet, read_open_alarms
from dga_platform.report.content import RAW_DAYS, TREND_DAYS, Edition
from dga_platform.report.folder import publish
from dga_platform.report.pages import FLEET_PAGE, UNIT_FOLDER, report_pages
from dga_platform.warehouse import state
from dga_platform.warehouse.tables.forecasts import FORECASTS
from dga_platform.warehouse.tables.intake import CORRECTIONS, EVENTS, READINGS, UNITS
from dga_platform.warehouse.tables.monitoring import (
    ALARMS,
    DIAGNOSES,
    FLEET_STATUS,
    GAS_ASSESSMENTS,
    METHOD_VERDICTS,
    MONITOR_STATES,
    RANKINGS,
)
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, IMPUTED_VALUES, READING_FLAGS
from dga_platform.workspace import Workspace

PASSING = ("overdue", "behind", "late data", "interrupted")
# For sizing chunks: an hourly monitor's readings in a day.
RAW_ROWS_PER_DAY = 24


@stage(
    reads=[
        *(FLEET_STATUS, ALARMS, DIAGNOSES, GAS_ASSESSMENTS, METHOD_VERDICTS, MONITOR_STATES, FORECASTS),
        *(READINGS, UNITS, CORRECTIONS, EVENTS, CLEANED_DAYS, READING_FLAGS, BASELINE_STARTS, IMPUTED_VALUES),
    ]
)
def report(run: Run) -> Metadata:
    """reports/index.html for the newest day: the ranked fleet, and a page of evidence for each unit."""
    path = write_report(run.workspace)
    return {"path": str(path)} if path else {}


def write_report(
    workspace: Workspace, day: pd.Timestamp | None = None, trend_days: int = TREND_DAYS, raw_days: int = RAW_DAYS
) -> Path | None:
    """The fleet page's path, or None if no unit has been ranked yet.

    The newest day's report goes in the reports folder; one asked for by `day`, in a sub-folder named after it.
    """
    folder = workspace.reports if day is None else workspace.reports / f"{day:%F}"
    # What only this run can mend is no problem of its report.
    problems = [
        text
        for (kind, name), text in open_problems(workspace).items()
        if kind not in PASSING and name != "report" and not day
    ]
    with workspace.warehouse.snapshot() as reader:
        newest = reader.scalar(sa.select(sa.func.max(RANKINGS.c.day)))
        if newest is None:
            return None
        edition = Edition(
            day or pd.Timestamp(newest),
            trend_days,
            min(raw_days, trend_days),
            simulated=state.get(reader, "simulated") is not None,
            problems=problems,
            has_meter_page=day is None and has_input(reader, "meters"),
        )
        fleet = read_fleet(reader, edition.day, is_newest=day is None)
        if fleet.empty:
            raise UserError(f"no unit was ranked on {day:%F}: see `dga run --from {day:%F} --to {day:%F}`")
        alarms = read_open_alarms(reader, edition.day, is_newest=edition.day.date() == newest)
        chunks = (
            (unit_ids, read_details(reader, workspace, edition, unit_ids))
            for unit_ids in unit_chunks(fleet.unit_id, trend_days + RAW_ROWS_PER_DAY * edition.raw_days)
        )
        publish(folder, report_pages(edition, fleet, alarms, chunks), owned=UNIT_FOLDER)
    return folder / FLEET_PAGE
