"""XGBoost models held as arrays, in XGBoost's own format."""

from typing import Any

import numpy as np
import xgboost


def boost(features: np.ndarray, codes: np.ndarray, rounds: int, **settings: Any) -> np.ndarray:
    # One thread: more gain nothing on thousands of rows, and stall badly on a busy machine.
    settings |= {"objective": "multi:softprob", "num_class": int(codes.max()) + 1, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(features, codes, nthread=1), rounds)
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def boosted_probabilities(stored: np.ndarray, features: np.ndarray) -> np.ndarray:
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(stored)).inplace_predict(features)
