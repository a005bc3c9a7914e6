"""The one answer to "can the results be trusted?", for the terminal, the report, Dagster and the notices."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import one_line
from dga_platform.notices.messages import Message
from dga_platform.pipeline.inputs.inbox import misplaced_files, refused_files
from dga_platform.pipeline.notices import outbox, problems
from dga_platform.pipeline.notices.journal import now
from dga_platform.pipeline.progress import PROMPT, PROMPT_LOCK, RUN_LOCK
from dga_platform.warehouse.tables.intake import IMPORTS
from dga_platform.warehouse.tables.journal import PROBLEMS
from dga_platform.warehouse.tables.operations import PIPELINE_HEALTH
from dga_platform.workspace import Workspace

_WORDS = {
    "interrupted": "A run was interrupted in {assets}.",
    "overdue": "No run for 36 hours of {assets}.",
    "behind": "There are readings days newer than {assets}.",
    "late data": "Late or corrected data has not yet reached {assets}.",
}
MOST_NAMED = 3


def open_problems(workspace: Workspace) -> dict[tuple[str, str], str]:
    """The problems in `pipeline_health` in words, by kind and subject. Stages with the same one are told together."""
    warehouse, found = workspace.warehouse, {}
    assets: dict[str, list[str]] = {}
    for row in warehouse.rows(sa.select(PIPELINE_HEALTH).order_by(PIPELINE_HEALTH.c.asset)):
        # The view must wait to call a run dead; we can see that nothing holds the lock.
        is_dead = row.outcome == "running" and not warehouse.is_held(PROMPT_LOCK if row.asset == PROMPT else RUN_LOCK)
        problem = "interrupted" if is_dead else row.problem
        if problem in _WORDS:
            assets.setdefault(problem, []).append(row.asset)
        elif problem == "failed":
            found[problem, row.asset] = failure_words(row.asset, row.error)
        elif problem:
            found[problem, row.asset] = f"{row.error[0].upper()}{row.error[1:]}."
    for problem, names in assets.items():
        listed = ", ".join(names) if len(names) <= MOST_NAMED else f"{len(names)} stages"
        found[problem, "the tables"] = _WORDS[problem].format(assets=listed)
    return found


def failure_words(asset: str, error: str) -> str:
    return f"{asset} failed: {error}."


def look_for_problems(workspace: Workspace) -> dict[tuple[str, str], str]:
    """Brings the problems up to date, queues a notice of each new one, and returns them all."""
    sources = {source.name for source in workspace.settings.sql_sources}
    failing = workspace.warehouse.rows(sa.select(PROBLEMS).where(PROBLEMS.c.kind == problems.FAILING_SOURCE))
    found = {
        problems.SETTINGS: {"dga.toml": workspace.settings_problem} if workspace.settings_problem else {},
        problems.REFUSED_FILE: {
            name: f"{name} was not loaded: {why}" for name, why in refused_files(workspace).items()
        },
        problems.MISPLACED_FILE: {name: f"{name} is in no folder that is read" for name in misplaced_files(workspace)},
        problems.FAILING_SOURCE: {row.subject: row.message for row in failing if row.subject in sources},
        problems.QUIET_SOURCE: _quiet_sources(workspace, sources),
    }
    problems.report_all(
        workspace, found, {(kind, name): text for kind, each in found.items() for name, text in each.items()}
    )
    everything = open_problems(workspace)
    problems.report_all(
        workspace, problems.OF_STAGES, {key: text for key, text in everything.items() if key[0] in problems.OF_STAGES}
    )
    return everything


def announce_failure(workspace: Workspace, asset: str, error: Exception) -> None:
    text = failure_words(asset, one_line(error))
    try:
        problems.report(workspace, "failed", asset, text)
        outbox.deliver(workspace)
    except Exception:  # Whatever keeps it from the warehouse, people must hear of it.
        outbox.send_past_the_outbox(workspace, Message("run failed", "DGA: a run failed", text, {"asset": asset}))


def _quiet_sources(workspace: Workspace, names: set[str]) -> dict[str, str]:
    found, days = {}, workspace.settings.notify.quiet_source_days
    for name in names:
        newest = sa.select(sa.func.max(IMPORTS.c.imported_at).label("at")).where(IMPORTS.c.file == f"SQL source {name}")
        brought_at = workspace.warehouse.read(newest)["at"].item()
        if brought_at < now().tz_localize(None) - pd.Timedelta(days=days):
            found[name] = f"the SQL source {name} has brought nothing since {brought_at:%F}"
    return found
