"""`dga evaluate gaps`: compares the ways of filling gaps on the workspace's own monitor series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from dga_platform.errors import UserError
from dga_platform.forecasting import scores
from dga_platform.forecasting.recipe import RECIPE_DAYS, TEST_DAYS, TRAIN_DAYS
from dga_platform.imputation import plots
from dga_platform.imputation.rivals import RIVALS, Fill
from dga_platform.imputation.trials import TEMPORAL, hidden_values
from dga_platform.pipeline.progress import progress_of
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.studies.gap_forecasts import forecast_outcomes
from dga_platform.pipeline.transformers.forecast_models import monitored_units
from dga_platform.pipeline.transformers.series_reads import load_history
from dga_platform.series.history import History
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.gaps import GAP_EVALUATIONS
from dga_platform.workspace import Workspace


@dataclass(frozen=True)
class Evaluation:
    hidden: pd.DataFrame  # scores per test, method, unit and gas
    forecasts: pd.DataFrame | None
    plots: list[Path]


def evaluate_gaps(
    workspace: Workspace, *, most_units: int, windows: int, lstm_series: int, forecast: bool
) -> Evaluation:
    """Score the methods, replace `gap_evaluations` and draw the plots."""
    history, through = cleaned_history(workspace.warehouse, most_units, windows)
    rows = hidden_outcomes(history, through, windows)
    if rows.empty:
        raise UserError(
            f"no measured values to hide: this needs about 250 days of monitor readings without a degassing, "
            f"in the {windows * RECIPE_DAYS:,} days through {through:%F}"
        )
    hidden, forecasts = series_scores(rows), None
    if forecast:
        training = history.panel(through - TEST_DAYS * DAY, TRAIN_DAYS)
        issued = forecast_outcomes(training, history.panel(through, RECIPE_DAYS), lstm_series)
        forecasts = None if issued.empty else series_scores(issued)

    every = pd.concat([hidden, forecasts])
    with workspace.warehouse.write() as transaction:
        transaction.delete(GAP_EVALUATIONS)
        stored = every.assign(data_through=through, days_scored=every.forecasts)
        transaction.insert(GAP_EVALUATIONS, stored[GAP_EVALUATIONS.c.keys()])
    folder = workspace.reports / "evaluation"
    folder.mkdir(parents=True, exist_ok=True)
    drawn = [folder / "gap_errors.png", folder / "gap_examples.png"]
    plots.errors(pooled(every).error_ratio, list(hidden.test.unique()), drawn[0])
    plots.examples(rows, history.panel(through, windows * RECIPE_DAYS), drawn[1])
    return Evaluation(hidden, forecasts, drawn)


def cleaned_history(reader: Reader, most_units: int, windows: int) -> tuple[History, pd.Timestamp]:
    """The cleaned series of transformers spread evenly over the fleet, and the newest day that has been cleaned."""
    through = progress_of(reader, "cleaned_days").through
    if through is None:
        raise UserError("nothing has been cleaned yet: use `dga import readings FILE` and `dga run` first")
    first = through - (windows * RECIPE_DAYS - 1) * DAY
    unit_ids = monitored_units(reader, first, through)
    families = sorted({transformer_of(unit_id) for unit_id in unit_ids})
    chosen = set(families[:: max(-(-len(unit_ids) // most_units), 1)])
    unit_ids = [unit_id for unit_id in unit_ids if transformer_of(unit_id) in chosen]
    return load_history(reader, unit_ids, first, through, imputed=False), through


def hidden_outcomes(
    history: History, through: pd.Timestamp, windows: int, rivals: Mapping[str, Fill] = RIVALS
) -> pd.DataFrame:
    """`hidden_values` over windows of the paper's length, back to back."""
    ends = pd.date_range(end=through, periods=windows, freq=RECIPE_DAYS * DAY)[::-1]
    turns = tqdm(ends, desc="Hiding and filling", unit="window", disable=None, leave=False)
    panels = (history.panel(end, RECIPE_DAYS) for end in turns)
    return pd.concat([hidden_values(panel, turn, rivals) for turn, panel in enumerate(panels)], ignore_index=True)


def series_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Scores per test, method, unit and gas, by the forecasts' measures with `reference` in place of "no change"."""
    found = []
    for (test, method), group in rows.groupby(["test", "method"], sort=False):
        table = scores.series_scores(group.assign(last=group.reference, horizon_days=1))
        in_band = table.in_band if group.p10.notna().any() else float("nan")
        found.append(table.assign(test=test, method=method, in_band=in_band))
    return pd.concat(found, ignore_index=True)


def pooled(table: pd.DataFrame) -> pd.DataFrame:
    return scores.summary(table, ["test", "method"])


def as_text(evaluation: Evaluation) -> str:
    held = pooled(evaluation.hidden).in_band.xs(TEMPORAL, level="method")
    parts = [
        *_tables(evaluation.hidden, "hidden values", "a straight line"),
        f"The 80% band of {TEMPORAL} holds: " + "; ".join(f"{test} {share:.0%}" for test, share in held.items()),
    ]
    if evaluation.forecasts is not None:
        parts += _tables(evaluation.forecasts, "one-day forecasts", '"no change"')
    return "\n\n".join([*parts, "\n".join(["Per unit and gas: table gap_evaluations", *map(str, evaluation.plots)])])


def _tables(table: pd.DataFrame, subject: str, reference: str) -> Sequence[str]:
    summary = pooled(table)
    titles = {"error_ratio": f"mean error over that of {reference}", "mape": "MAPE, %", "rmse": "RMSE, ppm"}
    return [
        f"{subject.capitalize()}: {title}\n"
        + summary[measure]
        .unstack("test")
        .reindex(index=table.method.unique(), columns=table.test.unique())
        .rename_axis(index=None, columns=None)
        .to_string(float_format="{:.3f}".format, na_rep="-")
        for measure, title in titles.items()
    ]
