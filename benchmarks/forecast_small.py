"""The default forecaster in a workspace that holds one unit: with 60 days of data, and with all of its years.

python benchmarks/forecast_small.py FOLDER [--quarters 2]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_data import by_horizon, load, one_unit

from dga_platform.forecasting import scores
from dga_platform.forecasting.baselines import SmoothedTrend
from dga_platform.forecasting.blend import Blend, training_origins
from dga_platform.forecasting.origins import Origins, measured_days, transformers
from dga_platform.forecasting.windows import HORIZONS
from dga_platform.pipeline.stage import quarter_cut_off

REACH = HORIZONS[-1] + 1


def alone(whole, unit, start, first, last):
    """Outcomes of forecasts issued from `first` to `last` in one quarter, by a unit whose data begins at `start`."""
    panel = one_unit(whole, unit, start, last + REACH)
    origins = Origins.where(panel, np.isin(np.arange(len(panel.days)) + start, range(first, last + 1)))
    if not len(origins):
        return []
    seen = (whole.days[start:] <= quarter_cut_off(whole.days[first])).sum()
    blend = Blend().fit(training_origins(one_unit(whole, unit, start, start + seen))) if seen else Blend()
    methods = {"default": blend, "smoothed_trend": SmoothedTrend()}
    return [scores.outcomes(origins, each.predict(origins)).assign(method=name) for name, each in methods.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quarters", type=int, default=2, help="quarters scored for a unit with all of its years")
    options = parser.parse_args()
    _, whole = load(options.folder)
    measured, end = measured_days(whole), len(whole.days) - REACH

    cases = {
        f"{days} days": [
            rows
            for unit in range(len(whole.unit_ids))
            for start in range(0, end - days, 31)
            if measured[unit, start : start + days].mean() > 0.9
            for rows in alone(whole, unit, start, start + days - 1, start + days - 1)
        ]
        for days in (14, 60)
    }
    quarters = pd.Series(range(end), whole.days[:end]).resample("QS").agg(["min", "max"]).tail(options.quarters)
    cases["all years"] = [
        rows
        for unit in np.unique(transformers(whole), return_index=True)[1]
        for first, last in quarters.to_numpy()
        for rows in alone(whole, unit, 0, first, last)
    ]
    table = {
        (case, method): by_horizon(scores.summary(scores.series_scores(rows)))
        for case, frames in cases.items()
        for method, rows in pd.concat(frames).query("gas != 'thc'").groupby("method")
    }
    print('One unit alone; ratios to the error of "no change" at 1 / 7 / 30 days')
    print(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    main()
