"""What engineers do with alarms: acknowledge, shelve and close them."""

import getpass

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.meters import batch_alarms
from dga_platform.monitoring.journal import CLOSED, RAISES, SHELVED
from dga_platform.monitoring.rules import ACT
from dga_platform.pipeline.notices.journal import append
from dga_platform.pipeline.progress import finished_days, judged_days
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.clearing import clear_unit, is_at_act
from dga_platform.warehouse.tables.journal import JOURNAL
from dga_platform.warehouse.tables.monitoring import ALARMS
from dga_platform.workspace import Workspace


def answer_alarm(
    workspace: Workspace, unit_id: str, cause: str | None, answer: str, comment: str | None, shelve_days: int = 0
) -> str:
    """Returns what was done. Closing an alarm at act also clears the unit."""
    with workspace.warehouse.write() as transaction:
        transaction.lock("journal")
        own = transaction.rows(sa.select(ALARMS).where(ALARMS.c.unit_id == unit_id, ALARMS.c.closed_on.is_(None)))
        chosen = [alarm for alarm in own if cause in (None, alarm.cause)]
        if not own:
            raise UserError(f"{unit_id} has no open alarm; `dga alarms` lists them")
        if len(chosen) != 1:
            raise UserError(
                f"name the cause; {unit_id} has these open: {', '.join(repr(alarm.cause) for alarm in own)}"
            )
        [alarm], entry = chosen, JOURNAL.c
        raised = (entry.subject == unit_id, entry.cause == alarm.cause, entry.event.in_(RAISES))
        is_of_batch = alarm.cause == batch_alarms.CAUSE
        days = (
            finished_days(transaction, "meter_bad_batches", "meters").index if is_of_batch else judged_days(transaction)
        )
        said = {
            "event": answer,
            "subject": unit_id,
            "cause": alarm.cause,
            "day": max([pd.Timestamp(alarm.opened_on), *days[-1:]]),
            "severity": alarm.severity,
            "message": comment,
            "author": getpass.getuser(),
            "about_entry_id": transaction.scalar(sa.select(sa.func.max(entry.entry_id)).where(*raised)),
        }
        until = workspace.today() + shelve_days * DAY
        shelf = {"shelved_until": until, "back_at": workspace.start_of(until + DAY)} if answer == SHELVED else {}
        append(workspace, transaction, [said | shelf])
    done = f"{unit_id}, {alarm.cause}: {answer}" + (f" through {until:%F}" if shelf else "")
    is_last_act = alarm.severity == ACT and sum(each.severity == ACT for each in own) == 1
    if answer == CLOSED and is_last_act and is_at_act(workspace.warehouse, unit_id):
        return f"{done}\n{clear_unit(workspace, unit_id, comment or '')}"
    return done
