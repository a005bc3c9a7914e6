"""A person's word that the gas found so far is dealt with."""

import getpass

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.events import CLEARED
from dga_platform.monitoring.rules import ACT
from dga_platform.pipeline.inputs.import_kinds import store_rows
from dga_platform.pipeline.inputs.import_log import Summary, importing
from dga_platform.pipeline.progress import judged_days
from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.monitoring import DIAGNOSES
from dga_platform.warehouse.tables.series import CLEANED_DAYS
from dga_platform.workspace import Workspace


def is_at_act(reader: Reader, unit_id: str) -> bool:
    newest = sa.select(sa.func.max(DIAGNOSES.c.day)).scalar_subquery()
    return (
        reader.scalar(sa.select(DIAGNOSES.c.status).where(DIAGNOSES.c.unit_id == unit_id, DIAGNOSES.c.day == newest))
        == ACT
    )


def clear_unit(workspace: Workspace, unit_id: str, comment: str) -> str:
    """Logs the event on the newest day run. It covers only the readings that the person can have seen."""
    summary = Summary(f"dga clear {unit_id}")
    with importing(workspace, "events", summary) as load:
        reader, days = load.transaction, CLEANED_DAYS.c
        if not is_at_act(reader, unit_id):
            raise UserError(f"{unit_id} is not at act on the newest day run; `dga status` lists the units that are")
        day = judged_days(reader)[-1]
        # A monitor's readings of today are still coming.
        whole_days = (days.source == "lab") | (days.day < workspace.today().date())
        seen = reader.scalar(sa.select(sa.func.max(days.day)).where(days.unit_id == unit_id, whole_days))
        through = min(pd.Timestamp(seen), day) if seen else day - DAY
        event = {"unit_id": unit_id, "day": day, "event": CLEARED, "covers_through": through, "problem": None}
        store_rows("events", load, [pd.DataFrame([event | {"comment": f"{getpass.getuser()}: {comment}"}])])
    return (
        f"{unit_id}: the gas found through {through:%F} is cleared from the next run on; "
        f"`dga import --undo {summary.import_id}` takes it back"
    )
