"""The alarm stage."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.alarms import MEMORY_DAYS, alarm_updates
from dga_platform.pipeline.notices.outbox import deliver
from dga_platform.pipeline.progress import judged_days
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.pipeline.transformers.alarm_journal import journal_alarms, of_graph, open_episodes
from dga_platform.pipeline.transformers.series_reads import newest_day_with_readings
from dga_platform.quality.suites import in_order
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.warehouse.changes import VERDICTS
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import CORRECTIONS, MEASUREMENTS, READINGS, UNIT_SOURCES, UNITS
from dga_platform.warehouse.tables.monitoring import ALARM_CONDITIONS, ALARM_UPDATES

DAYS_PER_STEP = 92
AFTER_OPENING = in_order("no update precedes its opening", "opened_on", "day")


@stage(
    reads=[ALARM_CONDITIONS, UNITS, CORRECTIONS, READINGS, MEASUREMENTS, UNIT_SOURCES],
    writes=[ALARM_UPDATES],
    redone_by=[VERDICTS],
)
def alarms(run: Run) -> Metadata:
    """One episode per unit and cause, with hysteresis. What differs from the journal is added to it, and sent."""
    with run.warehouse.write() as transaction:
        transaction.lock("verdicts")
        # An episode rests on the days before it, so redoing a day redraws the episodes from there on.
        judged = judged_days(transaction)
        days = judged[judged >= run.first]
        # That includes the closings that stood for a gap before these days.
        kept_through = max([EARLIEST_CLOCK, *judged[judged < run.first][-1:]])
        transaction.delete(ALARM_UPDATES, of_graph(ALARM_UPDATES.c.cause), ALARM_UPDATES.c.day > kept_through.date())
        steps = (days[at : at + DAYS_PER_STEP] for at in range(0, len(days), DAYS_PER_STEP))
        updates = (_updates(transaction, step, judged[judged < step[0]].max()) for step in steps)
        count = sum(run.insert(transaction, ALARM_UPDATES, each, [AFTER_OPENING]) for each in updates)
        entries = journal_alarms(
            run.workspace, transaction, judged[-1], lambda: newest_day_with_readings(run.workspace)
        )
    return {"updates": count, "journal entries": entries, "sent": deliver(run.workspace)}


def _updates(reader: Transaction, days: pd.DatetimeIndex, day_before: pd.Timestamp) -> pd.DataFrame:
    remembered = ALARM_CONDITIONS.c.day.between((days[0] - MEMORY_DAYS * DAY).date(), days[-1].date())
    conditions = reader.read(sa.select(ALARM_CONDITIONS).where(remembered))
    return alarm_updates(days, conditions, open_episodes(reader), day_before)
