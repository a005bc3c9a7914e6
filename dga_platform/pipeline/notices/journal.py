"""Adding to the journal. News enters the outbox in the same transaction."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters import batch_alarms
from dga_platform.notices.messages import ACT, ALARM_EVENTS
from dga_platform.notices.settings import Route
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.journal import JOURNAL, OUTBOX
from dga_platform.workspace import Workspace


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").floor("s")


def append(workspace: Workspace, transaction: Transaction, entries: Sequence[dict[str, Any]]) -> None:
    """Entries are today's, and no news, unless they say otherwise."""
    if not entries:
        return
    transaction.lock("journal")  # so that ids rise in the order of commit
    entry = JOURNAL.c
    before = transaction.scalar(sa.select(sa.func.max(entry.entry_id))) or 0
    usual = {"recorded_at": now().tz_localize(None), "day": workspace.today(), "is_news": False}
    transaction.insert(JOURNAL, pd.DataFrame([usual | each for each in entries]))
    if any(each.get("is_news") for each in entries):
        news = transaction.read(sa.select(JOURNAL).where(entry.entry_id > before, entry.is_news))
        sites = registry_entries(transaction, news.subject).site.fillna("")
        routes = list(workspace.settings.routes.values())
        waiting = [
            (route.name, row.entry_id, 0)
            for row, site in zip(news.itertuples(), sites, strict=True)
            for route in _routes_for(row, batch_alarms.SITE if row.cause == batch_alarms.CAUSE else site, routes)
        ]
        transaction.insert(OUTBOX, pd.DataFrame(waiting, columns=["route", "entry_id", "attempts"]))


def _routes_for(entry: Any, site: str, routes: list[Route]) -> list[Route]:
    if entry.event == "digest":
        return [route for route in routes if route.name == entry.route]
    if entry.event == "problem":
        # A route cannot be told that it takes no messages.
        return [route for route in routes if route.problems and (entry.cause, entry.subject) != ("unsent", route.name)]
    if entry.event not in ALARM_EVENTS:
        return []
    grave_enough = [route for route in routes if entry.severity == ACT or route.severity == "watch"]
    # An act at a site that no route names must still reach someone.
    return [route for route in grave_enough if route.covers(site)] or (grave_enough if entry.severity == ACT else [])
