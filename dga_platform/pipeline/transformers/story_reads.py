"""Reads the verdicts and what each unit's story is told from, as it was known at the end of a day."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.journal import ACKNOWLEDGED, ANSWERS, RAISES, SHELVED
from dga_platform.monitoring.service import with_transformers_events
from dga_platform.pipeline.corrected import read_corrections
from dga_platform.pipeline.transformers.alarm_journal import of_graph
from dga_platform.pipeline.transformers.listings import require_ranking, unit_named
from dga_platform.pipeline.transformers.sample_reads import read_bottles, read_corrections_of, read_oil
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.report.content import UnitRecords
from dga_platform.report.story import Story, stories
from dga_platform.report.timeline import ALARM_EVENTS
from dga_platform.report.values import Row, by_unit, records
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import EVENTS, IMPORTS
from dga_platform.warehouse.tables.journal import FIRST_RUN, JOURNAL
from dga_platform.warehouse.tables.lab import GASSING_EVENTS, LAB_SAMPLES, LAB_TRENDS, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.monitoring import (
    ALARM_UPDATES,
    ALARMS,
    DIAGNOSES,
    FLEET_RANKING,
    FLEET_STATUS,
    GAS_ASSESSMENTS,
    METHOD_VERDICTS,
    MONITOR_STATES,
)
from dga_platform.warehouse.tables.series import BASELINE_STARTS
from dga_platform.workspace import Workspace

PROVENANCE = ["import_id", "row_id", "inherited"]


def read_story(workspace: Workspace, typed: str) -> tuple[Story, list[Row]]:
    """On the newest day, with the samples and events that are still to be judged; and its transformer's other units."""
    with workspace.warehouse.snapshot() as reader:
        day = require_ranking(reader)
        unit_id = unit_named(reader, day, typed)
        transformer = transformer_of(unit_id)
        near = records(read_fleet(reader, day, is_newest=True, starting=transformer))
        units = {row["unit_id"]: row for row in near if transformer_of(row["unit_id"]) == transformer}
        alarms = by_unit(read_open_alarms(reader, day, is_past=False, unit_id=unit_id))
        found = read_records(reader, workspace, [unit_id], day, is_past=False, through=None)
    [story] = stories([units.pop(unit_id)], alarms, found)
    return story, [{name: row[name] for name in ("unit_id", "status", "fault", "reason")} for row in units.values()]


def read_fleet(reader: Reader, day: pd.Timestamp, *, is_newest: bool, starting: str = "") -> pd.DataFrame:
    """A row per unit whose id has that start, in rank order."""
    ranked = FLEET_STATUS if is_newest else FLEET_RANKING
    ranking, monitor = ranked.c, MONITOR_STATES.c
    query = sa.select(
        *(each for each in ranking if each.name != "criticality"),
        *(each for each in DIAGNOSES.c if each.name not in ranking),
        monitor.reason.label("monitor_reason"),
        monitor.last_reading_on,
    ).select_from(ranked)
    for table in (DIAGNOSES, MONITOR_STATES):
        query = query.join(table, same(table, ranked, "day", "unit_id"))
    wanted = ranking.day == day.date(), ranking.unit_id.startswith(starting, autoescape=True)
    fleet = reader.read(query.where(*wanted).order_by(ranking.rank))
    return fleet.join(registry_entries(reader, fleet.unit_id).drop(columns=PROVENANCE))


def read_open_alarms(reader: Reader, day: pd.Timestamp, *, is_past: bool, unit_id: str | None = None) -> pd.DataFrame:
    """The episodes open on `day`, the gravest first."""
    alarm = ALARMS.c
    columns = ("unit_id", "cause", "opened_on", "severity", "message", "state", "shelved_until", "comment", "author")
    query = sa.select(*alarm[columns]).where(
        alarm.opened_on <= day.date(),
        alarm.closed_on.is_(None) | (alarm.closed_on > day.date()),
        of_graph(alarm.cause) if unit_id is None else alarm.unit_id == unit_id,
    )
    alarms = _as_they_stood(reader, reader.read(query), day) if is_past else reader.read(query)
    # What someone said before an alarm became new again no longer answers it.
    alarms.loc[alarms.state == "new", ["shelved_until", "comment", "author"]] = None
    return alarms.sort_values(["severity", "opened_on", "cause"], ascending=[False, True, True])


