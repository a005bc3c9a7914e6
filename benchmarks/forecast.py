"""The default forecaster beside AutoETS and Chronos-2: the same origins, accuracy and CPU time on one thread.

python -m venv /tmp/peers && /tmp/peers/bin/pip install statsforecast chronos-forecasting
python benchmarks/forecast.py FOLDER --peers /tmp/peers/bin/python [--days 365] [--every 42]

FOLDER/monitors/*.csv are monitor exports. Every method sees the cleaned days as they were known on the origin's day.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_data import by_horizon, load
from threadpoolctl import threadpool_limits

from dga_platform.forecasting import scores
from dga_platform.forecasting.baselines import SmoothedTrend
from dga_platform.forecasting.blend import TRAINING_DAYS, Blend, training_origins
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.windows import HORIZONS, WINDOW
from dga_platform.gases import GASES
from dga_platform.pipeline.stage import quarter_cut_off

PEER_CONTEXT, FEWEST_DAYS = 256, 60


def ours(history, known, make):
    """Forecasts, the seconds that they took, and the seconds of each quarter's training."""
    forecasts, seconds, training, models = [], 0.0, [], {}
    for origins in known:
        cut_off = quarter_cut_off(origins.panel.days[-1])
        if cut_off not in models:
            started = time.process_time()
            models[cut_off] = make().fit(training_origins(history.panel(cut_off, TRAINING_DAYS + WINDOW)))
            training.append(time.process_time() - started)
        started = time.process_time()
        forecasts.append(models[cut_off].predict(Origins(origins.panel, origins.unit, origins.day)))
        seconds += time.process_time() - started
    return np.concatenate(forecasts), seconds, np.mean(training)


def peer(name, python, known):
    with tempfile.TemporaryDirectory() as folder:
        contexts, result = Path(folder, "contexts.npy"), Path(folder, "result.npz")
        np.save(contexts, np.concatenate([origins.panel.ppm[origins.unit].mT for origins in known]))
        script = Path(__file__).with_name("forecast_peers.py")
        subprocess.run([python, script, name, contexts, result], env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True)
        with np.load(result) as found:
            forecast = found["forecast"][:, :, HORIZONS - 1]
            return np.pad(forecast, [(0, 0), (0, 1), (0, 0), (0, 0)]), float(found["seconds"]), np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", help="the Python of an environment with the peers; without it they are left out")
    parser.add_argument("--days", type=int, default=365, help="how far back the origins reach")
    parser.add_argument("--every", type=int, default=42, help="days between origins")
    options = parser.parse_args()

    history, whole = load(options.folder)
    known = []
    for day in whole.days[-1 - HORIZONS[-1] :: -1][: options.days : options.every][::-1]:
        panel = history.panel(day, PEER_CONTEXT)
        complete = ~np.isnan(panel.ppm).any(axis=2)
        wanted = complete & (complete.sum(axis=1, keepdims=True) >= FEWEST_DAYS) & (panel.days == day)
        known += [Origins.where(panel, wanted)] if wanted.any() else []
    days = np.concatenate([[whole.days.get_loc(each.panel.days[-1])] * len(each) for each in known])
    scored = Origins(whole, np.concatenate([each.unit for each in known]), days)
    vars(scored)["last"] = np.concatenate([each.last for each in known])

    results = {"default": ours(history, known, Blend), "smoothed_trend": ours(history, known, SmoothedTrend)}
    if options.peers:
        results |= {name: peer(name, options.peers, known) for name in ("AutoETS", "Chronos-2")}
    table = {}
    for name, (forecast, seconds, training) in results.items():
        pooled = scores.summary(scores.series_scores(scores.outcomes(scored, forecast).query("gas != 'thc'")))
        per_series = f"{1000 * seconds / len(scored) / len(GASES):.3f}"
        table[name] = by_horizon(pooled) | {"ms per series": per_series, "training s per quarter": round(training, 1)}
    print(f'{len(scored)} unit-days, 7 gases; ratios to the error of "no change" at 1 / 7 / 30 days')
    print(pd.DataFrame(table).T.to_string(na_rep="-"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
