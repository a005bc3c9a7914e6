"""Runs AutoETS or Chronos-2 for forecast.py, in the peers' own environment.

python forecast_peers.py PEER CONTEXTS.npy RESULT.npz

Contexts are [origins, gases, days], NaN before a series begins. The result is [origins, gases, 30 days, 3 quantiles].
"""

import sys
import time
import warnings

import numpy as np

DAYS = 30


def auto_ets():
    from statsforecast.models import AutoETS

    def one(series):
        known = np.flatnonzero(~np.isnan(series))
        whole = np.interp(np.arange(known[0], len(series)), known, series[known])
        found = AutoETS().forecast(whole, h=DAYS, level=[80])
        return np.stack([found["lo-80"], found["mean"], found["hi-80"]], axis=-1)

    warnings.simplefilter("ignore")
    return lambda contexts: np.array([[one(series) for series in gases] for gases in contexts])


def chronos():
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    model = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")

    def forecast(contexts):
        found, _ = model.predict_quantiles(contexts.astype("f4"), DAYS, quantile_levels=[0.1, 0.5, 0.9], batch_size=63)
        return np.stack(found)

    return forecast


if __name__ == "__main__":
    peer, source, result = sys.argv[1:]
    forecaster, contexts = {"AutoETS": auto_ets, "Chronos-2": chronos}[peer](), np.load(source)
    forecaster(contexts[:1])  # loading and compiling are not timed
    started = time.process_time()
    forecast = forecaster(contexts)
    np.savez(result, forecast=np.maximum(forecast, 0), seconds=time.process_time() - started)
