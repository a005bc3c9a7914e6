"""The first stage: whatever has arrived becomes raw readings."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.gases import ppm_columns
from dga_platform.pipeline.inputs.import_log import COUNTS, Summary
from dga_platform.pipeline.inputs.inbox import load_inbox, waiting_files
from dga_platform.pipeline.inputs.pull import pull_sources
from dga_platform.pipeline.inputs.reading_counts import READINGS_PER_CHUNK, chunks_by_readings, count_readings
from dga_platform.pipeline.notices import problems
from dga_platform.pipeline.stage import DAY, UNITS_PER_QUERY, Metadata, Run, stage
from dga_platform.pipeline.transformers.series_reads import unit_chunks
from dga_platform.quality.drift import DRIFT_RULES, daily_drift
from dga_platform.warehouse.tables.intake import (
    CORRECTIONS,
    EVENTS,
    FAULT_CASES,
    IMPORT_REPEATS,
    IMPORTS,
    INBOX_FILES,
    MEASUREMENTS,
    READINGS,
    REJECTED_ROWS,
    SAMPLE_DETAILS,
    SUPERSEDED,
    UNIT_SOURCES,
    UNITS,
)
from dga_platform.workspace import IMPORT_KINDS, Workspace

log = logging.getLogger(__name__)

TRANSFORMER_KINDS = ("readings", "cases", "units", "events", "corrections")


def take_in(workspace: Workspace, kinds: Collection[str] = IMPORT_KINDS) -> Counter[str]:
    """Loads the inbox and, with readings, the SQL sources. What cannot be loaded is logged and holds up nothing."""
    summaries = load_inbox(workspace, kinds)
    if "readings" in kinds:
        summaries += [outcome for outcome in pull_all(workspace) if isinstance(outcome, Summary)]
    return sum((summary.counts for summary in summaries), Counter())


def pull_all(workspace: Workspace) -> list[Summary | str]:
    outcomes = pull_sources(workspace)
    for name, outcome in outcomes.items():
        if isinstance(outcome, Summary):
            log.info(outcome.lines()[0])
        else:
            log.warning(outcome)
        problems.report(workspace, problems.FAILING_SOURCE, name, outcome if isinstance(outcome, str) else None)
    return list(outcomes.values())


def has_waiting_input(workspace: Workspace, kinds: Collection[str]) -> bool:
    """Whether `take_in` could bring anything. SQL sources are not asked: they always might."""
    return bool(("readings" in kinds and workspace.settings.sql_sources) or waiting_files(workspace, kinds))


@stage(
    writes=[
        *(READINGS, MEASUREMENTS, SAMPLE_DETAILS, UNITS, EVENTS, CORRECTIONS, FAULT_CASES, *SUPERSEDED.values()),
        *(IMPORTS, IMPORT_REPEATS, REJECTED_ROWS, INBOX_FILES, UNIT_SOURCES),
    ],
    redone_by=["readings"],
)
def readings(run: Run) -> Metadata:
    """Readings as received from `dga import`, the inbox, SQL sources and devices, with units, events and cases."""
    counts = take_in(run.workspace, TRANSFORMER_KINDS)
    run.gate.check(READINGS, pd.DataFrame())
    levels = [_checked_levels(run, unit_ids, days) for unit_ids, days in _chunks(run)]
    if levels and run.only is None:
        # An open day has yet to hear from most monitors.
        drift = daily_drift(pd.concat(levels), run.days[run.days < run.workspace.today()])
        run.gate.check("drift", drift, DRIFT_RULES, tolerated=1)
    return {f"rows {name}": counts[name] for name in COUNTS}


def _chunks(run: Run) -> Iterator[tuple[list[str], pd.DatetimeIndex]]:
    """The days begin with the one before the run's, which drift is measured from."""
    days = run.days.insert(0, run.first - DAY)
    active = sa.select(UNIT_SOURCES.c.unit_id).where(UNIT_SOURCES.c.sampled_at >= run.workspace.start_of(days[0]))
    for units in unit_chunks(run.narrowed(run.warehouse.read(active.distinct()).unit_id), 1, UNITS_PER_QUERY):
        sizes = count_readings(run.workspace, units, days[0], days[-1])
        for chunk in chunks_by_readings(sizes[sizes > 0]):
            step = max(len(days) * READINGS_PER_CHUNK // sizes[chunk].sum(), 1)
            yield from ((chunk, days[at : at + step]) for at in range(0, len(days), step))


def _checked_levels(run: Run, unit_ids: list[str], days: pd.DatetimeIndex) -> pd.DataFrame:
    """Each monitor's median gases by day."""
    start, end = run.workspace.start_of(days[0]), run.workspace.start_of(days[-1] + DAY)
    these = READINGS.c.unit_id.in_(unit_ids), READINGS.c.sampled_at >= start, READINGS.c.sampled_at < end
    rows = run.warehouse.read(sa.select(READINGS).where(*these))
    rows["day"] = run.workspace.day_of(rows["sampled_at"])
    # Raw readings stay as they came: one that fails is listed here, and cleaning keeps it out of the analysis.
    run.gate.check(READINGS, rows[rows.day >= run.first], tolerated=1)
    return rows[rows.source == "monitor"].groupby(["unit_id", "day"], as_index=False)[ppm_columns()].median()
