"""Reads what an assessment needs, a chunk of units and days at a time."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.assessment import LAB_HISTORY_DAYS, Inputs
from dga_platform.monitoring.health import HEALTH_DAYS
from dga_platform.monitoring.trends import MONITOR_DAYS
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.history import load_history, named_units, rows_of, unit_chunks
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.standards.settings import LimitSettings
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import DEVICE_STATES, UNITS
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, READING_FLAGS, SEEN_UNITS

UNIT_DAYS_PER_TASK = 2_000


def assessment_inputs(reader: Reader, days: pd.DatetimeIndex, limits: LimitSettings) -> Iterator[Inputs]:
    units = _known_units(reader, days)
    for chunk in unit_chunks(units.unit_id, MONITOR_DAYS):
        step = max(UNIT_DAYS_PER_TASK // len(chunk), 1)
        for start in range(0, len(days), step):
            yield _load(reader, units[units.unit_id.isin(chunk)], days[start : start + step], limits)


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
    return units.join(registry_entries(reader, units.unit_id))


def _load(reader: Reader, units: pd.DataFrame, days: pd.DatetimeIndex, limits: LimitSettings) -> Inputs:
    unit_ids, first, last, cleaned = units.unit_id.tolist(), days[0], days[-1], CLEANED_DAYS.c
    health_from, lab_from = first - HEALTH_DAYS * DAY, first - LAB_HISTORY_DAYS * DAY
    as_first_known = rows_of(
        CLEANED_DAYS, unit_ids, health_from, last, "unit_id", "day", "received", "n2_ppm", "unconfirmed"
    ).where(cleaned.source == "monitor", cleaned.known_on == cleaned.day)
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
    treatments = rows_of(BASELINE_STARTS, unit_ids, lab_from, last, "unit_id", "day", "known_on")
    return Inputs(
        days=days,
        history=load_history(reader, unit_ids, first - MONITOR_DAYS * DAY, last, imputed=False),
        monitor_days=pd.concat([earlier, reader.read(as_first_known)]),
        flags=reader.read(flags),
        failed_polls=reader.read(polls.where(DEVICE_STATES.c.problem.is_not(None)).order_by(DEVICE_STATES.c.device)),
        lab_days=reader.read(rows_of(CLEANED_DAYS, unit_ids, lab_from, last).where(cleaned.source == "lab")),
        treatments=reader.read(treatments.where(BASELINE_STARTS.c.cause != "recalibration")),
        units=units,
        limits=limits,
    )
