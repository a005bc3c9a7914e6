"""Makes failed runs and stale tables known without the UI."""

import sqlalchemy as sa

from dga_platform.errors import one_line
from dga_platform.pipeline import webhook
from dga_platform.warehouse import state
from dga_platform.warehouse.tables.operations import PIPELINE_HEALTH
from dga_platform.workspace import Workspace

RUN_LOCK = "run"
_WORDS = {
    "interrupted": "A run was interrupted in {assets}.",
    "overdue": "No run for 36 hours of {assets}.",
    "behind": "There are readings days newer than {assets}.",
    "late data": "Late or corrected data has not yet reached {assets}.",
}


def problems(workspace: Workspace) -> dict[str, str]:
    """Each kind of problem in `pipeline_health`, in words."""
    running = workspace.warehouse.is_held(RUN_LOCK)
    assets: dict[str, list[str]] = {}
    found: dict[str, str] = {}
    for row in workspace.warehouse.rows(sa.select(PIPELINE_HEALTH).order_by(PIPELINE_HEALTH.c.asset)):
        # The view must wait to call a run dead; we can see that nothing holds the lock.
        problem = "interrupted" if row.outcome == "running" and not running else row.problem
        if problem == "failed":
            found["failed"] = f"{found.get('failed', '')} {row.asset} failed: {row.error}.".strip()
        elif problem:
            assets.setdefault(problem, []).append(row.asset)
    for problem, names in assets.items():
        found[problem] = _WORDS[problem].format(assets=", ".join(names) if len(names) <= 3 else f"{len(names)} stages")
    return found


def announce_failure(workspace: Workspace, asset: str, error: Exception) -> None:
    text = f"The DGA pipeline failed in {asset}: {one_line(error)}"
    webhook.post(workspace, "run failed", text, {"asset": asset})


def announce_staleness(workspace: Workspace) -> str:
    """Tell the webhook once. A failure announces itself, and new data has its own run coming."""
    text = " ".join(words for problem, words in problems(workspace).items() if problem in ("interrupted", "overdue"))
    is_news = text != (state.get(workspace.warehouse, "announced") or "")
    if is_news and (not text or webhook.post(workspace, "stale", f"The DGA tables are stale. {text}", {})):
        with workspace.warehouse.write() as transaction:
            state.put(transaction, "announced", text)
    return text
