"""What a person tells from the command line. It is stored as a file's row would be, and undone the same way."""

import getpass
from collections.abc import Callable

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.corrections import corrections_of
from dga_platform.intake.rows import tidy_text
from dga_platform.intake.units_and_events import events_of
from dga_platform.pipeline.corrected import read_corrections, unit_names
from dga_platform.pipeline.inputs.import_corrections import load_corrections
from dga_platform.pipeline.inputs.import_kinds import store_events
from dga_platform.pipeline.inputs.import_log import Import, Summary, importing
from dga_platform.warehouse.tables.intake import CORRECTIONS
from dga_platform.workspace import Workspace


def record_event(
    workspace: Workspace, unit_id: str, event: str, day: pd.Timestamp | None, author: str | None, **texts: str | None
) -> str:
    """`texts` are its comment and finding."""
    day = workspace.today() if day is None else day
    if day > workspace.today():
        raise UserError(f"{day:%F} is in the future")

    def store(load: Import) -> None:
        if read_corrections(load.transaction).name_now(unit_id) not in unit_names(load.transaction):
            raise UserError(f"there is no unit {unit_id!r}; `dga status` lists them")
        row = _row(author, unit_id=unit_id, event=event, **texts).assign(day=day)
        store_events(load, events_of(row, None, unit_id), workspace.settings.intake.labels)

    return _store(workspace, "events", f"{event} of {unit_id} on {day:%F}", store)


def correct(
    workspace: Workspace,
    action: str,
    unit_id: str,
    author: str | None,
    *,
    day: pd.Timestamp | None = None,
    sampled_at: pd.Timestamp | None = None,
    **texts: str | None,
) -> str:
    """`texts` are its reason, to_unit and source."""
    row = _row(author, action=action, unit_id=unit_id, **texts)
    row = corrections_of(row.assign(day=pd.Timestamp(day), sampled_at=pd.Timestamp(sampled_at)))
    return _store(workspace, "corrections", f"{action} {unit_id}", lambda load: load_corrections(load, row))


def all_corrections(workspace: Workspace) -> pd.DataFrame:
    shown = CORRECTIONS.c["import_id", "action", "unit_id", "day", "to_unit", "author", "reason", "undone_at"]
    return workspace.warehouse.read(sa.select(*shown).order_by(CORRECTIONS.c.correction_id))


def _row(author: str | None, **texts: str | None) -> pd.DataFrame:
    texts["author"] = author or getpass.getuser()
    row = {name: [tidy_text(text or "") or None] for name, text in texts.items()}
    return pd.DataFrame(row | {"problem": [None]}, dtype="str").assign(sheet="", line=1, content="")


def _store(workspace: Workspace, kind: str, what: str, store: Callable[[Import], None]) -> str:
    summary = Summary(f"command: {what}")
    with importing(workspace, kind, summary, is_routine=True) as load:
        store(load)
        if summary.rejections:
            raise UserError(summary.rejections[0].partition(": ")[2])
    if summary.import_id is None:
        return f"{what}: already on record"
    done = (
        f"{what}: recorded. The next run redoes the days touched; `dga import --undo {summary.import_id}` takes it back"
    )
    return "\n".join([done, *(f"  {note}" for note in summary.notes)])
