"""What each way of filling gaps does to the forecast, on the paper's split into training and test days."""

import itertools
import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

from dga_platform.forecasting import scores
from dga_platform.forecasting.blend import Blend, training_origins
from dga_platform.forecasting.origins import Forecaster, Origins
from dga_platform.forecasting.recipe import TRAIN_DAYS
from dga_platform.imputation.trials import FILLS, Cut, estimates, hide
from dga_platform.series.history import Panel

log = logging.getLogger(__name__)

UNFILLED = "left empty"
# The paper's long outage, and its short one moved to where it has just settled when the test days begin.
OUTAGES = (Cut("long", 110, 33), Cut("short", 211, 8))
LEAST_MEASURED = 0.8
LSTM_GASES = ("h2", "co", "ch4", "co2", "c2h6", "c2h4")


def forecast_outcomes(training: Panel, whole: Panel, lstm_series: int) -> pd.DataFrame:
    """One row per forecaster (`test`), method and one-day forecast. `training` is the start of `whole`.

    The default forecaster is trained once and reads each method's fills. The paper's LSTM is trained on each.
    """
    usable = (np.isnan(whole.ppm).all(axis=2).mean(axis=1) <= 1 - LEAST_MEASURED) & ~whole.restarts.any(axis=1)
    if not usable.any():
        log.warning("no unit has %s days of readings in one baseline, so forecasts are not compared", len(whole.days))
        return pd.DataFrame()
    training, whole = hide(training, OUTAGES)[0], hide(whole, OUTAGES)[0]
    tested = usable[:, None] & (np.arange(len(whole.days)) >= TRAIN_DAYS - 1)
    fills = {method: found[0] for method, found in estimates(training).items()} | {UNFILLED: training.filled}
    later = whole.filled[:, TRAIN_DAYS:]
    unit_ids = np.array(whole.unit_ids)[usable]
    series = list(zip(_spread(unit_ids, lstm_series), itertools.cycle(LSTM_GASES), strict=False))

    default, frames = Blend().fit(training_origins(training)), []
    for method, filled in tqdm(fills.items(), desc="Forecasting", unit="method", disable=None, leave=False):
        origins = Origins.where(replace(whole, filled=np.hstack([filled, later])), tested)
        forecasters: dict[str, Blend | Forecaster] = {"default forecast": default}
        if series and method != UNFILLED:
            from dga_platform.forecasting.per_series import PaperLstm

            learning = np.isin(training.unit_ids, [unit_id for unit_id, _ in series])[:, None]
            lstm = PaperLstm(horizons=[1], fill=FILLS[method], only=series)
            forecasters["PCC-LSTM forecast"] = lstm.fit(Origins.where(training, learning))
        for test, forecaster in forecasters.items():
            rows = scores.outcomes(origins, forecaster.predict(origins)).query("horizon_days == 1")
            frames.append(rows.assign(test=test, method=method, reference=rows["last"], p10=np.nan, p90=np.nan))
    return pd.concat(frames)


def _spread(unit_ids: np.ndarray, count: int) -> list[str]:
    return unit_ids[np.linspace(0, len(unit_ids) - 1, count).astype(int)].tolist()
