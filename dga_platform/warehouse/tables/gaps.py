"""How the ways of filling gaps compare."""

from dga_platform.gases import GASES
from dga_platform.warehouse.schema import DAY, INTEGER, NUMBER, TEXT, column, table, unit_id

GAP_EVALUATIONS = table(
    "gap_evaluations",
    "The latest `dga evaluate gaps`",
    column("test", TEXT, "The kind of gap hidden, or the forecaster that was given the filled series", key=True),
    column("method", TEXT, "How the gaps were filled", key=True),
    unit_id(),
    column("gas", TEXT, "The gas", key=True, allowed=(*GASES, "thc")),
    column("data_through", DAY, "The last day of the data used"),
    column("days_scored", INTEGER, "Hidden values, or one-day forecasts, that were scored"),
    column("mape", NUMBER, "Mean absolute error as a share of the value, or of 1 ppm if that is more", unit="%"),
    column("rmse", NUMBER, "Root mean squared error", unit="ppm"),
    column(
        "error_ratio",
        NUMBER,
        'Mean absolute error over that of a straight line or, for a forecast, of "no change"; empty if flat',
        optional=True,
    ),
    column("in_band", NUMBER, "The share of values within the 80% band, for a fill that has one", optional=True),
    published=True,
)
