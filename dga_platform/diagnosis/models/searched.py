"""A model whose settings are chosen on its own training cases. It is for comparison only, and has no stored form."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.splits import assign_folds

PARTS = 3


class Searched(FaultClassifier):
    """Tries each combination in `grid` on a third of the cases, and fits the most accurate, `settings_`, on all."""

    def __init__(self, model: FaultClassifier, grid: dict[str, list[Any]]) -> None:
        self.model, self.grid = model, grid

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        held_out = assign_folds(codes, groups, PARTS) == 0
        held_out &= np.isin(codes, codes[~held_out])  # every class must be left to learn from

        def fitted(settings: dict[str, Any], rows: np.ndarray | slice) -> FaultClassifier:
            return clone(self.model).set_params(**settings).fit(ppm[rows], codes[rows], groups[rows])

        def right(settings: dict[str, Any]) -> int:
            return (fitted(settings, ~held_out).predict(ppm[held_out]) == codes[held_out]).sum()

        self.settings_ = max(ParameterGrid(self.grid), key=right)
        self.best_ = fitted(self.settings_, slice(None))

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        return self.best_.predict_proba(ppm)
