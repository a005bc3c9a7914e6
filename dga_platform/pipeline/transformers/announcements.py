"""Tells the webhook of each new or worsened alarm, once."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline import webhook
from dga_platform.pipeline.stage import DAY, Run
from dga_platform.pipeline.transformers.history import newest_day_with_readings
from dga_platform.warehouse import state
from dga_platform.warehouse.tables.monitoring import (
    ALARM_ANNOUNCEMENTS,
    ALARMS,
)

# Corrected data can move an opening by a few days; it is still the alarm that was announced.
SAME_OPENING = 7 * DAY


def announce_alarms(run: Run) -> int:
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
