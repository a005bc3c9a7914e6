"""The daily test for bad batches, and their alarms."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.bad_batches import suspects
from dga_platform.meters.batch_alarms import CAUSE, batch_alarm_updates
from dga_platform.meters.lives import Register
from dga_platform.meters.peers import Peers
from dga_platform.pipeline.meters.lives import LIVES, stored_lives
from dga_platform.pipeline.notices.outbox import deliver
from dga_platform.pipeline.progress import finished_days
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.pipeline.transformers.alarm_journal import journal_alarms, open_episodes
from dga_platform.quality.suites import in_order
from dga_platform.warehouse.tables.meter_lives import METER_SUSPECT_BATCHES
from dga_platform.warehouse.tables.monitoring import ALARM_UPDATES

_IN_THE_YEAR = in_order("a window's failures are among the year's", "failures", "failures_in_year")


@stage(graph="meters", reads=LIVES, writes=[METER_SUSPECT_BATCHES, ALARM_UPDATES])
def meter_bad_batches(run: Run) -> Metadata:
    """Tests each batch against the others at the same ages. One that stands out opens an alarm, which is sent."""
    rows = stored_lives(run.workspace)
    register, suspect, update = Register(rows), METER_SUSPECT_BATCHES.c, ALARM_UPDATES.c
    found = [suspects(Peers(lives)).assign(day=day) for day in run.days if (lives := register.on(day))]
    with run.warehouse.write() as transaction:
        transaction.delete(METER_SUSPECT_BATCHES, run.covers(suspect.day))
        run.insert(transaction, METER_SUSPECT_BATCHES, found, [_IN_THE_YEAR])
        # An episode rests on the days before it, so redoing a day redraws the episodes from there on.
        tested = run.days.union(finished_days(transaction, run.stage.name, run.stage.graph).index)
        transaction.delete(ALARM_UPDATES, update.cause == CAUSE, update.day >= run.first.date())
        since = transaction.read(sa.select(METER_SUSPECT_BATCHES).where(suspect.day >= run.first.date()))
        updates = batch_alarm_updates(tested[tested >= run.first], since, open_episodes(transaction, of_batches=True))
        run.insert(transaction, ALARM_UPDATES, updates)
        newest_failure = rows.ended_on[rows.is_failure].max()
        newest_input = tested[-1] if pd.isna(newest_failure) else newest_failure
        entries = journal_alarms(run.workspace, transaction, tested[-1], lambda: newest_input, of_batches=True)
    standing_out = int(found[-1].stands_out.sum()) if found else 0
    return {"batches that stand out": standing_out, "journal entries": entries, "sent": deliver(run.workspace)}
