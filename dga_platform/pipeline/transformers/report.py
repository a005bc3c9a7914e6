"""Writes the fleet's HTML report."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from dga_platform.errors import UserError
from dga_platform.pipeline.notices.health import open_problems
from dga_platform.pipeline.progress import has_input, progress_of
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.pipeline.transformers.listings import newest_ranked_day, read_plan
from dga_platform.pipeline.transformers.report_reads import read_period, read_series
from dga_platform.pipeline.transformers.series_reads import unit_chunks
from dga_platform.pipeline.transformers.story_reads import read_fleet, read_open_alarms, read_records
from dga_platform.process import shared_map
from dga_platform.report.content import RAW_DAYS, SUMMARY_DAYS, TREND_DAYS, Edition, Plan
from dga_platform.report.folder import Page, Staging, write_folder
from dga_platform.report.pages import FLEET_PAGE, UNIT_FOLDER, Chunk, fleet_pages, unit_pages
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.equipment import OIL_CONDITION, OIL_RESULTS
from dga_platform.warehouse.tables.forecasts import FORECASTS
from dga_platform.warehouse.tables.intake import (
    CORRECTIONS,
    EVENTS,
    MEASUREMENTS,
    READINGS,
    SAMPLE_DETAILS,
    UNIT_SOURCES,
    UNITS,
)
from dga_platform.warehouse.tables.lab import GASSING_EVENTS, LAB_SAMPLES, LAB_TRENDS, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.monitoring import (
    ALARMS,
    DIAGNOSES,
    FLEET_STATUS,
    GAS_ASSESSMENTS,
    METHOD_VERDICTS,
    MONITOR_STATES,
)
from dga_platform.warehouse.tables.sampling import SAMPLE_PLAN
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, IMPUTED_VALUES, READING_FLAGS
from dga_platform.workspace import Workspace

PASSING = ("overdue", "behind", "late data", "interrupted")
# For sizing chunks: an hourly monitor's readings in a day.
RAW_ROWS_PER_DAY = 24


@stage(
    reads=[
        *(FLEET_STATUS, ALARMS, DIAGNOSES, GAS_ASSESSMENTS, METHOD_VERDICTS, MONITOR_STATES, FORECASTS),
        *(READINGS, UNITS, CORRECTIONS, EVENTS, CLEANED_DAYS, READING_FLAGS, BASELINE_STARTS, IMPUTED_VALUES),
        *(SAMPLE_PLAN, LAB_SAMPLES, SUSPECT_SAMPLES, LAB_TRENDS, GASSING_EVENTS),
        *(OIL_CONDITION, OIL_RESULTS, MEASUREMENTS, SAMPLE_DETAILS, UNIT_SOURCES),
    ]
)
def report(run: Run) -> Metadata:
    """reports/index.html for the newest day: the ranked fleet, each unit's story, the plan and a summary."""
    path = write_report(run.workspace)
    return {"path": str(path)} if path else {}


def write_report(
    workspace: Workspace,
    day: pd.Timestamp | None = None,
    trend_days: int = TREND_DAYS,
    raw_days: int = RAW_DAYS,
    since: pd.Timestamp | None = None,
) -> Path | None:
    """The fleet page's path, or None if no day has been run yet. The summary starts on `since`.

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
        # A day that was run and ranked nothing gets an empty report, in place of one whose input is gone.
        newest = newest_ranked_day(reader) or progress_of(reader, "fleet_status").through
        if newest is None:
            return None
        edition = Edition(
            day or newest,
            trend_days,
            min(raw_days, trend_days),
            simulated=state.get(reader, "simulated") is not None,
            problems=problems,
            has_meter_page=day is None and has_input(reader, "meters"),
            has_plan_page=day is None,
        )
        if since and since > edition.day:
            raise UserError(f"--since {since:%F} is after the report's day, {edition.day:%F}")
        fleet = read_fleet(reader, edition.day, is_newest=day is None)
        if day and fleet.empty:
            raise UserError(f"no unit was ranked on {day:%F}: see `dga run --from {day:%F} --to {day:%F}`")
        first = since or edition.day - (SUMMARY_DAYS - 1) * DAY
        pages = _pages(reader, workspace, folder, edition, fleet, first, is_past=edition.day < newest)
        write_folder(folder, pages, UNIT_FOLDER)
    return folder / FLEET_PAGE


def _pages(
    reader: Reader,
    workspace: Workspace,
    folder: Path,
    edition: Edition,
    fleet: pd.DataFrame,
    first: pd.Timestamp,
    *,
    is_past: bool,
) -> Iterator[Page]:
    day, staging = edition.day, Staging(folder)
    alarms = read_open_alarms(reader, day, is_past=is_past)
    chunks = (
        Chunk(
            edition,
            fleet[fleet.unit_id.isin(unit_ids)],
            alarms[alarms.unit_id.isin(unit_ids)],
            read_records(reader, workspace, unit_ids, day, is_past=is_past, through=day),
            read_series(reader, workspace, edition, unit_ids),
            staging,
        )
        for unit_ids in unit_chunks(fleet.unit_id, edition.trend_days + RAW_ROWS_PER_DAY * edition.raw_days)
    )
    listed = []
    for pages, units in shared_map(unit_pages, chunks):
        yield from pages
        listed += units
    ahead_days = workspace.settings.sampling.ahead_days
    plan = Plan(read_plan(reader, workspace), workspace.today(), ahead_days) if edition.has_plan_page else None
    yield from fleet_pages(edition, listed, plan, read_period(reader, workspace, first, day, is_past=is_past))
