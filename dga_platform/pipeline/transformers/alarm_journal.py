"""Keeps the journal's alarms in step with the newest day."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.journal import Alarm, Entry, alarm_entries
from dga_platform.monitoring.rules import ACT
from dga_platform.pipeline.notices.journal import append
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.history import newest_day_with_readings
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.journal import JOURNAL
from dga_platform.warehouse.tables.monitoring import ALARM_CONDITIONS, ALARM_UPDATES
from dga_platform.workspace import Workspace

ALARM = ["unit_id", "cause"]
RAISES = ("opened", "worsened")


def open_episodes(reader: Reader) -> pd.DataFrame:
    """By `alarm_updates`: each one's present severity and message, and the largest excess and newest rise reported."""
    update = ALARM_UPDATES.c
    episode = update[*ALARM, "opened_on"]
    still_open = sa.select(*episode).group_by(*episode).having(sa.func.count().filter(update.change == "closed") == 0)
    rows = reader.read(sa.select(ALARM_UPDATES).where(sa.tuple_(*episode).in_(still_open)).order_by(update.day))
    figures = {"severity": "last", "message": "last", "excess": "max", "rose_on": "max"}
    return rows.groupby([*ALARM, "opened_on"], as_index=False).agg(figures)


def journal_alarms(workspace: Workspace, transaction: Transaction, day: pd.Timestamp) -> int:
    """`day` is the newest day judged. Until a run has reached the newest readings, what it finds is history."""
    transaction.lock("journal")
    looked_on, yesterday = state.get(transaction, "alarms_journalled_through"), workspace.today() - DAY
    since = ALARM_UPDATES.c.day > pd.Timestamp(looked_on).date() if looked_on else sa.true()
    updates = transaction.read(sa.select(ALARM_UPDATES).where(since).order_by(ALARM_UPDATES.c.day))
    entries = alarm_entries(_shown(transaction), updates, _as_of(transaction, day), day)
    is_live = state.get(transaction, "live_since") is not None
    for entry in entries:
        is_urgent = entry.get("severity") == ACT and entry["day"] >= yesterday
        entry["is_news"] = entry["event"] in RAISES and (is_live or is_urgent)
    append(workspace, transaction, entries)
    state.put(transaction, "alarms_journalled_through", f"{day:%F}")
    if not is_live and day >= min(newest_day_with_readings(workspace) or yesterday, yesterday):
        state.put(transaction, "live_since", f"{day:%F}")
    return len(entries)


def _as_of(reader: Reader, day: pd.Timestamp) -> pd.DataFrame:
    """The open alarms with the day's own figures, where a rule for their severity is met on it."""
    episodes = open_episodes(reader).set_index([*ALARM, "severity"])
    today = reader.read(sa.select(ALARM_CONDITIONS).where(ALARM_CONDITIONS.c.day == day.date()))
    today = today.set_index([*ALARM, "severity"]).reindex(episodes.index)
    return today[["excess", "message", "rose_on"]].combine_first(episodes).reset_index()


def _shown(reader: Reader) -> dict[Alarm, Entry]:
    entry, closing = JOURNAL.c, JOURNAL.alias().c
    closed_since = sa.exists().where(
        closing.subject == entry.subject,
        closing.cause == entry.cause,
        closing.event == "closed",
        closing.entry_id > entry.entry_id,
    )
    rows = reader.read(
        sa.select(JOURNAL).where(entry.event.in_([*RAISES, "eased"]), ~closed_since).order_by(entry.entry_id)
    )
    raised = rows[rows.event != "eased"].groupby(["subject", "cause"])[["day", "excess", "rose_on"]].max()
    return raised.join(rows.groupby(["subject", "cause"]).severity.last()).to_dict("index")
