"""Cleaned and filled series. A verdict that later readings can change is stored with the day it became known."""

from dga_platform.gases import GASES
from dga_platform.warehouse.schema import (
    DAY,
    FLAG,
    INSTANT,
    INTEGER,
    TEXT,
    column,
    gas_columns,
    ppm,
    table,
    unit_id,
    view,
)

SEEN_UNITS = table(
    "seen_units",
    "Each unit that has readings",
    unit_id(),
    column("first_day", DAY, "The day of its first reading"),
)

READING_FLAGS = table(
    "reading_flags",
    "Readings that cleaning questions or keeps out of the analysis, and why",
    unit_id(),
    column("sampled_at", INSTANT, "The reading's time stamp", key=True),
    column("source", TEXT, "monitor or lab", key=True),
    column("flag", TEXT, "sentinel, quality, clock, dead, stuck, jump or spike", key=True),
    column("day", DAY, "The reading's day; for a wrong clock, that of the readings it came with"),
    column("gases", TEXT, "The gases concerned, joined by |"),
    column("is_excluded", FLAG, "Whether those values are kept out of the analysis"),
    column("known_on", DAY, "The day on which the flag could first be set"),
    column("reason", TEXT, "Why, in plain words"),
    published=True,
    indexes=[["unit_id", "day"]],
)

CLEANED_DAYS = table(
    "cleaned_days",
    "Daily values from trusted readings. A day gets a new version when later readings show that it held a spike",
    unit_id(),
    column("source", TEXT, "monitor or lab", key=True),
    column("day", DAY, "The day sampled", key=True),
    column("known_on", DAY, "The day from which this version holds", key=True),
    column("superseded_on", DAY, "The day from which a later version holds; empty for the current one", optional=True),
    column("received", INTEGER, "Readings received", low=1),
    column("trusted", INTEGER, "Readings with at least one trusted value", low=0),
    *gas_columns("The day's median {gas}", (*GASES, "o2", "n2", "h2o")),
    *gas_columns("The day's last trusted {gas}", prefix="last_"),
    column("unconfirmed", TEXT, "The gases that jumped in the day's last reading, joined by |", optional=True),
    published=True,
)

REFERENCE_LEVELS = table(
    "reference_levels",
    "The levels that cleaning expects next, which it carries from one day to the next",
    unit_id(),
    column("source", TEXT, "monitor", key=True),
    column("day", DAY, "The day at whose end they hold", key=True),
    *gas_columns("The expected {gas}"),
    column("low_since", DAY, "The day of a fall that another day has yet to confirm", optional=True),
)

BASELINE_STARTS = table(
    "baseline_starts",
    "Days on which a unit starts afresh: no rate, fill or forecast reaches across one",
    unit_id(),
    column("source", TEXT, "The series that restarts: monitor or lab", key=True),
    column("day", DAY, "The first day of the new baseline", key=True),
    column("cause", TEXT, "The logged event, else detected degassing", key=True),
    column("known_on", DAY, "The day on which it could first be known"),
    column("reason", TEXT, "The evidence, in plain words"),
    published=True,
)

IMPUTED_VALUES = table(
    "imputed_values",
    "Estimates for days without a trusted monitor value. They never raise or clear a status",
    unit_id(),
    column("day", DAY, "The day filled", key=True),
    column("gas", TEXT, "The gas", key=True, allowed=(*GASES, "thc")),
    ppm("ppm", "The estimate"),
    ppm("p10_ppm", "The lower end of its 80% band"),
    ppm("p90_ppm", "The upper end of its 80% band"),
    column("settled_on", DAY, "The day from which the estimate is final and forecasts may use it"),
    published=True,
)

DAILY_GAS = view(
    "daily_gas",
    "The best current knowledge of each gas on each day: the monitor's value, else the lab's, else an estimate",
    unit_id(),
    column("day", DAY, "The day", key=True),
    column("gas", TEXT, "One of the seven gases, or thc", key=True),
    ppm("ppm", "The day's median, or its estimate"),
    column("is_imputed", FLAG, "Whether it is an estimate"),
    column("source", TEXT, "monitor, lab or imputed"),
    ppm("p10_ppm", "The lower end of an estimate's 80% band", optional=True),
    ppm("p90_ppm", "The upper end of an estimate's 80% band", optional=True),
)
