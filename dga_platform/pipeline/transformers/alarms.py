"""The alarm stage."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.alarms import MEMORY_DAYS, alarm_updates
from dga_platform.pipeline.progress import published_days
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.pipeline.transformers.announcements import announce_alarms
from dga_platform.quality.gate import Rule
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.monitoring import (
    ALARM_CONDITIONS,
    ALARM_UPDATES,
    ALARMS,
)

DAYS_PER_STEP = 92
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
    return {"updates": count, "open": still_open, "announced": announce_alarms(run)}


def _updates(reader: Transaction, days: pd.DatetimeIndex) -> pd.DataFrame:
    update = ALARM_UPDATES.c
    episode = update["unit_id", "cause", "opened_on"]
    so_far = sa.select(*episode, sa.func.max(update.excess).label("excess")).group_by(*episode).subquery()
    still_open = ALARMS.c.closed_on.is_(None), *(ALARMS.c[each.name] == so_far.c[each.name] for each in episode)
    open_before = sa.select(so_far, ALARMS.c.severity).where(*still_open)
    remembered = ALARM_CONDITIONS.c.day.between((days[0] - MEMORY_DAYS * DAY).date(), days[-1].date())
    return alarm_updates(days, reader.read(sa.select(ALARM_CONDITIONS).where(remembered)), reader.read(open_before))
