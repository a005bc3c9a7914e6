"""The alarm stage, its announcements, and what engineers do with alarms."""

import getpass
from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.monitoring.alarms import MEMORY_DAYS, alarm_updates
from dga_platform.pipeline import webhook
from dga_platform.pipeline.history import newest_day_with_readings
from dga_platform.pipeline.progress import progress_of, published_days
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.quality.gate import Rule
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.monitoring import (
    ALARM_ACTIONS,
    ALARM_ANNOUNCEMENTS,
    ALARM_CONDITIONS,
    ALARM_UPDATES,
    ALARMS,
)
from dga_platform.workspace import Workspace

DAYS_PER_STEP = 92
# Corrected data can move an opening by a few days; it is still the alarm that was announced.
SAME_OPENING = 7 * DAY
AFTER_OPENING = Rule("no update precedes its opening", lambda rows: rows.day >= rows.opened_on)


@stage(after=["diagnoses"], tables=[ALARMS, ALARM_UPDATES])
def alarms(run: Run) -> Metadata:
    """One episode per unit and cause, with hysteresis and a record of each worsening. New ones go to the webhook."""
    with run.warehouse.write() as transaction:
        # An episode rests on the days before it, so redoing a day redraws the episodes from there on.
        days = published_days(transaction, "diagnoses", run.stage.graph).index
        days = days[(days >= run.first) & (days <= run.horizon)]
        transaction.delete(ALARM_UPDATES, ALARM_UPDATES.c.day >= run.first.date())
        updates = (_updates(transaction, days[at : at + DAYS_PER_STEP]) for at in range(0, len(days), DAYS_PER_STEP))
        count = sum(run.insert(transaction, ALARM_UPDATES, each, [AFTER_OPENING]) for each in updates)
        still_open = transaction.scalar(sa.select(sa.func.count()).where(ALARMS.c.closed_on.is_(None)))
    return {"updates": count, "open": still_open, "announced": _announce(run)}


def _updates(reader: Transaction, days: pd.DatetimeIndex) -> pd.DataFrame:
    update = ALARM_UPDATES.c
    episode = update["unit_id", "cause", "opened_on"]
    open_before = sa.select(*episode, sa.func.max(update.excess).label("excess")).group_by(*episode)
    open_before = open_before.having(sa.func.count().filter(update.change == "closed") == 0)
    remembered = ALARM_CONDITIONS.c.day.between((days[0] - MEMORY_DAYS * DAY).date(), days[-1].date())
    return alarm_updates(days, reader.read(sa.select(ALARM_CONDITIONS).where(remembered)), reader.read(open_before))


def _announce(run: Run) -> int:
    """Post the latest news of each open alarm, once. Days before a run first reached the present are history."""
    live_since = state.get(run.warehouse, "live_since")
    if live_since is None:
        yesterday = run.workspace.today() - DAY
        if run.last < min(newest_day_with_readings(run.workspace) or yesterday, yesterday):
            return 0
        live_since = f"{min(run.last, max(run.first, yesterday)):%F}"
        with run.warehouse.write() as transaction:
            state.put(transaction, "live_since", live_since)
    if run.settings.webhook_url is None:
        return 0
    news_on = sa.func.coalesce(ALARMS.c.worsened_on, ALARMS.c.opened_on)
    query = sa.select(ALARMS, news_on.label("day")).where(
        ALARMS.c.state == "new", news_on >= pd.Timestamp(live_since).date()
    )
    count = 0
    for alarm in run.warehouse.rows(query.order_by(ALARMS.c.severity.desc(), ALARMS.c.unit_id, ALARMS.c.cause)):
        told = ALARM_ANNOUNCEMENTS.c
        since = alarm.worsened_on or (pd.Timestamp(alarm.opened_on) - SAME_OPENING).date()
        same = (
            told.unit_id == alarm.unit_id,
            told.cause == alarm.cause,
            told.day >= since,
            told.severity >= alarm.severity,
        )
        if run.warehouse.scalar(sa.select(told.day).where(*same)):
            continue
        key = {"unit_id": alarm.unit_id, "cause": alarm.cause, "severity": alarm.severity}
        event = "alarm worsened" if alarm.worsened_on else "alarm opened"
        details = key | {"day": f"{alarm.day}", "opened_on": f"{alarm.opened_on}", "message": alarm.message}
        if not webhook.post(run.workspace, event, f"{alarm.unit_id}: {event}: {alarm.message}", details):
            break  # the next run sends the rest
        with run.warehouse.write() as transaction:
            transaction.execute(ALARM_ANNOUNCEMENTS.insert().values(**key, day=alarm.day))
        count += 1
    return count


def list_alarms(workspace: Workspace, *, everything: bool) -> Sequence[Any]:
    """Those that are open and not shelved, unless `everything`; the unanswered and severe first."""
    alarm = ALARMS.c
    query = sa.select(ALARMS).order_by(
        alarm.state == "closed", alarm.state != "new", alarm.severity.desc(), alarm.opened_on.desc(), alarm.unit_id
    )
    return workspace.warehouse.rows(query if everything else query.where(alarm.state.in_(["new", "acknowledged"])))


def answer_alarm(
    workspace: Workspace, unit_id: str, cause: str | None, comment: str | None, shelve_days: int | None = None
) -> str:
    """Acknowledge a unit's open alarm, or shelve it for some days. Returns what was done."""
    with workspace.warehouse.write() as transaction:
        own = transaction.rows(sa.select(ALARMS).where(ALARMS.c.unit_id == unit_id, ALARMS.c.closed_on.is_(None)))
        chosen = [alarm for alarm in own if cause in (None, alarm.cause)]
        if not own:
            raise UserError(f"{unit_id} has no open alarm; `dga alarms` lists them")
        if len(chosen) != 1:
            raise UserError(
                f"name the cause; {unit_id} has these open: {', '.join(repr(alarm.cause) for alarm in own)}"
            )
        day = progress_of(transaction, "alarms").through or pd.Timestamp(chosen[0].opened_on)
        until = (day + shelve_days * DAY).date() if shelve_days else None
        action = "shelved" if until else "acknowledged"
        transaction.execute(
            ALARM_ACTIONS.insert().values(
                unit_id=unit_id,
                cause=chosen[0].cause,
                day=day.date(),
                severity=chosen[0].severity,
                action=action,
                shelved_until=until,
                comment=comment,
                author=getpass.getuser(),
                made_at=pd.Timestamp.now("UTC").floor("s"),
            )
        )
    return f"{unit_id}, {chosen[0].cause}: {action}" + (f" through {until}" if until else "")
