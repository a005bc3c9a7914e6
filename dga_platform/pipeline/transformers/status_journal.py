"""Keeps the journal's statuses in step with the newest day, with what brought each change."""

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.ranking import change_of
from dga_platform.pipeline.notices.journal import append
from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse import state
from dga_platform.warehouse.changes import changes_since, newest_change
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.intake import IMPORTS, READINGS, SUPERSEDED
from dga_platform.warehouse.tables.journal import FIRST_RUN, JOURNAL, NEWS
from dga_platform.warehouse.tables.monitoring import DIAGNOSES, RANKINGS
from dga_platform.workspace import Workspace

LAST_LOOK = "statuses_journalled"


def journal_statuses(workspace: Workspace, transaction: Transaction, change_id: int) -> None:
    """`change_id` is the newest change that the verdicts have seen."""
    if (newest := transaction.scalar(sa.select(sa.func.max(RANKINGS.c.day)))) is None:
        return
    transaction.lock("journal")
    day = pd.Timestamp(newest)
    same = (DIAGNOSES.c[name] == RANKINGS.c[name] for name in ("day", "unit_id"))
    columns = RANKINGS.c["unit_id", "status", "fault", "reason", "change", "previous_status"]
    fleet = transaction.read(sa.select(*columns, DIAGNOSES.c.model).where(*same, RANKINGS.c.day == newest)).set_index(
        "unit_id"
    )
    stored = state.get(transaction, LAST_LOOK)
    look = {"day": f"{day:%F}", "change": change_id, "basis": _basis(workspace), "models": sorted(set(fleet.model))}
    look["import"] = transaction.scalar(sa.select(sa.func.max(IMPORTS.c.import_id))) or 0
    before = json.loads(stored) if stored else None
    is_live = before is not None and before["is_live"]
    look["is_live"] = state.get(transaction, "live_since") is not None or day >= workspace.today() - DAY

    shown = _statuses(transaction).reindex(fleet.index)
    changed = fleet[
        shown.day.isna()
        | (fleet.status.fillna(0) != shown.severity.fillna(0))
        | (fleet.fault.fillna("") != shown.fault.fillna(""))
    ]
    why = _why(transaction, changed, before, look) if before and is_live else FIRST_RUN
    entries = changed.rename(columns={"status": "severity", "reason": "message"}).assign(
        event="status", day=day, why=why
    )
    append(workspace, transaction, entries.reset_index(names="subject").to_dict("records"))
    state.put(transaction, LAST_LOOK, json.dumps(look))

    # While today is open, yesterday's changes are still this morning's.
    morning = min(day, workspace.today() - DAY)
    first_run = _statuses(transaction, JOURNAL.c.why == FIRST_RUN).reindex(fleet.index)
    seen = _statuses(transaction, (JOURNAL.c.day < morning.date()) | (JOURNAL.c.why == FIRST_RUN)).reindex(fleet.index)
    news = fleet.assign(previous_status=seen.severity, previous_fault=seen.fault, was_known=seen.day.notna())
    news["change"] = change_of(news)
    # Nobody has seen the day before a first run, so there the ranking's own comparison stands.
    news = news[(first_run.day != day) | news.change.notna()]
    transaction.delete(NEWS)
    transaction.insert(NEWS, news.reset_index().assign(day=day))


def changes_since_day(reader: Reader, start: pd.Timestamp) -> pd.DataFrame:
    """The changes of status recorded from this instant on, each with the `previous` status."""
    entry = JOURNAL.c
    previous = sa.func.lag(entry.severity, type_=sa.Integer).over(partition_by=entry.subject, order_by=entry.entry_id)
    every = sa.select(JOURNAL, previous.label("previous")).where(entry.event == "status").subquery()
    return reader.read(
        sa.select(every).where(every.c.recorded_at >= start, every.c.why != FIRST_RUN).order_by(every.c.entry_id)
    )


def _statuses(reader: Reader, *among: sa.ColumnElement[bool]) -> pd.DataFrame:
    """Each unit's newest entry."""
    entry = JOURNAL.c
    newest = sa.select(sa.func.max(entry.entry_id)).where(entry.event == "status", *among).group_by(entry.subject)
    return reader.read(
        sa.select(*entry["subject", "day", "severity", "fault"]).where(entry.entry_id.in_(newest))
    ).set_index("subject")


def _basis(workspace: Workspace) -> str:
    return hashlib.sha256(workspace.settings.model_dump_json(include={"limits", "warning"}).encode()).hexdigest()


def _why(reader: Reader, changed: pd.DataFrame, before: dict[str, Any], look: dict[str, Any]) -> np.ndarray:
    def first_days(kind: str) -> pd.Series:
        return changes_since(reader, before["change"], [kind]).set_index("unit_id").first_day

    read_from = first_days("readings").reindex(changed.index)
    old = SUPERSEDED[READINGS.name].c
    same = (old[name] == READINGS.c[name] for name in ("unit_id", "sampled_at", "source"))
    corrected = reader.read(
        sa.select(old.unit_id).distinct().where(*same, READINGS.c.import_id > before["import"])
    ).unit_id
    is_undo = newest_change(reader) > before["change"] and look["import"] == before["import"]
    causes = {
        "a correction": read_from.notna() & (changed.index.isin(corrected) | is_undo),
        "late data": read_from < pd.Timestamp(before["day"]),
        "a logged event": changed.index.isin(first_days("events").index),
        "settings": look["basis"] != before["basis"],
        "the registry": read_from.isna() & (len(first_days("units")) > 0),
        "a model": read_from.isna() & ~changed.model.isin(before["models"]) & changed.model.str.contains(r"\d{4}-"),
        "new readings": read_from.notna() | changed.index.isin(_read_since(reader, pd.Timestamp(before["day"]))),
    }
    return np.select([np.broadcast_to(each, len(changed)) for each in causes.values()], list(causes), "time passing")


def _read_since(reader: Reader, day: pd.Timestamp) -> pd.Series:
    """Readings may have been imported before their day was run."""
    newest = sa.select(sa.func.max(DIAGNOSES.c.day)).scalar_subquery()
    return reader.read(
        sa.select(DIAGNOSES.c.unit_id).where(DIAGNOSES.c.day == newest, DIAGNOSES.c.sampled_on > day.date())
    ).unit_id
