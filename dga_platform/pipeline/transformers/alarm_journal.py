"""Keeps the journal's alarms in step with the newest day."""

from collections.abc import Callable

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.batch_alarms import CAUSE as BAD_BATCH
from dga_platform.monitoring.journal import RAISES, Alarm, Entry, alarm_entries
from dga_platform.monitoring.rules import ACT
from dga_platform.pipeline.notices.journal import append
from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.journal import JOURNAL
from dga_platform.warehouse.tables.monitoring import ALARM_CONDITIONS, ALARM_UPDATES
from dga_platform.workspace import Workspace

ALARM = ["unit_id", "cause"]


def of_graph(cause: sa.ColumnElement[str], *, of_batches: bool = False) -> sa.ColumnElement[bool]:
    """The meters' alarms or the transformers'. They share the tables, and each graph keeps to its own."""
    return cause == BAD_BATCH if of_batches else cause != BAD_BATCH


def open_episodes(reader: Reader, *, of_batches: bool = False) -> pd.DataFrame:
    """By `alarm_updates`: each one's present severity and message, and the largest excess and newest rise reported."""
    update = ALARM_UPDATES.c
    episode = update[*ALARM, "opened_on"]
    still_open = sa.select(*episode).group_by(*episode).having(sa.func.count().filter(update.change == "closed") == 0)
    still_open = still_open.where(of_graph(update.cause, of_batches=of_batches))
    rows = reader.read(sa.select(ALARM_UPDATES).where(sa.tuple_(*episode).in_(still_open)).order_by(update.day))
    figures = {"severity": "last", "message": "last", "excess": "max", "rose_on": "max"}
    return rows.groupby([*ALARM, "opened_on"], as_index=False).agg(figures)


def journal_alarms(
    workspace: Workspace,
    transaction: Transaction,
    day: pd.Timestamp,
    newest_input: Callable[[], pd.Timestamp | None],
    *,
    of_batches: bool = False,
) -> int:
    """`day` is the newest day judged. Until a run has reached the newest input, what it finds is history."""
    transaction.lock("journal")
    looked_key, live_key = ("meter_" * of_batches + key for key in ("alarms_journalled_through", "live_since"))
    looked_on, yesterday = state.get(transaction, looked_key), workspace.today() - DAY
    since = ALARM_UPDATES.c.day > pd.Timestamp(looked_on).date() if looked_on else sa.true()
    own = of_graph(ALARM_UPDATES.c.cause, of_batches=of_batches)
    updates = transaction.read(sa.select(ALARM_UPDATES).where(own, since).order_by(ALARM_UPDATES.c.day))
    now = open_episodes(transaction, of_batches=True) if of_batches else _as_of(transaction, day)
    entries = alarm_entries(_shown(transaction, of_batches), updates, now, day)
    is_live = state.get(transaction, live_key) is not None
    for entry in entries:
        is_urgent = entry.get("severity") == ACT and entry["day"] >= yesterday
        entry["is_news"] = entry["event"] in RAISES and (is_live or is_urgent)
    append(workspace, transaction, entries)
    state.put(transaction, looked_key, f"{day:%F}")
    if not is_live and day >= min(newest_input() or yesterday, yesterday):
        state.put(transaction, live_key, f"{day:%F}")
    return len(entries)


def _as_of(reader: Reader, day: pd.Timestamp) -> pd.DataFrame:
    """The open alarms with the day's own figures, where a rule for their severity is met on it."""
    episodes = open_episodes(reader).set_index([*ALARM, "severity"])
    today = reader.read(sa.select(ALARM_CONDITIONS).where(ALARM_CONDITIONS.c.day == day.date()))
    today = today.set_index([*ALARM, "severity"]).reindex(episodes.index)
    return today[["excess", "message", "rose_on"]].combine_first(episodes).reset_index()


def _shown(reader: Reader, of_batches: bool) -> dict[Alarm, Entry]:
    entry, closing = JOURNAL.c, JOURNAL.alias().c
    closed_since = sa.exists().where(
        closing.subject == entry.subject,
        closing.cause == entry.cause,
        closing.event == "closed",
        closing.entry_id > entry.entry_id,
    )
    own = of_graph(entry.cause, of_batches=of_batches)
    rows = reader.read(
        sa.select(JOURNAL).where(own, entry.event.in_([*RAISES, "eased"]), ~closed_since).order_by(entry.entry_id)
    )
    raised = rows[rows.event != "eased"].groupby(["subject", "cause"])[["day", "excess", "rose_on"]].max()
    return raised.join(rows.groupby(["subject", "cause"]).severity.last()).to_dict("index")
