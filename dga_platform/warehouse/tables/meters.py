"""Electricity meters: their records, the fault network learned from them, and what it predicts."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.factors import BANDS, DESCRIPTIONS, FACTORS, LEVELS, RANKS, RUNNING
from dga_platform.warehouse.schema import BIG_INTEGER, DAY, FLAG, INTEGER, NUMBER, TEXT, Column, column, table, view

GIVEN_FAILURE = "given that the meter fails; not the chance that it fails"
_FIELDS = {
    "manufacturer": "Who made the meter",
    "batch": "Its delivery batch",
    "supply_office": "The office in whose area it serves",
    "specification": "Its rating",
    "communication": "How it is read",
    "verification_result": "Whether it passed verification, as written",
    "verified_on": "When it was verified",
    "installed_on": "When it was installed",
    "failed_on": "When it failed",
    "fault_category": "The fault, at the coarse level",
    "fault_type": "The fault, at the fine level",
    "removed_on": "When it was taken out of service",
    "reported_on": "When its failure was reported",
    "storage_time": "The band of the time from verification to installation",
    "running_time": "The band of the time since installation",
}
_RECORD = list(_FIELDS)[:-2]


def _fields(*names: str) -> list[Column]:
    return [
        column(
            name,
            DAY if name.endswith("_on") else TEXT,
            _FIELDS[name],
            optional=True,
            allowed=BANDS[name].labels if name in BANDS else None,
        )
        for name in names
    ]


def _meter() -> list[Column]:
    return [
        column("meter_id", TEXT, "The meter", key=True),
        column(
            "installation",
            INTEGER,
            "1, or higher for a meter installed again after a failure or removal",
            key=True,
            low=1,
        ),
    ]


def _origin() -> list[Column]:
    return [
        column("import_id", BIG_INTEGER, "The import that brought the row", key=True),
        column("position", BIG_INTEGER, "The row's place in that import", key=True),
    ]


def _day() -> Column:
    return column("day", DAY, "The as-of day", key=True)


def _model(*, key: bool = True) -> Column:
    return column("model", TEXT, "The network's version in `models`", key=key)


def _probability(name: str, description: str, *, optional: bool = False) -> Column:
    return column(name, NUMBER, description, optional=optional, low=0, high=1)


METER_RECORDS = table(
    "meter_records",
    "Each row about a meter, as received. Superseded rows stay",
    column("meter_id", TEXT, "The meter", key=True),
    *_origin(),
    *_fields(*_RECORD),
    published=True,
)

METER_BATCHES = table(
    "meter_batches",
    "Each row about a whole delivery batch, as received",
    column("batch", TEXT, "The delivery batch", key=True),
    *_origin(),
    *_fields(*(name for name in DESCRIPTIONS if name != "batch"), "verified_on"),
    published=True,
)

METERS = table(
    "meters",
    "The current record of each meter: its rows and its batch's, joined",
    *_meter(),
    *_fields(*_RECORD, "storage_time"),
    column("in_service_from", DAY, "Its first day in service; empty if it cannot be placed in service", optional=True),
    column("problem", TEXT, "Why the record is incomplete or impossible", optional=True),
    column("revision", BIG_INTEGER, "Rises with each import or undo that changes the record"),
    published=True,
)

METER_RECORD_COUNTS = table(
    "meter_record_counts",
    "How many current records have each problem",
    column("problem", TEXT, "As in `meters`, or none", key=True),
    column("records", BIG_INTEGER, "Records with it", low=1),
    column("failures", BIG_INTEGER, "Those of them that report a failure", low=0),
    published=True,
)

METER_FAILURES = table(
    "meter_failures",
    "Each failure with its factors, whether or not it is learned from",
    *_meter(),
    column("failed_on", DAY, _FIELDS["failed_on"]),
    *_fields("installed_on", *FACTORS, *LEVELS.values()),
    column("is_natural_disaster", FLAG, "Whether the fault is on the list in meters.excluded_faults"),
    column("excluded_because", TEXT, "Why the network does not learn from it; empty if it does", optional=True),
    published=True,
    indexes=[["failed_on"]],
)

METER_NETWORK_DAYS = table(
    "meter_network_days",
    "The network in use on each day",
    _day(),
    column("name", TEXT, "Its name in `models`"),
    _model(key=False),
    column("trained_through", DAY, "The last day whose failures it saw"),
    published=True,
)

METER_NETWORK_NODES = table(
    "meter_network_nodes",
    "The structure of each network",
    _model(),
    column("node", TEXT, "A factor, or the fault at one level", key=True),
    column("place", INTEGER, "Its place in the node order", low=1),
    column("states", INTEGER, "How many values it takes", low=1),
    column("parents", TEXT, "Its parents, joined by |", optional=True),
    published=True,
)

METER_PROBABILITIES = table(
    "meter_probabilities",
    "The newest network's conditional probability tables. Only the columns of the node's parents are filled",
    _model(key=False),
    column("node", TEXT, "Whose table the row is of"),
    *_fields(*FACTORS, "fault_type"),
    column("state", TEXT, "A value of the node"),
    _probability("probability", "Its smoothed probability among failed meters with these parents"),
    column("support", INTEGER, "Failures seen with these parents; with none, the probability is the prior's", low=0),
    published=True,
)

METER_FACTOR_INFORMATION = table(
    "meter_factor_information",
    "Conditional mutual information between the factors and the fault, in the failures that each network saw",
    _model(key=False),
    column("factor", TEXT, "A factor", allowed=FACTORS),
    column("about", TEXT, "The fault at one level, or another factor"),
    column("given", TEXT, "What is already known; empty for nothing", optional=True),
    column("bits", NUMBER, "What `factor` tells about `about`", unit="bit", low=0),
    column("chance_bits", NUMBER, "What it would seem to tell by chance alone: subtract this", unit="bit", low=0),
    column("support", INTEGER, "Failures counted", low=1),
    published=True,
)

METER_STANDOUTS = table(
    "meter_standouts",
    "Batches and manufacturers with clearly more of one fault than the others have at the same running times",
    _model(),
    column("factor", TEXT, "batch or manufacturer", key=True),
    column("name", TEXT, "Which one", key=True),
    column("level", TEXT, "category or type", key=True, allowed=list(LEVELS)),
    column("fault", TEXT, "The fault in excess", key=True),
    column("support", INTEGER, "All its failures", low=1),
    column("failures", INTEGER, "Those with this fault", low=1),
    column("expected", NUMBER, "How many the others' mix of faults would give", low=0),
    column("ratio", NUMBER, "Failures over expected", low=1),
    _probability("p_value", "The binomial chance of so many or more, before allowing for the number of comparisons"),
    published=True,
)

METER_PROFILES = table(
    "meter_profiles",
    "Each network's predictions for each combination of factors in service. '' is an unknown or unused factor",
    _model(),
    *(column(factor, TEXT, _FIELDS[factor], key=True) for factor in FACTORS),
    *(
        each
        for level in LEVELS
        for rank in RANKS
        for each in (
            column(f"{level}_{rank}", TEXT, f"The fault {level} ranked {rank}", optional=True),
            _probability(f"{level}_{rank}_probability", f"Its probability, {GIVEN_FAILURE}", optional=True),
        )
    ),
    published=True,
)

METER_SCORED_MONTHS = table(
    "meter_scored_months",
    "The months whose profiles each network has scored",
    _model(),
    column("month", DAY, "The month's first day", key=True),
    column("revision", BIG_INTEGER, "The newest revision of the meters that it covers"),
)

METER_PREDICTION_DAYS = table(
    "meter_prediction_days",
    "The days with published predictions, and the factors that make up their profiles",
    _day(),
    _model(key=False),
    *(column(f"uses_{factor}", FLAG, f"Whether the network uses {factor}") for factor in FACTORS),
)

METER_RUNNING_BANDS = table(
    "meter_running_bands",
    "The installation dates that put a meter in each band of running time on each day",
    _day(),
    column("installed_through", DAY, "The newest such date", key=True),
    column("running_time", TEXT, _FIELDS["running_time"], allowed=RUNNING.labels),
)

METER_PREDICTIONS = view(
    "meter_predictions",
    f"The three likeliest faults of each meter in service, at two levels. Probabilities are {GIVEN_FAILURE}",
    column("meter_id", TEXT, "The meter", key=True),
    _day(),
    column("level", TEXT, "category or type", key=True),
    column("rank", INTEGER, "1 to 3", key=True),
    column("fault", TEXT, "The fault"),
    _probability("probability", f"Its probability, {GIVEN_FAILURE}"),
    _model(key=False),
)


def in_service_after(day: pd.Timestamp) -> sa.ColumnElement[bool]:
    """Whether a row of `meters` had neither failed nor been removed by the end of the day."""
    return sa.and_(*(end.is_(None) | (end > day.date()) for end in METERS.c["failed_on", "removed_on"]))
