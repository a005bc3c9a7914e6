"""The morning's digest, for the routes that ask for one."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.rule_table import STATUS_WORDS
from dga_platform.pipeline.notices.health import open_problems
from dga_platform.pipeline.notices.journal import append
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.warehouse.tables.journal import JOURNAL
from dga_platform.warehouse.tables.monitoring import ALARMS, FLEET_STATUS
from dga_platform.workspace import Workspace

MOST_LISTED = 10


def queue_digests(workspace: Workspace) -> None:
    """Once a day, from `digest_at` on."""
    if f"{pd.Timestamp.now(workspace.zone):%H:%M}" < workspace.settings.notify.digest_at:
        return
    warehouse, entry = workspace.warehouse, JOURNAL.c
    made = sa.select(entry.route).where(entry.event == "digest", entry.day == workspace.today().date())
    done = {row.route for row in warehouse.rows(made)}
    if not (routes := [route for route in workspace.settings.notify.routes if route.digest and route.name not in done]):
        return
    fleet = warehouse.read(sa.select(FLEET_STATUS).order_by(FLEET_STATUS.c.rank))
    sites = registry_entries(warehouse, fleet.unit_id).site.fillna("")
    unanswered = warehouse.read(sa.select(ALARMS.c.unit_id).where(ALARMS.c.state == "new")).unit_id
    problems = list(open_problems(workspace).values())
    digests = [
        {"route": route.name, "message": _words(fleet[sites.map(route.covers).astype(bool)], unanswered, problems)}
        for route in routes
    ]
    with warehouse.write() as transaction:
        append(
            workspace,
            transaction,
            [each | {"event": "digest", "subject": "fleet", "is_news": True} for each in digests],
        )


def _words(fleet: pd.DataFrame, unanswered: pd.Series, problems: list[str]) -> str:
    if fleet.empty:
        return "\n".join(["No unit is ranked.", *problems])
    counts = {
        word: fleet.status.isna() if status is None else fleet.status == status for status, word in STATUS_WORDS.items()
    }
    worse = fleet[fleet.change == "worse"]
    return "\n".join(
        [
            f"Fleet on {fleet.day.max():%F}: "
            + ", ".join(f"{each.sum():,} {word}" for word, each in counts.items())
            + ".",
            f"Worse: {len(worse):,}. Unanswered alarms: {unanswered.isin(fleet.unit_id).sum():,}. "
            f"Lab samples overdue: {(fleet.resample_by < fleet.day).sum():,}.",
            *(f"{unit.unit_id}: {unit.reason}" for unit in worse.head(MOST_LISTED).itertuples()),
            *problems[:MOST_LISTED],
        ]
    )
