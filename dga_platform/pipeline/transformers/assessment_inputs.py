"""Reads what an assessment needs, a chunk of units and days at a time."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.events import REVIEWS
from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.monitoring.assessment import Inputs
from dga_platform.monitoring.health import HEALTH_DAYS
from dga_platform.monitoring.interruptions import ENOUGH_DAYS, interruptions
from dga_platform.monitoring.lab_history import LabRecord
from dga_platform.monitoring.monitor_evidence import MonitorRecord
from dga_platform.monitoring.monitor_trends import MONITOR_DAYS
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.history import load_history, named_units, rows_of, unit_chunks
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.units import transformer_of, with_sisters
from dga_platform.warehouse.changes import SCREENING
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import DEVICE_STATES, EVENTS, IMPORTS, UNITS
from dga_platform.warehouse.tables.lab import LAB_SAMPLES, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, READING_FLAGS, SEEN_UNITS
from dga_platform.workspace import Settings

ASSESSED_FROM = [
    *(CLEANED_DAYS, READING_FLAGS, BASELINE_STARTS, SEEN_UNITS, LAB_SAMPLES, SUSPECT_SAMPLES),
    *(UNITS, EVENTS, DEVICE_STATES, IMPORTS),
]
JUDGED_CHANGES = ("readings", "events", "cases", SCREENING)
UNIT_DAYS_PER_TASK = 4_000
AS_FIRST_KNOWN = CLEANED_DAYS.c.source == "monitor", CLEANED_DAYS.c.known_on == CLEANED_DAYS.c.day


def assessment_inputs(
    reader: Reader, days: pd.DatetimeIndex, settings: Settings, only: Collection[str] | None = None
) -> Iterator[Inputs]:
    """Each unit's days come in order. Units in `only` bring their sister phases, which they are judged beside."""
    units = _units_asked(reader, days, only)
    for chunk in unit_chunks(units.unit_id, MONITOR_DAYS):
        step = max(UNIT_DAYS_PER_TASK // len(chunk), 1)
        for start in range(0, len(days), step):
            yield _load(reader, units[units.unit_id.isin(chunk)], days[start : start + step], settings)


def unit_days_known(reader: Reader, days: pd.DatetimeIndex, only: Collection[str] | None) -> pd.DataFrame:
    """Each unit and day that is owed a verdict."""
    pairs = _units_asked(reader, days, only)[["unit_id", "known_from"]].merge(days.to_frame(name="day"), how="cross")
    return pairs.loc[pairs.day >= pairs.known_from, ["day", "unit_id"]]


def _units_asked(reader: Reader, days: pd.DatetimeIndex, only: Collection[str] | None) -> pd.DataFrame:
    units = _known_units(reader, days)
    return units if only is None else units[units.unit_id.isin(with_sisters(only, units.unit_id))]


def read_lab(reader: Reader, unit_ids: Sequence[str], last: pd.Timestamp) -> LabRecord:
    samples, suspects, starts = (
        rows_of(table, unit_ids, EARLIEST_CLOCK, last) for table in (LAB_SAMPLES, SUSPECT_SAMPLES, BASELINE_STARTS)
    )
    return LabRecord(*map(reader.read, (samples, suspects, starts.where(BASELINE_STARTS.c.source == "lab"))))


def read_reviews(reader: Reader, unit_ids: Sequence[str], last: pd.Timestamp) -> pd.DataFrame:
    events = rows_of(EVENTS, unit_ids, EARLIEST_CLOCK, last, "unit_id", "day", "covers_through")
    reviews = reader.read(events.where(EVENTS.c.event.in_(REVIEWS)))
    through = reviews.covers_through.fillna(reviews.day).rename("through")
    return through.groupby([reviews.unit_id, reviews.day]).max().reset_index()


def _known_units(reader: Reader, days: pd.DatetimeIndex) -> pd.DataFrame:
    """With their registry entries. A unit is known from its first reading, its first poll or its commissioning."""
    polls = DEVICE_STATES.c
    seen = reader.read(sa.select(SEEN_UNITS.c.unit_id, SEEN_UNITS.c.first_day.label("known_from")))
    polled = sa.select(polls.unit_id, polls.day.label("known_from")).where(
        polls.day.between(days[0].date(), days[-1].date())
    )
    registered = reader.read(sa.select(UNITS.c.unit_id, UNITS.c.commissioned_on.label("known_from")))
    # A transformer whose phases report is no unit itself.
    phased = {transformer_of(name) for name in seen.unit_id if "/" in name}
    registered = registered[~registered.unit_id.isin(phased)].fillna({"known_from": days[0]})
    units = pd.concat([seen, reader.read(polled), registered]).groupby("unit_id", as_index=False).known_from.min()
    units = units[units.known_from <= days[-1]]
    units = units.join(registry_entries(reader, units.unit_id))
    # A unit that has never been sampled is due from its first reading, or else from its entry in the registry.
    entered = sa.select(UNITS.c.unit_id, IMPORTS.c.imported_at).join(IMPORTS, IMPORTS.c.import_id == UNITS.c.import_id)
    entered_on = reader.read(entered).set_index("unit_id").imported_at.dt.normalize().reindex(units.unit_id)
    first_read_on = seen.set_index("unit_id").known_from.reindex(units.unit_id)
    watched_from = first_read_on.fillna(entered_on).set_axis(units.index).fillna(units.known_from)
    return units.assign(watched_from=watched_from)


def _load(reader: Reader, units: pd.DataFrame, days: pd.DatetimeIndex, settings: Settings) -> Inputs:
    unit_ids, first, last, cleaned = units.unit_id.tolist(), days[0], days[-1], CLEANED_DAYS.c
    health_from = first - HEALTH_DAYS * DAY
    monitors = _read_monitors(reader, unit_ids, first, last)
    asked = named_units(unit_ids)
    before = sa.select(sa.func.max(cleaned.day)).where(
        cleaned.unit_id == asked.c.unit_id, cleaned.source == "monitor", cleaned.day < health_from.date()
    )
    earlier = reader.read(sa.select(asked.c.unit_id, before.scalar_subquery().label("day"))).dropna().assign(received=1)
    flags = rows_of(READING_FLAGS, unit_ids, health_from, last, "unit_id", "known_on", "flag").where(
        READING_FLAGS.c.source == "monitor", READING_FLAGS.c.known_on <= last.date()
    )
    polls = rows_of(DEVICE_STATES, unit_ids, first, last, "unit_id", "day").add_columns(
        (DEVICE_STATES.c.device + ": " + DEVICE_STATES.c.problem).label("problem")
    )
    starts = rows_of(BASELINE_STARTS, unit_ids, EARLIEST_CLOCK, last).where(BASELINE_STARTS.c.source == "monitor")
    values = pd.concat([monitors.days, *_older_values(reader, monitors.days, earlier.unit_id, first)])
    interrupted = interruptions(values, reader.read(starts), days)
    return Inputs(
        days=days,
        units=units,
        monitors=MonitorRecord(monitors.history, pd.concat([earlier, monitors.days])),
        flags=reader.read(flags),
        failed_polls=reader.read(polls.where(DEVICE_STATES.c.problem.is_not(None)).order_by(DEVICE_STATES.c.device)),
        interruptions=interrupted,
        before_interruptions=list(_before_interruptions(reader, interrupted, unit_ids)),
        lab=read_lab(reader, unit_ids, last),
        reviews=read_reviews(reader, unit_ids, last),
        limits=settings.limits,
        warning=settings.warning,
    )


def _read_monitors(reader: Reader, unit_ids: list[str], first: pd.Timestamp, last: pd.Timestamp) -> MonitorRecord:
    names = ["unit_id", "day", "received", "unconfirmed", *ppm_columns((*FAULT_GASES, "n2"))]
    days = rows_of(CLEANED_DAYS, unit_ids, first - HEALTH_DAYS * DAY, last, *names).where(*AS_FIRST_KNOWN)
    history = load_history(reader, unit_ids, first - MONITOR_DAYS * DAY, last, imputed=False)
    return MonitorRecord(history, reader.read(days))


def _older_values(
    reader: Reader, recent: pd.DataFrame, with_older: pd.Series, first: pd.Timestamp
) -> Iterator[pd.DataFrame]:
    """For each gas that a monitor has lately given too seldom, its last values however long ago they were."""
    cleaned = CLEANED_DAYS.c
    counts = recent[recent.day < first].groupby("unit_id").count().reindex(with_older, fill_value=0)
    for name in ppm_columns(FAULT_GASES):
        if lacking := counts.index[counts[name] < ENOUGH_DAYS].tolist():
            place = sa.func.row_number().over(partition_by=cleaned.unit_id, order_by=cleaned.day.desc())
            older = rows_of(
                CLEANED_DAYS, lacking, EARLIEST_CLOCK, first - (HEALTH_DAYS + 1) * DAY, "unit_id", "day", name
            )
            ranked = (
                older.add_columns(place.label("place")).where(*AS_FIRST_KNOWN, cleaned[name].is_not(None)).subquery()
            )
            yield reader.read(sa.select(*ranked.c["unit_id", "day", name]).where(ranked.c.place <= ENOUGH_DAYS))


def _before_interruptions(
    reader: Reader, interrupted: pd.DataFrame, unit_ids: list[str]
) -> Iterator[tuple[MonitorRecord, pd.DataFrame]]:
    cases = interrupted[["unit_id"]].assign(day=interrupted.found_on).drop_duplicates().sort_values(["day", "unit_id"])
    for _, rows in cases.groupby(cases.day.dt.year):
        yield _read_monitors(reader, with_sisters(rows.unit_id, unit_ids), rows.day.min(), rows.day.max()), rows
