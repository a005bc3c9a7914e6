"""The pruned Bayesian search beside the same search with every trial run in full: CPU time and best validation loss.

python benchmarks/tuning.py FOLDER [--series 1] [--trials 25]
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_data import load

from dga_platform.forecasting import recipe, search
from dga_platform.forecasting.origins import transformers
from dga_platform.forecasting.problems import UnitProblem
from dga_platform.forecasting.windows import TARGETS

GASES = ("h2", "ch4", "co", "c2h6", "c2h4", "co2")


def searches(problem, trials):
    """The two take turns, so that a busy machine slows both alike."""
    done = {"pruned": [], "full": []}
    for count in range(1, trials + 1):
        for name, own in done.items():
            own += [attempt.run() for attempt in search.next_round(problem, own, count, prune=name == "pruned")]
    return done


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--series", type=int, default=1, help="each from another transformer")
    parser.add_argument("--trials", type=int, default=25)
    options = parser.parse_args()
    _, whole = load(options.folder)

    rows = {}
    units = np.unique(transformers(whole), return_index=True)[1][: options.series]
    for unit, gas in zip(units, itertools.cycle(GASES)):
        problem = UnitProblem.of_unit(recipe.recent_days(whole, unit))[TARGETS.index(gas)]
        next(problem.losses(problem.default, [1]))  # PyTorch's first step loads more of it
        row = rows[f"{whole.unit_ids[unit]} {gas}"] = {}
        for name, trials in searches(problem, options.trials).items():
            row |= {f"{name} s": sum(trial.seconds for trial in trials), f"{name} loss": search.best(trials).loss}
        row["untuned loss"] = trials[0].loss
    table = pd.DataFrame(rows).T
    print(table.to_string(float_format="{:.4g}".format))
    faster, loss = table["full s"].sum() / table["pruned s"].sum(), table["pruned loss"] / table["full loss"]
    print(f"{faster:.1f} times faster, at {np.exp(np.log(loss).mean()):.3f} times the validation loss")


if __name__ == "__main__":
    main()
