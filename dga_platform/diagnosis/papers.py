"""The three papers' models. Each is imported when it is first used, with the library that it needs."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from dga_platform.gases import FAULTS

if TYPE_CHECKING:
    from dga_platform.diagnosis.models.base import FaultClassifier


@dataclass(frozen=True)
class PaperModel:
    title: str
    path: str
    searched: dict[str, list[Any]]  # the values that a search of its settings tries, the paper's first
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> type["FaultClassifier"]:
        return resolve_name(f"dga_platform.diagnosis.models.{self.path}")

    def new(self) -> "FaultClassifier":
        return self.kind(**self.settings)


PAPER_MODELS = {
    "adasyn_dbn_xgboost": PaperModel(
        "ADASYN-DBN-XGBoost",
        "dbn_xgboost:AdasynDbnXgboost",
        {"normalisation": ["log", "shares"], "tuning_steps": [1000, 3000], "depth": [5, 2]},
    ),
    "bilstm_mkl_svm": PaperModel(
        "Bi-LSTM MKL-SVM",
        "bilstm_svm:BiLstmMklSvm",
        {"normalisation": ["shares", "log"], "epochs": [300, 100], "penalty": [10, 1]},
    ),
    "fuzzy_ratio_network": PaperModel(
        "Fuzzy three-ratio network",
        "fuzzy_network:FuzzyRatioNetwork",
        {"inputs": ["code", "memberships"], "hidden_units": [10, 5], "iterations": [60, 15]},
    ),
}


def over_all_faults(model: "FaultClassifier", ppm: np.ndarray) -> np.ndarray:
    """[rows, FAULTS] probabilities; zero for the faults that the model never saw."""
    probabilities = np.zeros((len(ppm), len(FAULTS)))
    probabilities[:, [FAULTS.index(fault) for fault in model.classes_]] = model.predict_proba(ppm)
    return probabilities
