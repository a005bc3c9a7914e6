"""A model whose settings are chosen on its own training cases. It is for comparison only, and has no stored form."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.splits import assign_folds

FOLDS = 3


class Searched(FaultClassifier):
    """Cross-validates `model` at each combination in `grid`, and fits the most accurate, `settings_`, on all."""

    def __init__(self, model: FaultClassifier, grid: dict[str, list[Any]]) -> None:
        self.model, self.grid = model, grid

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        fold = assign_folds(codes, groups, FOLDS)
        splits = [fold == each for each in np.unique(fold) if len(set(codes[fold != each])) > 1]

        def fitted(settings: dict[str, Any], rows: np.ndarray | slice) -> FaultClassifier:
            return clone(self.model).set_params(**settings).fit(ppm[rows], codes[rows], groups[rows])

        def right(settings: dict[str, Any]) -> int:
            return sum((fitted(settings, ~rows).predict(ppm[rows]) == codes[rows]).sum() for rows in splits)

        self.settings_ = max(ParameterGrid(self.grid), key=right)
        self.best_ = fitted(self.settings_, slice(None))

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        return self.best_.predict_proba(ppm)
