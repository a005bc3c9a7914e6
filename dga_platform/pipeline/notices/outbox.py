"""Messages wait in the outbox until their route takes them. One may arrive twice, after a kill; none is lost."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.notices import channels
from dga_platform.notices.messages import ACT, ALARM_EVENTS, Message, messages_for
from dga_platform.notices.settings import Route
from dga_platform.pipeline.notices import problems
from dga_platform.pipeline.notices.journal import append, now
from dga_platform.warehouse.tables.journal import JOURNAL, OUTBOX
from dga_platform.warehouse.tables.monitoring import ALARMS
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

# Slack, the strictest, takes one a second.
SECONDS_BETWEEN_MESSAGES = 1.0
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, LONGEST_ASKED_WAIT_SECONDS = 15, 900, 3600


def deliver(workspace: Workspace, *, only_due: bool = False) -> int:
    """How many entries went. Routes go side by side, so that one which hangs holds up no other."""
    routes = workspace.settings.routes
    waiting = [row.route for row in workspace.warehouse.rows(sa.select(OUTBOX.c.route).distinct())]
    for name in set(waiting) - routes.keys():
        problems.report(
            workspace, problems.UNSENT, name, f"messages wait for the route {name}, which dga.toml no longer has"
        )
    with ThreadPoolExecutor() as threads:
        return sum(
            threads.map(partial(_deliver, workspace, only_due), [routes[name] for name in waiting if name in routes])
        )


def _deliver(workspace: Workspace, only_due: bool, route: Route) -> int:
    warehouse, own, count = workspace.warehouse, OUTBOX.c.route == route.name, 0
    with warehouse.exclusive(f"route {route.name.encode().hex()[:64]}"):
        if only_due and warehouse.scalar(sa.select(OUTBOX.c.route).where(own, OUTBOX.c.retry_at > now()).limit(1)):
            return 0
        waiting = sa.select(JOURNAL, OUTBOX.c.attempts).join(OUTBOX, OUTBOX.c.entry_id == JOURNAL.c.entry_id).where(own)
        refusal = None
        for at, (message, entries) in enumerate(messages_for(warehouse.rows(waiting))):
            time.sleep(SECONDS_BETWEEN_MESSAGES * bool(at))
            these = OUTBOX.c.entry_id.in_([entry.entry_id for entry in entries])
            try:
                channels.send(route, message)
            except channels.Refused as refused:
                _put_off(workspace, own & these, entries, refused)
                log.warning("the route %s did not take a message (%s): %s", route.name, refused, message.text)
                # One message that is refused again and again may be at fault itself, and must not block the rest.
                if (refusal := refused).wait_seconds or entries[0].attempts == 0:
                    break
                continue
            with warehouse.write() as transaction:
                transaction.delete(OUTBOX, own, these)
                append(workspace, transaction, [_sent(entry, route) for entry in entries])
            count += len(entries)
    why = f"the route {route.name} has not taken its messages: {refusal}" if refusal else None
    problems.report(workspace, problems.UNSENT, route.name, why)
    return count


def _sent(entry: Any, route: Route) -> dict[str, Any]:
    told = {"subject": entry.subject, "cause": entry.cause, "day": pd.Timestamp(entry.day)}
    return told | {"event": "sent", "route": route.name, "about_entry_id": entry.entry_id}


def _put_off(
    workspace: Workspace, which: sa.ColumnElement[bool], entries: Sequence[Any], refused: channels.Refused
) -> None:
    attempts = max(entry.attempts for entry in entries)
    backed_off = min(FIRST_RETRY_SECONDS * 2 ** min(attempts, 10), LONGEST_RETRY_SECONDS)
    wait = pd.Timedelta(seconds=max(backed_off, min(refused.wait_seconds, LONGEST_ASKED_WAIT_SECONDS)))
    with workspace.warehouse.write() as transaction:
        transaction.execute(OUTBOX.update().where(which).values(attempts=attempts + 1, retry_at=now() + wait))


def repeat_unanswered(workspace: Workspace) -> None:
    """An act alarm that was sent, and that nobody has answered, is sent again after a set time."""
    entry, due = JOURNAL.c, now() - pd.Timedelta(hours=workspace.settings.notify.repeat_after_hours)
    own = (entry.subject == ALARMS.c.unit_id) & (entry.cause == ALARMS.c.cause)
    newest = sa.select(sa.func.max(entry.entry_id)).where(own, entry.event.in_(ALARM_EVENTS)).scalar_subquery()
    unanswered = sa.select(newest).select_from(ALARMS).where(ALARMS.c.state == "new", ALARMS.c.severity == ACT)
    told = JOURNAL.alias().c
    was_sent = sa.select(told.about_entry_id).where(told.event == "sent", told.recorded_at < due)
    last = JOURNAL.alias()
    query = sa.select(last).where(last.c.entry_id.in_(unanswered), last.c.entry_id.in_(was_sent))
    if workspace.warehouse.rows(query):
        with workspace.warehouse.write() as transaction:
            transaction.lock("journal")
            again = transaction.read(query).assign(event="reminder", about_entry_id=lambda rows: rows.entry_id)
            append(workspace, transaction, again.drop(columns=["entry_id", "recorded_at"]).to_dict("records"))


def send_past_the_outbox(workspace: Workspace, message: Message) -> None:
    """For when the warehouse, and with it the outbox, is what has failed."""
    for route in workspace.settings.routes.values():
        with suppress(channels.Refused):
            if route.problems:
                channels.send(route, message)
