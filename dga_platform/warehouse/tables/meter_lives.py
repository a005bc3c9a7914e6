"""Electricity meters: how long they last, how many will fail, and which batches are bad."""

from dga_platform.warehouse.schema import DAY, FLAG, INTEGER, NUMBER, TEXT, Column, column, like, table, view
from dga_platform.warehouse.tables.meters import METER_FAILURES, METERS


def _day(*, key: bool = False) -> Column:
    return column("day", DAY, "The as-of day", key=key)


def _life() -> list[Column]:
    return [
        *like(METERS, "manufacturer", "batch", "supply_office"),
        column("started_on", DAY, "The first day in service"),
    ]


def _range(*, optional: bool = False) -> list[Column]:
    return [
        column("p10_failures", INTEGER, "The low end of the 80% range", optional=optional, low=0),
        column("p90_failures", INTEGER, "The high end of the 80% range", optional=optional, low=0),
    ]


def _share(name: str, description: str, *, optional: bool = False) -> Column:
    return column(name, NUMBER, description, optional=optional, low=0, high=1)


METER_COHORTS = table(
    "meter_cohorts",
    "The meters whose service has not ended in a failure, counted",
    *_life(),
    column("ended_on", DAY, "When they were removed", optional=True),
    column("meters", INTEGER, "How many", low=1),
)

METER_FAILED_LIVES = table(
    "meter_failed_lives",
    "Each period in service that ended in a failure",
    *_life(),
    column("ended_on", DAY, "The day of the failure"),
    column(
        "reported_on", DAY, "When it became known, by its record or its import; empty if neither says", optional=True
    ),
    column("is_failure", FLAG, "False for a fault on the list in meters.excluded_faults, which only ends the service"),
    *like(METERS, "fault_type"),
    indexes=[["ended_on"], ["batch", "ended_on"]],
)

METER_FAILURE_RATES = table(
    "meter_failure_rates",
    "Recent failure rates by batch and age, on the newest day run",
    _day(),
    *like(METER_FAILURES, "manufacturer", "batch", "running_time"),
    column("meter_years", NUMBER, "Time spent in service at this age", unit="year", low=0),
    column("failures", INTEGER, "Failures in that time, natural disasters aside", low=0),
    column("failures_per_meter_year", NUMBER, "The rate, drawn towards the batch's and the fleet's", low=0),
    published=True,
)

METER_EXPECTED_FAILURES = table(
    "meter_expected_failures",
    "The failures expected of each batch in the next 90 days, for spares planning",
    _day(),
    *like(METERS, "manufacturer", "batch"),
    column("in_service", INTEGER, "Meters in service", low=1),
    column("expected_failures", NUMBER, "How many should fail in the next 90 days, natural disasters aside", low=0),
    column("recent_failures", INTEGER, "Failures in the last meters.rate_window_days days", low=0),
    column(
        "relative_rate", NUMBER, "The batch's smoothed failure rate over the other batches' at the same ages", low=0
    ),
    *_range(optional=True),
    published=True,
    indexes=[["day"]],
)

METER_FAILURE_FORECASTS = table(
    "meter_failure_forecasts",
    "The failures expected among the meters in service, if none is removed first, natural disasters aside",
    _day(key=True),
    column("scope", TEXT, "fleet, batch, supply_office or fault_type", key=True),
    column("name", TEXT, "Which one: all for the fleet, and unknown for records that name none", key=True),
    column("horizon_days", INTEGER, "90 or 365", key=True),
    column("last_day", DAY, "The horizon's last day"),
    column("in_service", INTEGER, "Meters in service", low=1),
    column("expected_failures", NUMBER, "How many of them should fail by the last day", low=0),
    *_range(),
    column("reported_through", DAY, "The as-of day, or the last day with reports if they seem to have stopped"),
    column("model", TEXT, "The version of meter_hazard in `models`"),
    published=True,
)

METER_FORECAST_ACCURACY = view(
    "meter_forecast_accuracy",
    "Each forecast of meter failures whose last day the records have reached, beside what came",
    *like(METER_FAILURE_FORECASTS, *(name for name in METER_FAILURE_FORECASTS.c.keys() if name != "reported_through")),  # noqa: SIM118
    column("actual_failures", INTEGER, "Failures reported so far among the meters then in service"),
    column("error", NUMBER, "Expected less actual"),
    column("in_range", FLAG, "Whether the 80% range held"),
)

METER_SURVIVAL = table(
    "meter_survival",
    "The survival curve of each batch in service, on the newest day run",
    _day(),
    column("batch", TEXT, "The delivery batch", key=True),
    column("age_days", INTEGER, "Time in service", unit="day", key=True, low=1),
    _share("surviving", "The share that lasts so long, counting only ages that the records observed"),
    _share("others_surviving", "The same at the other batches' rates; empty if there is no other", optional=True),
    published=True,
)

METER_REPLACEMENTS = table(
    "meter_replacements",
    "The thousand meters likeliest to fail in the next 90 days, on the newest day run",
    _day(),
    column("rank", INTEGER, "1 is the first to replace", key=True, low=1),
    column("meter_id", TEXT, "The meter"),
    *like(METERS, "manufacturer", "batch", "supply_office", "installed_on"),
    _share("chance_in_90_days", "That it fails within 90 days"),
    _share("chance_in_a_year", "That it fails within 365 days"),
    published=True,
)

METER_SUSPECT_BATCHES = table(
    "meter_suspect_batches",
    "The strongest test of each batch that fails unusually often. Only one that stands out opens an alarm",
    _day(key=True),
    column("batch", TEXT, "The delivery batch", key=True),
    column("window_days", INTEGER, "How far back the test looked: 30, 90 or 365", unit="day"),
    column("failures", INTEGER, "Its failures in that time", low=1),
    column("expected", NUMBER, "How many the other batches' rates give at the same ages", low=0),
    column("fault_type", TEXT, "The fault in excess; empty if no one fault is", optional=True),
    column("fault_failures", INTEGER, "The failures with that fault", optional=True, low=0),
    column("fault_expected", NUMBER, "How many of those the other batches' rates give", optional=True, low=0),
    column("failures_in_year", INTEGER, "Its failures in the last 365 days", low=1),
    column("in_service", INTEGER, "Its meters still at risk", low=1),
    _share("p_value", "The chance of so many in a sound batch, before allowing for the number of tests"),
    column("stands_out", FLAG, "Whether that is too small to be chance among so many tests"),
    published=True,
)
