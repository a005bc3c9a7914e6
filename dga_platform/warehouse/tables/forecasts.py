"""Forecasts, their inputs and their accuracy; tuning; and the comparison of forecasters."""

from dga_platform.gases import GASES
from dga_platform.warehouse.schema import (
    DAY,
    FLAG,
    INTEGER,
    JSON,
    NUMBER,
    TEXT,
    Column,
    column,
    like,
    ppm,
    table,
    unit_id,
    view,
)


def _gas() -> Column:
    return column("gas", TEXT, "One of the seven gases, or thc", key=True, allowed=(*GASES, "thc"))


def _horizon() -> Column:
    return column("horizon_days", INTEGER, "How far ahead it looks", unit="days", key=True, low=1)


SELECTED_FEATURES = table(
    "selected_features",
    "The other gases that each forecast takes as inputs: Pearson |r| of 0.7 or more over the last 182 days",
    column("day", DAY, "The as-of day", key=True),
    unit_id(),
    _gas(),
    column("inputs", TEXT, "The selected gases, joined by |; empty if none reaches 0.7", optional=True),
    column("weakest_r", NUMBER, "The smallest |r| among them", optional=True, low=0.7, high=1),
    column("days_used", INTEGER, "Days of the current baseline on which the gas has a value", low=1),
    published=True,
)

FORECASTS = view(
    "forecasts",
    "Each gas's expected daily median, with an 80% band",
    column("issued_on", DAY, "The last day whose readings it used", key=True),
    unit_id(),
    _gas(),
    _horizon(),
    column("target_day", DAY, "The day forecast"),
    ppm("p10_ppm", "The lower end of the band"),
    ppm("p50_ppm", "The median forecast"),
    ppm("p90_ppm", "The upper end of the band"),
    ppm("last_ppm", "The newest daily value when it was issued"),
    column("model", TEXT, "fleet_blend, fault_paths, or the single forecaster behind it"),
    column("is_gassing", FLAG, "Whether a fault was seen making this gas; empty before that was told", optional=True),
)

PPB_PER_PPM, USUAL_MODEL = 1000, "fleet_blend"
FORECAST_LEVELS = ("p10", "p50", "p90", "last")
STORED_FORECASTS = table(
    "stored_forecasts",
    "The rows of forecasts in half the space, since they are the most that a day adds",
    *like(FORECASTS, "issued_on", "unit_id", "gas", "horizon_days"),
    *(column(f"{level}_ppb", INTEGER, f"{level}_ppm in thousandths", unit="ppb") for level in FORECAST_LEVELS),
    column("model", TEXT, f"Empty for {USUAL_MODEL}", optional=True),
    *like(FORECASTS, "is_gassing"),
)

FORECAST_ACCURACY = view(
    "forecast_accuracy",
    "Each forecast whose day has arrived, against the monitor's daily median. None that a new baseline overtook",
    *like(FORECASTS),
    ppm("actual_ppm", "What was measured"),
    column("error_ppm", NUMBER, "The median forecast less what was measured", unit="ppm"),
    ppm("absolute_error_ppm", "The size of that error"),
    ppm("no_change_error_ppm", "The size of the error of repeating last_ppm"),
    column("in_band", FLAG, "Whether the measured value lay within the 80% band"),
)

TUNING_RESULTS = table(
    "tuning_results",
    "The best hyperparameters that each search has found",
    column("model", TEXT, "unit for the published LSTM of one unit and gas, or fleet", key=True),
    column("unit_id", TEXT, "The unit; an empty string for the fleet model", key=True),
    column("gas", TEXT, "The gas; an empty string for the fleet model", key=True),
    column("data_through", DAY, "The last day whose data the search saw", key=True),
    column("study", TEXT, "A checksum of the search's data"),
    column("trial", INTEGER, "The trial's number; trial 0 has the untuned values"),
    column("first_layer", INTEGER, "Units in the first LSTM layer"),
    column("second_layer", INTEGER, "Units in the second"),
    column("batch_size", INTEGER, "Examples per step"),
    column("epochs", INTEGER, "Epochs of training"),
    column("validation_loss", NUMBER, 'Scaled mean squared error; for the fleet, pinball loss over "no change"'),
    published=True,
)

TUNING_TRIALS = table(
    "tuning_trials",
    "Every trial of every search. An interrupted search resumes from here",
    column("study", TEXT, "The search, as in tuning_results", key=True),
    column("trial", INTEGER, "The trial's number", key=True),
    *like(TUNING_RESULTS, "first_layer", "second_layer", "batch_size", "epochs"),
    column("losses", JSON, "Validation loss by epoch, at each checkpoint reached"),
    column("is_pruned", FLAG, "Whether it was stopped early for lagging behind earlier trials"),
    column("seconds", NUMBER, "Processor time used", unit="s"),
    published=True,
)

FORECAST_EVALUATIONS = table(
    "forecast_evaluations",
    "The latest `dga evaluate forecast`",
    column("split", TEXT, "paper (230 days, then 65 one-day forecasts) or rolling", key=True),
    column("method", TEXT, "The forecaster", key=True),
    unit_id(),
    _gas(),
    _horizon(),
    column("data_through", DAY, "The last day scored"),
    column("forecasts", INTEGER, "Forecasts scored"),
    column("mape", NUMBER, "Mean absolute error as a share of the value, or of 1 ppm if that is more", unit="%"),
    column("rmse", NUMBER, "Root mean squared error", unit="ppm"),
    column("error_ratio", NUMBER, 'Mean absolute error over that of "no change"; empty if flat', optional=True),
    column("pinball_ratio", NUMBER, 'Twice the pinball loss over the error of "no change"', optional=True),
    column("in_band", NUMBER, "The share of values within the 80% band"),
    published=True,
)
