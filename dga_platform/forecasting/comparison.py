"""The paper's comparison of forecasters, beside the default."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from xgboost import XGBRegressor

from dga_platform.forecasting import scores
from dga_platform.forecasting.baselines import NoChange, SmoothedTrend
from dga_platform.forecasting.origins import Forecaster, Origins
from dga_platform.forecasting.per_series import PaperLstm, PerSeries, Series
from dga_platform.forecasting.recipe import TRAIN_DAYS
from dga_platform.forecasting.settings import Hyperparameters


class Flattened:
    """A scikit-learn regressor that takes each window as one row."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = MultiOutputRegressor(estimator)

    def fit(self, windows: np.ndarray, outcomes: np.ndarray) -> Self:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # its epochs are fixed
            self.estimator.fit(windows.reshape(len(windows), -1), outcomes)
        return self

    def predict(self, windows: np.ndarray) -> np.ndarray:
        return self.estimator.predict(windows.reshape(len(windows), -1))


def back_propagation(_series: Series) -> Flattened:
    return Flattened(MLPRegressor(hidden_layer_sizes=(32,), batch_size=16, max_iter=100, tol=1e-6, random_state=0))


def support_vectors(_series: Series) -> Flattened:
    return Flattened(SVR(epsilon=0.01))


def boosted_trees(_series: Series) -> Flattened:
    return Flattened(XGBRegressor(n_estimators=100, max_depth=3, learning_rate=0.1, n_jobs=1, random_state=0))


def rivals(horizons: Sequence[int], sizes: Mapping[Series, Hyperparameters]) -> list[Forecaster]:
    """Everything but the default, unfitted."""
    return [
        NoChange(),
        SmoothedTrend(),
        PaperLstm(sizes, horizons=horizons, days=TRAIN_DAYS),
        PaperLstm(sizes, horizons=horizons, days=TRAIN_DAYS, select=False),
        PerSeries("pcc_bp", back_propagation, horizons=horizons, days=TRAIN_DAYS),
        PerSeries("pcc_svr", support_vectors, horizons=horizons, days=TRAIN_DAYS),
        PerSeries("pcc_xgboost", boosted_trees, horizons=horizons, days=TRAIN_DAYS),
    ]


@dataclass(frozen=True)
class Backtest:
    """One forecaster, to be fitted on some origins and scored on later ones."""

    forecaster: Forecaster
    training: Origins
    test: Origins

    def outcomes(self) -> pd.DataFrame:
        return scores.outcomes(self.test, self.forecaster.fit(self.training).predict(self.test))


def shared(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Of outcomes labelled with `split` and `method`, the forecasts that every method made."""
    if not frames:
        return pd.DataFrame()
    rows = pd.concat(frames, ignore_index=True).astype({"unit_id": str, "gas": str})
    answers = rows.groupby(["split", "unit_id", "gas", "horizon_days", "issued_on"]).method.transform("size")
    return rows[answers == 1 + len(rivals([1], {}))]


def method_scores(outcomes: pd.DataFrame) -> pd.DataFrame:
    by_method = outcomes.groupby(["split", "method"], sort=False).apply(scores.series_scores)
    return by_method.reset_index(["split", "method"]).reset_index(drop=True)
