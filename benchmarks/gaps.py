"""Accuracy and CPU time of gap filling.

python benchmarks/gaps.py accuracy FOLDER      monitor exports in FOLDER/monitors/*.csv
python benchmarks/gaps.py scale [--units 1000] a simulated fleet with a year of readings
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from dga_platform.forecasting import scores
from dga_platform.forecasting.recipe import RECIPE_DAYS
from dga_platform.gases import ppm_columns
from dga_platform.imputation.filling import fill_panel
from dga_platform.imputation.rivals import RIVALS, STRAIGHT_LINE, Fill
from dga_platform.imputation.trials import CUTS, TEMPORAL, hide
from dga_platform.intake.settings import ReadOptions
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.inputs.raw import readings
from dga_platform.pipeline.stage import DAY, Run
from dga_platform.pipeline.studies.evaluate_gaps import cleaned_history, hidden_outcomes, pooled, series_scores
from dga_platform.pipeline.transformers.cleaned import cleaned_days
from dga_platform.pipeline.transformers.imputed import imputed_values
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform.units import transformer_of
from dga_platform.warehouse.tables.intake import READINGS
from dga_platform.workspace import Workspace

WINDOWS, SHIFTS = 6, (0, 59, 118, 177, 236)
LAST_DAY = pd.Timestamp("2025-06-30")


def run_stage(workspace: Workspace, day: pd.Timestamp, label: str) -> None:
    for earlier in (readings, cleaned_days):
        Run(workspace, earlier, day, day).execute()
    started = time.process_time()
    filled = Run(workspace, imputed_values, day, day).execute()["values_filled"]
    print(f"{label}: {filled:,} values in {time.process_time() - started:.1f} s of CPU", flush=True)


def accuracy(workspace: Workspace, folder: Path) -> None:
    for path in sorted((folder / "monitors").glob("*.csv")):
        import_file(workspace, "readings", path, ReadOptions())
    newest = READINGS.select().order_by(READINGS.c.sampled_at.desc()).limit(1)
    run_stage(workspace, workspace.warehouse.read(newest).sampled_at[0].normalize(), "The stage's first run")
    history, through = cleaned_history(workspace.warehouse, most_units=500, windows=WINDOWS + 1)

    seconds: Counter[str] = Counter()

    def timed(name: str, fill: Fill) -> Fill:
        def run(values: np.ndarray) -> np.ndarray:
            started = time.process_time()
            filled = fill(values)
            seconds[name] += time.process_time() - started
            return filled

        return run

    RIVALS["KNN"](np.eye(2))  # so that importing scikit-learn is not timed
    rows = hidden_outcomes(history, through, WINDOWS, {name: timed(name, fill) for name, fill in RIVALS.items()})
    for turn in range(WINDOWS):
        timed(TEMPORAL, fill_panel)(hide(history.panel(through - turn * RECIPE_DAYS * DAY, RECIPE_DAYS), CUTS, turn)[0])
    table = pooled(series_scores(rows)).error_ratio.unstack("test")[rows.test.unique()]
    print("\nMean error over that of a straight line")
    print(table.assign(cpu_seconds=pd.Series(seconds)).round(3).to_string())

    line = {STRAIGHT_LINE: RIVALS[STRAIGHT_LINE]}
    rows = pd.concat([hidden_outcomes(history, through - shift * DAY, WINDOWS, line) for shift in SHIFTS])
    ours = series_scores(rows[rows.method == TEMPORAL])
    ours = pd.concat([ours.assign(transformer=ours.unit_id.map(transformer_of)), ours.assign(transformer="all")])
    summary = scores.summary(ours, ["transformer", "test"])
    for measure in ("error_ratio", "in_band"):
        print(f"\n{TEMPORAL}, with the windows in {len(SHIFTS)} positions: {measure}")
        print(summary[measure].unstack("test")[rows.test.unique()].round(3).to_string())


def scale(workspace: Workspace, units: int) -> None:
    """Besides the simulator's own gaps, each unit loses all gases for 1, 3 and 8 days, and one gas for 33."""
    fleet, rng = simulate_fleet(units, LAST_DAY, 366, readings_per_day=1).readings, np.random.default_rng(0)
    unit, age = pd.factorize(fleet.unit_id)[0], (LAST_DAY - fleet.sampled_at.dt.normalize()).dt.days.to_numpy()
    for length, lost in [(1, ppm_columns()), (3, ppm_columns()), (8, ppm_columns()), (33, ["co_ppm"])]:
        ends = rng.integers(0, 366 - length, units)[unit]
        fleet.loc[(ends <= age) & (age < ends + length), lost] = np.nan
    path = workspace.home.parent / "simulated.parquet"
    fleet.dropna(subset=ppm_columns(), how="all").to_parquet(path)
    import_file(workspace, "readings", path, ReadOptions())
    run_stage(workspace, LAST_DAY - DAY, f"{units:,} simulated units, first run")
    run_stage(workspace, LAST_DAY, f"{units:,} simulated units, the next day")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("accuracy").add_argument("folder", type=Path)
    commands.add_parser("scale").add_argument("--units", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder) / "home") as workspace:
        if options.command == "accuracy":
            accuracy(workspace, options.folder)
        else:
            scale(workspace, options.units)


if __name__ == "__main__":
    main()
