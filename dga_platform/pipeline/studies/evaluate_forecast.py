"""`dga evaluate forecast`: the paper's forecasters and the default, on the workspace's own data."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from dga_platform.errors import UserError
from dga_platform.forecasting import comparison, plots, scores
from dga_platform.forecasting.comparison import Backtest
from dga_platform.forecasting.gassing import WithGassing
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.recipe import FEWEST_DAYS, RECIPE_DAYS, TEST_DAYS, TRAIN_DAYS
from dga_platform.forecasting.windows import HORIZONS, WINDOW
from dga_platform.pipeline.parallel import parallel_map
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.studies.forecast_units import chosen_units, newest_monitor_day
from dga_platform.pipeline.transformers.forecast_models import fleet_origins, load_panel, tuned_sizes, untrained_blend
from dga_platform.warehouse.tables.forecasts import FORECAST_EVALUATIONS
from dga_platform.workspace import Workspace

# For each backtest: its method, and the splits that it counts towards.
Planned = tuple[Backtest, str, Sequence[str]]


def evaluate_forecast(
    workspace: Workspace, unit_ids: Sequence[str], units: int, folds: int, through: pd.Timestamp | None
) -> tuple[pd.DataFrame, list[Path]]:
    """Store each series' scores. Returns them pooled by split, horizon and method, and the plots' paths."""
    warehouse = workspace.warehouse
    newest = newest_monitor_day(warehouse, unit_ids)
    through = min(through or newest, newest)
    chosen = chosen_units(warehouse, unit_ids, units, through, RECIPE_DAYS + max(folds - 1, 0) * TEST_DAYS)
    plan = [each for fold in range(max(folds, 1)) for each in _fold(workspace, chosen, through, fold, folds > 0)]
    results = parallel_map(Backtest.outcomes, (each[0] for each in plan), workspace.settings.dask_scheduler)
    frames = [
        (rows if split == "rolling" else rows[rows.horizon_days == 1]).assign(split=split, method=method)
        for (_, method, splits), rows in zip(plan, tqdm(results, "backtests", len(plan), disable=None), strict=True)
        for split in splits
    ]
    outcomes = comparison.shared(frames)
    if outcomes.empty:
        raise UserError(
            f"too little history through {through:%F}: a unit needs {FEWEST_DAYS} measured days in one baseline "
            f"before the {TEST_DAYS} that are scored"
        )
    by_series = comparison.method_scores(outcomes)
    with warehouse.write() as transaction:
        transaction.delete(FORECAST_EVALUATIONS)
        transaction.insert(FORECAST_EVALUATIONS, by_series.assign(data_through=through))
    pooled = scores.summary(by_series, ["split", "horizon_days", "method"]).reset_index()
    pooled = pooled.sort_values(["split", "horizon_days"], kind="stable")
    return pooled, _plot(workspace.reports / "evaluation", pooled, outcomes)


def _fold(workspace: Workspace, units: list[str], through: pd.Timestamp, fold: int, rolling: bool) -> Iterator[Planned]:
    """Fold 0 is fitted 65 days before `through`, and each further fold 65 days before that."""
    warehouse, cut_off = workspace.warehouse, through - (fold + 1) * TEST_DAYS * DAY
    end = min(cut_off + (TEST_DAYS + int(HORIZONS[-1])) * DAY, through)
    later = load_panel(warehouse, units, end, WINDOW + (end - cut_off).days)
    earlier = load_panel(warehouse, units, cut_off, TRAIN_DAYS)
    test = Origins.where(later, (later.days >= cut_off) & (later.days < cut_off + TEST_DAYS * DAY))
    training = Origins.where(earlier, np.ones(TRAIN_DAYS, dtype=bool))
    if not len(test) or not len(training):
        return
    splits = ({"paper": [1]} if fold == 0 else {}) | ({"rolling": HORIZONS.tolist()} if rolling else {})
    blend = untrained_blend(warehouse, workspace.settings.forecast, cut_off)
    yield Backtest(WithGassing(blend), fleet_origins(warehouse, cut_off), test), "default", list(splits)
    for split, horizons in splits.items():
        for rival in comparison.rivals(horizons, tuned_sizes(warehouse, "unit", cut_off)):
            yield Backtest(rival, training, test), rival.name, [split]


def _plot(folder: Path, pooled: pd.DataFrame, outcomes: pd.DataFrame) -> list[Path]:
    figures = {"forecast_ratios.png": plots.ratio_plot(pooled)}
    for number, (unit_id, rows) in enumerate(outcomes[outcomes.split == "paper"].groupby("unit_id"), start=1):
        name = re.sub(r"[^A-Za-z0-9]+", "-", str(unit_id))[:60]
        figures[f"forecast_{number}_{name}.png"] = plots.series_plot(rows, f"{unit_id}: one day ahead")
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("forecast_*.png"):
        stale.unlink()
    for name, figure in figures.items():
        figure.savefig(folder / name, dpi=100)
    return [folder / name for name in figures]
