"""What engineers do with alarms: list, acknowledge and shelve them."""

import getpass
from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.progress import progress_of
from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse.tables.monitoring import (
    ALARM_ACTIONS,
    ALARMS,
)
from dga_platform.workspace import Workspace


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
