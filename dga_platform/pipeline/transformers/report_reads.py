"""Reads what the report shows, as it was known at the end of the report's day."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.gases import ppm_columns
from dga_platform.pipeline.progress import finished_days
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.history import rows_of
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.report.content import LAB_DAYS, Edition, UnitDetails
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.forecasts import FORECASTS
from dga_platform.warehouse.tables.intake import EVENTS, READINGS
from dga_platform.warehouse.tables.journal import JOURNAL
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
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, IMPUTED_VALUES, READING_FLAGS
from dga_platform.workspace import Workspace

ALARM_STORY = ("opened", "worsened", "eased", "closed", "sent", "acknowledged", "shelved", "closed by hand")


def read_fleet(reader: Reader, day: pd.Timestamp, *, is_newest: bool) -> pd.DataFrame:
    """A row per unit, in rank order."""
    ranked = FLEET_STATUS if is_newest else FLEET_RANKING
    ranking, monitor = ranked.c, MONITOR_STATES.c
    query = sa.select(
        *(each for each in ranking if each.name != "criticality"),
        *(each for each in DIAGNOSES.c if each.name not in ranking),
        monitor.reason.label("monitor_reason"),
        monitor.last_reading_on,
    ).select_from(ranked)
    for table in (DIAGNOSES, MONITOR_STATES):
        query = query.join(table, _same(table, ranked, "day", "unit_id"))
    fleet = reader.read(query.where(ranking.day == day.date()).order_by(ranking.rank))
    return fleet.join(registry_entries(reader, fleet.unit_id))


def read_open_alarms(reader: Reader, day: pd.Timestamp, *, is_newest: bool) -> pd.DataFrame:
    """The episodes open on `day`. Only for the newest day is it known whether they stand acknowledged."""
    alarm, update = ALARMS.c, ALARM_UPDATES.c
    so_far = _same(ALARM_UPDATES, ALARMS, "unit_id", "cause", "opened_on") & (update.day <= day.date())
    severity = sa.select(sa.func.max(update.severity)).where(so_far).scalar_subquery().label("severity")
    alarms = reader.read(
        sa.select(alarm.unit_id, alarm.cause, alarm.opened_on, alarm.state, severity)
        .where(alarm.opened_on <= day.date(), alarm.closed_on.is_(None) | (alarm.closed_on > day.date()))
        .order_by(severity.desc(), alarm.opened_on, alarm.cause)
    )
    return alarms if is_newest else alarms.assign(state=None)


def read_details(reader: Reader, workspace: Workspace, edition: Edition, unit_ids: Sequence[str]) -> UnitDetails:
    day, today = edition.day, edition.day.date()
    first = day - edition.trend_days * DAY
    first_lab = min(first, day - LAB_DAYS * DAY)

    def by_day(query: sa.Select | sa.CompoundSelect, *then_by: str) -> pd.DataFrame:
        rows = reader.read(query)
        return rows.assign(ago=(rows.day - day) / DAY).sort_values(["ago", *then_by])

    def by_time(query: sa.Select, *then_by: str) -> pd.DataFrame:
        rows = reader.read(query)
        local = rows.sampled_at.dt.tz_localize("UTC").dt.tz_convert(workspace.zone).dt.tz_localize(None)
        return rows.assign(ago=(local - day) / DAY).sort_values(["ago", *then_by])

    def cleaned(source: str, since: pd.Timestamp) -> pd.DataFrame:
        version = CLEANED_DAYS.c
        held = (version.known_on <= today) & (version.superseded_on.is_(None) | (version.superseded_on > today))
        days = rows_of(CLEANED_DAYS, unit_ids, since, day, "unit_id", "day", *ppm_columns())
        return by_day(days.where(version.source == source, version.trusted > 0, held))

    reading, flag, fill, forecast = READINGS.c, READING_FLAGS.c, IMPUTED_VALUES.c, FORECASTS.c
    end = workspace.start_of(day + DAY)
    received = sa.select(*reading[("unit_id", "sampled_at", *ppm_columns())]).where(reading.sampled_at < end)
    raw = received.where(
        reading.unit_id.in_(unit_ids),
        reading.source == "monitor",
        reading.sampled_at >= workspace.start_of(day + DAY - edition.raw_days * DAY),
    )
    excluded = received.add_columns(flag.flag, flag.gases).where(
        _same(READING_FLAGS, READINGS, "unit_id", "sampled_at", "source"),
        flag.unit_id.in_(unit_ids),
        flag.sampled_at >= workspace.start_of(first),
        flag.sampled_at < end,
        flag.known_on <= today,
        flag.is_excluded,
    )
    imputed = rows_of(IMPUTED_VALUES, unit_ids, first, day, "unit_id", "day", "gas", "ppm", "p10_ppm", "p90_ppm")
    fan = sa.select(
        forecast.target_day.label("day"),
        forecast.p50_ppm.label("ppm"),
        *forecast["unit_id", "gas", "p10_ppm", "p90_ppm"],
    )
    # An open day has no forecast yet, and shows yesterday's.
    is_open = day not in finished_days(reader, "diagnoses", "transformers").index
    issued_on = (day - DAY if is_open else day).date()
    return UnitDetails(
        monitor=cleaned("monitor", first),
        lab=cleaned("lab", first_lab),
        raw=by_time(raw),
        excluded=by_time(excluded, "flag", "gases"),
        imputed=by_day(imputed.where(fill.settled_on <= today), "gas"),
        forecast=by_day(fan.where(forecast.issued_on == issued_on, forecast.unit_id.in_(unit_ids)), "gas"),
        events=by_day(_events(unit_ids, first_lab, day), "event", "comment"),
        gases=reader.read(_of_day(GAS_ASSESSMENTS, unit_ids, day)),
        methods=reader.read(_of_day(METHOD_VERDICTS, unit_ids, day).order_by(METHOD_VERDICTS.c.basis)),
        alarm_log=_alarm_log(reader, workspace, unit_ids, day),
    )


def _events(unit_ids: Sequence[str], first: pd.Timestamp, day: pd.Timestamp) -> sa.CompoundSelect:
    starts = BASELINE_STARTS.c
    return sa.union(
        rows_of(EVENTS, unit_ids, first, day, "unit_id", "day", "event", "comment"),
        rows_of(BASELINE_STARTS, unit_ids, first, day, "unit_id", "day", "cause", "reason").where(
            starts.cause.startswith("detected"), starts.known_on <= day.date()
        ),
    )


def _alarm_log(reader: Reader, workspace: Workspace, unit_ids: Sequence[str], day: pd.Timestamp) -> pd.DataFrame:
    """Each alarm's whole history, as people were shown it. Messages and answers have the day of the clock."""
    entry = JOURNAL.c
    own = entry.subject.in_(unit_ids), entry.event.in_(ALARM_STORY), entry.day <= day.date()
    log = reader.read(sa.select(JOURNAL).where(*own).order_by(entry.entry_id))
    by_the_clock = log.author.notna() | log.route.notna()
    return log.assign(unit_id=log.subject, when=workspace.day_of(log.recorded_at).where(by_the_clock).fillna(log.day))


def _of_day(table: sa.Table, unit_ids: Sequence[str], day: pd.Timestamp) -> sa.Select:
    return sa.select(table).where(table.c.day == day.date(), table.c.unit_id.in_(unit_ids))


def _same(left: sa.Table, right: sa.Table, *names: str) -> sa.ColumnElement[Any]:
    return sa.and_(*(left.c[name] == right.c[name] for name in names))
