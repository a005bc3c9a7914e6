"""Reads what an assessment needs, a chunk of units and days at a time."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.equipment import TANK, TANKS
from dga_platform.events import LIFE_EVENTS, REPLACED, REVIEWS
from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.monitoring.assessment import Inputs
from dga_platform.monitoring.health import HEALTH_DAYS
from dga_platform.monitoring.interruptions import ENOUGH_DAYS, interruptions
from dga_platform.monitoring.lab_history import LabRecord
from dga_platform.monitoring.monitor_evidence import MonitorRecord
from dga_platform.monitoring.monitor_trends import MONITOR_DAYS
from dga_platform.monitoring.service import retired_on
from dga_platform.pipeline.corrected import read_corrected, read_corrections, read_events
from dga_platform.pipeline.stage import DAY, among
from dga_platform.pipeline.transformers.series_reads import load_history, named_units, rows_of, unit_chunks
from dga_platform.pipeline.transformers.unit_registry import read_registry, registry_entries
from dga_platform.quantities import COMPOSITE_GAS, OIL_TESTS, WATER
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.units import transformer_of, with_sisters
from dga_platform.warehouse.changes import SCREENING
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import (
    CORRECTIONS,
    DEVICE_STATES,
    EVENTS,
    IMPORTS,
    MEASUREMENTS,
    READINGS,
    UNIT_SOURCES,
    UNITS,
)
from dga_platform.warehouse.tables.lab import LAB_SAMPLES, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, READING_FLAGS, SEEN_UNITS
from dga_platform.workspace import Workspace

ASSESSED_FROM = [
    *(CLEANED_DAYS, READING_FLAGS, BASELINE_STARTS, SEEN_UNITS, LAB_SAMPLES, SUSPECT_SAMPLES),
    *(UNITS, EVENTS, CORRECTIONS, DEVICE_STATES, IMPORTS, READINGS, MEASUREMENTS, UNIT_SOURCES),
]
JUDGED_CHANGES = ("readings", "events", "cases", SCREENING)
UNIT_DAYS_PER_TASK = 4_000
AS_FIRST_KNOWN = CLEANED_DAYS.c.source == "monitor", CLEANED_DAYS.c.known_on == CLEANED_DAYS.c.day


def assessment_inputs(
    workspace: Workspace, reader: Reader, days: pd.DatetimeIndex, only: Collection[str] | None = None
) -> Iterator[Inputs]:
    """Each unit's days come in order. Units in `only` bring their sister phases, which they are judged beside."""
    units = _units_asked(reader, days, only)
    for chunk in unit_chunks(units.unit_id, MONITOR_DAYS):
        step = max(UNIT_DAYS_PER_TASK // len(chunk), 1)
        for start in range(0, len(days), step):
            yield _load(workspace, reader, units[units.unit_id.isin(chunk)], days[start : start + step])


def unit_days_known(reader: Reader, days: pd.DatetimeIndex, only: Collection[str] | None) -> pd.DataFrame:
    """Each unit and day that is owed a verdict."""
    pairs = _units_asked(reader, days, only)[["unit_id", "known_from"]].merge(days.to_frame(name="day"), how="cross")
    events = read_events(reader, set(pairs.unit_id), days[-1], LIFE_EVENTS)
    return pairs.loc[(pairs.day >= pairs.known_from) & retired_on(pairs, events).isna(), ["day", "unit_id"]]


def _units_asked(reader: Reader, days: pd.DatetimeIndex, only: Collection[str] | None) -> pd.DataFrame:
    units = known_units(reader, days)
    return units if only is None else units[units.unit_id.isin(with_sisters(only, units.unit_id))]


def read_lab(reader: Reader, unit_ids: Sequence[str], last: pd.Timestamp) -> LabRecord:
    samples, suspects, starts = (
        rows_of(table, unit_ids, EARLIEST_CLOCK, last) for table in (LAB_SAMPLES, SUSPECT_SAMPLES, BASELINE_STARTS)
    )
    return LabRecord(*map(reader.read, (samples, suspects, starts.where(BASELINE_STARTS.c.source == "lab"))))


def read_reviews(reader: Reader, unit_ids: Sequence[str], last: pd.Timestamp) -> pd.DataFrame:
    reviews = read_events(reader, unit_ids, last, REVIEWS)
    # What is sampled on the day of a replacement is the new transformer's.
    through = reviews.covers_through.fillna(reviews.day.mask(reviews.event == REPLACED, reviews.day - DAY)).rename(
        "through"
    )
    return through.groupby([reviews.unit_id, reviews.day]).max().reset_index()


def read_oil_results(workspace: Workspace, reader: Reader, unit_ids: Sequence[str], last: pd.Timestamp) -> pd.DataFrame:
    """A lab's results as an OilRecord has them."""
    end, reading, test = workspace.start_of(last + DAY), READINGS.c, MEASUREMENTS.c
    sampled = sa.select(UNIT_SOURCES.c.unit_id).where(UNIT_SOURCES.c.source == "lab")
    has_water = reading.unit_id.in_(sampled), reading.source == "lab", reading.h2o_ppm.between(WATER.low, WATER.high)
    water = read_corrected(workspace, reader, READINGS, unit_ids, *has_water, reading.sampled_at < end)
    tests = read_corrected(workspace, reader, MEASUREMENTS, unit_ids, test.source == "lab", test.sampled_at < end)
    results = pd.concat([water.assign(quantity=WATER.name, value=water.h2o_ppm), tests], ignore_index=True)
    results = results[["unit_id", "day", "quantity", "value"]].astype({"quantity": "str"})
    return results if results.quantity.isin(OIL_TESTS).any() else results[:0]


def known_units(reader: Reader, days: pd.DatetimeIndex) -> pd.DataFrame:
    """With their registry entries. A unit is known from its first reading, its first poll or its commissioning."""
    polls, corrections = DEVICE_STATES.c, read_corrections(reader)
    seen = reader.read(sa.select(SEEN_UNITS.c.unit_id, SEEN_UNITS.c.first_day.label("known_from")))
    polled = sa.select(polls.unit_id, polls.day.label("known_from")).where(
        polls.day.between(days[0].date(), days[-1].date())
    )
    imports = reader.read(
        sa.select(*IMPORTS.c["import_id", "kind", "imported_at"]).where(
            IMPORTS.c.import_id.in_(sa.select(UNITS.c.import_id))
        )
    )
    registry = read_registry(reader)[["unit_id", "commissioned_on", "import_id"]].merge(imports)
    # A fluid that came with readings does not make a unit known before them.
    registered = registry[(registry.kind != "readings") | registry.commissioned_on.notna()]
    # A transformer whose tanks report is no unit itself.
    tanks = seen.unit_id[registry_entries(reader, seen.unit_id).kind.isin(TANKS)]
    is_set = registry_entries(reader, registered.unit_id).kind != TANK.name
    phased = registered.unit_id.isin({transformer_of(name) for name in tanks if "/" in name})
    phased |= is_set & registered.unit_id.isin({transformer_of(name) for name in seen.unit_id if "/" in name})
    registered = registered[~phased].assign(known_from=registered.commissioned_on[~phased].fillna(days[0]))
    known = pd.concat([seen, corrections.renamed(reader.read(polled)), registered[["unit_id", "known_from"]]])
    units = known.groupby("unit_id", as_index=False).known_from.min()
    units = units[units.known_from <= days[-1]]
    units = units.join(registry_entries(reader, units.unit_id))
    # A unit that has never been sampled is due from its first reading, or else from its entry in the registry.
    entered_on = registry.set_index("unit_id").imported_at.dt.normalize().reindex(units.unit_id)
    first_read_on = seen.set_index("unit_id").known_from.reindex(units.unit_id)
    watched_from = first_read_on.fillna(entered_on).set_axis(units.index).fillna(units.known_from)
    return units.assign(watched_from=watched_from)


def _load(workspace: Workspace, reader: Reader, units: pd.DataFrame, days: pd.DatetimeIndex) -> Inputs:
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
    poll, measured = DEVICE_STATES.c, MEASUREMENTS.c
    polls = sa.select(poll.unit_id, poll.day, (poll.device + ": " + poll.problem).label("problem"))
    polls = polls.where(among(poll.day, days), poll.problem.is_not(None)).order_by(poll.device)
    failed_polls = read_corrections(reader).renamed(reader.read(polls))
    composite = measured.quantity == COMPOSITE_GAS, measured.sampled_at < workspace.start_of(last + DAY)
    starts = rows_of(BASELINE_STARTS, unit_ids, EARLIEST_CLOCK, last).where(BASELINE_STARTS.c.source == "monitor")
    values = pd.concat([monitors.days, *_older_values(reader, monitors.days, earlier.unit_id, first)])
    interrupted = interruptions(values, reader.read(starts), days)
    return Inputs(
        days=days,
        units=units,
        monitors=MonitorRecord(monitors.history, pd.concat([earlier, monitors.days])),
        flags=reader.read(flags),
        failed_polls=failed_polls[failed_polls.unit_id.isin(unit_ids)],
        interruptions=interrupted,
        before_interruptions=list(_before_interruptions(reader, interrupted, unit_ids)),
        lab=read_lab(reader, unit_ids, last),
        reviews=read_reviews(reader, unit_ids, last),
        events=read_events(reader, unit_ids, last),
        oil_results=read_oil_results(workspace, reader, unit_ids, last),
        composite=read_corrected(workspace, reader, MEASUREMENTS, unit_ids, *composite),
        limits=workspace.settings.limits,
        warning=workspace.settings.warning,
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
