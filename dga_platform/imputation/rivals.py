"""The ways of filling a matrix that temporal BPMF is compared with. Each takes and returns [..., days, columns]."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from dga_platform.imputation.paper import paper_bpmf

Fill = Callable[[np.ndarray], np.ndarray]

PAPER_BPMF, STRAIGHT_LINE = "BPMF as published", "straight line"


def _each_matrix(fill: Callable[[pd.DataFrame], Any]) -> Fill:
    """`fill` sees the columns that have values; the others stay NaN."""

    def filled(values: np.ndarray) -> np.ndarray:
        result = values.astype(float)
        for at in np.ndindex(values.shape[:-2]):
            frame = pd.DataFrame(values[at]).dropna(axis="columns", how="all")
            if not frame.empty:
                result[at][:, frame.columns] = np.maximum(np.asarray(fill(frame)), 0)
        return result

    return filled


def _standardised(imputer: Any, frame: pd.DataFrame) -> pd.DataFrame:
    centre, scale = frame.mean(), frame.std(ddof=0).replace(0, 1)
    return pd.DataFrame(imputer.fit_transform((frame - centre) / scale), columns=frame.columns) * scale + centre


def _nearest_neighbours(frame: pd.DataFrame) -> pd.DataFrame:
    from sklearn.impute import KNNImputer

    return _standardised(KNNImputer(), frame)


def _iterative(frame: pd.DataFrame) -> pd.DataFrame:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _standardised(IterativeImputer(random_state=0, skip_complete=True), frame)


RIVALS: dict[str, Fill] = {
    PAPER_BPMF: paper_bpmf,
    "KNN": _each_matrix(_nearest_neighbours),
    "iterative multivariate": _each_matrix(_iterative),
    "forward fill": _each_matrix(lambda frame: frame.ffill().bfill()),
    "backward fill": _each_matrix(lambda frame: frame.bfill().ffill()),
    STRAIGHT_LINE: _each_matrix(lambda frame: frame.interpolate(limit_direction="both")),
}
