"""The first stage: whatever has arrived becomes raw readings."""

import logging
from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa

from dga_platform.pipeline.inputs.import_log import COUNTS, Summary
from dga_platform.pipeline.inputs.inbox import load_inbox, waiting_files
from dga_platform.pipeline.inputs.pull import pull_sources
from dga_platform.pipeline.notices import problems
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.warehouse.tables.intake import (
    CORRECTIONS,
    EVENTS,
    FAULT_CASES,
    MEASUREMENTS,
    READINGS,
    REJECTED_ROWS,
    SAMPLE_DETAILS,
    UNIT_SOURCES,
    UNITS,
)
from dga_platform.workspace import IMPORT_KINDS, Workspace

log = logging.getLogger(__name__)

TRANSFORMER_KINDS = ("readings", "cases", "units", "events", "corrections")
UNIT_DAYS_PER_CHECK = 100_000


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


@stage(tables=[READINGS, REJECTED_ROWS, UNITS, EVENTS, FAULT_CASES, MEASUREMENTS, SAMPLE_DETAILS, CORRECTIONS])
def readings(run: Run) -> Metadata:
    """Readings as received from `dga import`, the inbox, SQL sources and devices, with units, events and cases."""
    counts = take_in(run.workspace, TRANSFORMER_KINDS)
    start, end = run.workspace.start_of(run.first), run.workspace.start_of(run.last + DAY)
    active = sa.select(UNIT_SOURCES.c.unit_id).where(UNIT_SOURCES.c.sampled_at >= start).distinct()
    units = [row.unit_id for row in run.warehouse.rows(active)]
    sampled_at, sampled = READINGS.c.sampled_at, 0
    step = min(max(UNIT_DAYS_PER_CHECK // len(run.days), 1), 10_000)
    for first in range(0, max(len(units), 1), step):
        these = READINGS.c.unit_id.in_(units[first : first + step])
        rows = run.warehouse.read(sa.select(READINGS).where(these, sampled_at >= start, sampled_at < end))
        # Raw readings stay as they came: one that fails is listed here, and cleaning keeps it out of the analysis.
        run.gate.check(READINGS, rows.assign(day=run.workspace.day_of(rows["sampled_at"])), tolerated=1.0)
        sampled += len(rows)
    return {"readings": sampled} | {f"rows {name}": counts[name] for name in COUNTS}