def _as_they_stood(reader: Reader, alarms: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    update, entry, episode = ALARM_UPDATES.c, JOURNAL.c, ["unit_id", "cause", "opened_on"]
    updates = sa.select(*update[*episode, "severity", "message"]).where(update.day <= day.date()).order_by(update.day)
    said = sa.select(
        entry.subject.label("unit_id"),
        entry.event.label("state"),
        entry.message.label("comment"),
        *entry["cause", "day", "shelved_until", "author"],
    ).where(entry.event.in_([*RAISES, *ANSWERS]), entry.day <= day.date())
    last_said = reader.read(said.order_by(entry.entry_id)).drop_duplicates(["unit_id", "cause"], keep="last")
    stood = (
        alarms[episode].merge(reader.read(updates).drop_duplicates(episode, keep="last")).merge(last_said, how="left")
    )
    stands = stood.state.isin([ACKNOWLEDGED, SHELVED]) & (stood.day >= stood.opened_on) & ~(stood.shelved_until < day)
    return stood.assign(state=stood.state.where(stands, "new"))[alarms.columns]


def read_records(
    reader: Reader,
    workspace: Workspace,
    unit_ids: Sequence[str],
    day: pd.Timestamp,
    *,
    is_past: bool,
    through: pd.Timestamp | None,
) -> UnitRecords:
    """The verdicts of `day`, with the samples and events up to `through`, or with all of them."""
    doubt, entry = SUSPECT_SAMPLES.c, JOURNAL.c
    doubts = sa.select(SUSPECT_SAMPLES).where(doubt.unit_id.in_(unit_ids), doubt.known_on <= day.date())
    suspects = reader.read(doubts.order_by(doubt.day, doubt.flag))
    rates, gassing = _lab_histories(reader, workspace, unit_ids, day, is_past=is_past)
    is_told = entry.event.in_(ALARM_EVENTS) | ((entry.event == "status") & (entry.why != FIRST_RUN))
    return UnitRecords(
        samples=read_bottles(reader, workspace, unit_ids, through),
        oil=read_oil(reader, unit_ids, day, is_past=is_past),
        corrections=read_corrections_of(reader, workspace, unit_ids),
        suspects=suspects.assign(lifted_on=suspects.lifted_on.where(suspects.lifted_on <= day)),
        rates=rates.sort_values("day").drop_duplicates(["unit_id", "gas"], keep="last"),
        gassing_events=gassing.sort_values("started_on"),
        gases=reader.read(_of_day(GAS_ASSESSMENTS, unit_ids, day)),
        methods=reader.read(_of_day(METHOD_VERDICTS, unit_ids, day).order_by(METHOD_VERDICTS.c.basis)),
        events=read_events(reader, workspace, unit_ids, through),
        journal=read_journal(reader, workspace, day, entry.subject.in_(unit_ids), is_told),
    )


def _lab_histories(
    reader: Reader, workspace: Workspace, unit_ids: Sequence[str], day: pd.Timestamp, *, is_past: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trusted rates and the gassing events. Their tables hold the newest knowledge, so a past day's is redone."""
    sample, trend = LAB_SAMPLES.c, LAB_TRENDS.c
    sampled = sa.select(sample.unit_id).distinct().where(sample.unit_id.in_(unit_ids), sample.day <= day.date())
    if is_past:
        from dga_platform.pipeline.transformers.lab_trends import histories_on  # slow to load

        unit_ids = reader.read(sampled).unit_id.tolist()
        if unit_ids:
            trends, events = histories_on(workspace, reader, unit_ids, day)
            return trends[~trends.is_suspect], events.reindex(columns=GASSING_EVENTS.c.keys())
    key = trend["unit_id", "gas"]
    newest = sa.select(*key, sa.func.max(trend.day).label("day")).where(trend.unit_id.in_(unit_ids), ~trend.is_suspect)
    of_gas = newest.group_by(*key).subquery()
    return (
        reader.read(sa.select(LAB_TRENDS).join(of_gas, same(LAB_TRENDS, of_gas, "unit_id", "day", "gas"))),
        reader.read(sa.select(GASSING_EVENTS).where(GASSING_EVENTS.c.unit_id.in_(unit_ids))),
    )


def read_events(
    reader: Reader, workspace: Workspace, unit_ids: Sequence[str] | None, through: pd.Timestamp | None
) -> pd.DataFrame:
    """Maintenance, logged or detected. `dga clear` is logged on the newest day run, but happened when it was typed."""
    event, start = EVENTS.c, BASELINE_STARTS.c
    typed_at = sa.case((event.covers_through.is_not(None), IMPORTS.c.imported_at)).label("typed_at")
    logged = sa.select(*event["unit_id", "day", "event", "comment", "author", "finding"], typed_at).outerjoin(
        IMPORTS, IMPORTS.c.import_id == event.import_id
    )
    detected = sa.select(*start["unit_id", "day", "cause", "reason"], sa.null(), sa.null(), sa.null()).where(
        start.cause.startswith("detected")
    )
    if unit_ids is not None:
        detected = detected.where(start.unit_id.in_(unit_ids))
    if through is not None:
        logged, detected = logged.where(event.day <= through.date()), detected.where(start.known_on <= through.date())
    events = read_corrections(reader).renamed(reader.read(sa.union(logged, detected)))
    if unit_ids is not None:
        events = with_transformers_events(events, pd.Series(unit_ids, dtype="str"))
    events = events.sort_values(["day", "unit_id", "event", "comment"])
    return events.assign(when=workspace.day_of(events.pop("typed_at")).fillna(events.day))


def read_journal(
    reader: Reader, workspace: Workspace, day: pd.Timestamp, *wanted: sa.ColumnElement[bool]
) -> pd.DataFrame:
    """As people were shown it. Messages and answers have the day of the clock."""
    entry = JOURNAL.c
    names = ("day", "recorded_at", "event", "cause", "severity", "message", "opened_on", "fault", "why", "author")
    query = sa.select(entry.subject.label("unit_id"), *entry[*names, "shelved_until", "route"])
    log = reader.read(query.where(entry.day <= day.date(), *wanted).order_by(entry.entry_id))
    by_the_clock = log.author.notna() | log.route.notna()
    return log.assign(when=workspace.day_of(log.recorded_at).where(by_the_clock).fillna(log.day))


def _of_day(table: sa.Table, unit_ids: Sequence[str], day: pd.Timestamp) -> sa.Select:
    return sa.select(table).where(table.c.day == day.date(), table.c.unit_id.in_(unit_ids))


def same(left: sa.FromClause, right: sa.FromClause, *names: str) -> sa.ColumnElement[Any]:
    return sa.and_(*(left.c[name] == right.c[name] for name in names))
