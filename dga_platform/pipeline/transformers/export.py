"""The workbook to hand over."""

from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.monitoring.rule_table import STATUS_WORDS
from dga_platform.pipeline.notices.health import look_for_problems
from dga_platform.pipeline.transformers.listings import (
    read_alarms,
    read_oil_condition,
    read_plan,
    read_ranking,
    require_ranking,
)
from dga_platform.report.workbook import workbook
from dga_platform.warehouse import state
from dga_platform.warehouse.tables.equipment import OIL_CONDITION
from dga_platform.warehouse.tables.monitoring import ALARMS, FLEET_STATUS
from dga_platform.warehouse.tables.sampling import SAMPLE_PLAN
from dga_platform.workspace import Workspace

ADDED_COLUMNS = {
    "site": "Where the unit stands",
    "status_word": "The status in words",
    "state": "overdue, due, or taken: imported and waiting for a run",
    "taken_on": "The day of that sample",
}


def export_workbook(workspace: Workspace, file: Path) -> pd.Timestamp:
    """Returns the day of the verdicts."""
    problems = look_for_problems(workspace)
    with workspace.warehouse.snapshot() as reader:
        day = require_ranking(reader)
        lists = {
            "Ranking": (FLEET_STATUS, _with_status_words(read_ranking(reader))),
            "Alarms": (ALARMS, read_alarms(reader, everything=True)),
            "Plan": (SAMPLE_PLAN, _with_status_words(read_plan(reader, workspace))),
            "Oil": (OIL_CONDITION, read_oil_condition(reader)),
        }
        about = [("Verdicts as of", f"{day:%F}"), ("Plan counted from", f"{workspace.today():%F}")]
        about += [("Data", "Simulated")] * (state.get(reader, "simulated") is not None)
    about += [("Problem", words) for words in problems.values()]
    about += [
        (f"{title}: {name}", _meaning(view, name)) for title, (view, rows) in lists.items() for name in rows.columns
    ]
    sheets = {title: rows for title, (_, rows) in lists.items()}
    _save(file, workbook(sheets | {"About": pd.DataFrame(about, columns=["item", "meaning"])}))
    return day


def _with_status_words(rows: pd.DataFrame) -> pd.DataFrame:
    """An empty cell must not be all that says "no data"."""
    words = rows.status.map(STATUS_WORDS).fillna(STATUS_WORDS[None])
    rows.insert(rows.columns.get_loc("status") + 1, "status_word", words)
    return rows


def _meaning(view: sa.Table, name: str) -> str:
    return str(view.c[name].comment) if name in view.c else ADDED_COLUMNS[name]


def _save(file: Path, content: bytes) -> None:
    """An earlier export stays whole if this one fails."""
    partial = file.with_name(f".{file.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(file)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise UserError(f"{file} cannot be written: {error.strerror}") from error
