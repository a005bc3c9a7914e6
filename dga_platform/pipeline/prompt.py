"""The prompt path: the daily stages' own code judges and announces new input at once, while its day is open."""

import sqlalchemy as sa

from dga_platform.pipeline.inputs.inbox import load_inbox, waiting_files
from dga_platform.pipeline.inputs.raw import TRANSFORMER_KINDS
from dga_platform.pipeline.progress import PROMPT, PROMPT_LOCK, progress_of, record_days
from dga_platform.pipeline.stage import Metadata, Run, Stage
from dga_platform.pipeline.transformers import alarms, cleaned, diagnoses, oil, ranking
from dga_platform.pipeline.transformers.series_reads import newest_day_with_readings
from dga_platform.warehouse.changes import SCREENING, changes_since, newest_change
from dga_platform.warehouse.tables.monitoring import DIAGNOSES
from dga_platform.workspace import Workspace


def waiting_input(workspace: Workspace) -> str | None:
    """A name for what has arrived and not been judged; None if nothing has."""
    warehouse, files = workspace.warehouse, waiting_files(workspace, TRANSFORMER_KINDS)
    own, daily = progress_of(warehouse, PROMPT), progress_of(warehouse, diagnoses.diagnoses.name)
    has_changes = len(changes_since(warehouse, (own if own.through else daily).change_id, TRANSFORMER_KINDS)) > 0
    if not own.through and daily.through:
        has_changes |= (newest_day_with_readings(workspace) or daily.through) > daily.through
    if not files and not has_changes:
        return None
    newest_file = max((file.changed_ns for file in files), default=0)
    return f"change {newest_change(warehouse)}, {len(files)} files of {newest_file}"


def run_promptly(workspace: Workspace) -> Metadata:
    with workspace.warehouse.exclusive(PROMPT_LOCK):
        today = workspace.today()
        return Run(workspace, _PROMPT, today, today).attempt()


def _judge_what_came(run: Run) -> Metadata:
    workspace, warehouse, today = run.workspace, run.warehouse, run.last
    added = sum(summary.counts["added"] for summary in load_inbox(workspace, TRANSFORMER_KINDS))
    change_id = newest_change(warehouse)
    touched = changes_since(warehouse, run.progress.change_id, TRANSFORMER_KINDS).unit_id
    if touched.empty:
        return {"units": 0}

    def part(stage: Stage, only: set[str] | None = None) -> Run:
        return Run(workspace, stage, today, today, only=only, seen_change=change_id, is_prompt=True)

    cleaning = part(cleaned.cleaned_days)
    cleaning.stage.compute(cleaning)
    cleaning.record()
    # The day's first look, and input that names no unit, are for the whole fleet.
    is_begun = warehouse.scalar(sa.select(DIAGNOSES.c.day).where(DIAGNOSES.c.day == today.date()).limit(1))
    doubted = changes_since(warehouse, change_id, [SCREENING]).unit_id
    only = {*touched, *doubted} if is_begun and touched.notna().all() else None
    judged = diagnoses.store_verdicts(part(diagnoses.diagnoses, only), run.days, {})
    # The day must be known as open before its alarms are drawn, but its input counts as seen only after them.
    record_days(warehouse, PROMPT, run.stage.graph, run.days, run.progress.change_id)
    announced = alarms.alarms.compute(part(alarms.alarms))
    ranking.fleet_status.compute(part(ranking.fleet_status))
    record_days(warehouse, PROMPT, run.stage.graph, run.days, change_id)
    # Last, so that its failure repeats no alarm. It redoes the whole fleet, so the next run makes up for one.
    oil.oil_and_paper.compute(part(oil.oil_and_paper))
    return {"units": len(judged), "rows added": added, **announced}


_PROMPT = Stage(PROMPT, "", _judge_what_came)
