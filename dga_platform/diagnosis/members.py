"""The models that the verdict can draw on. Each is imported when it is first used, with the library that it needs."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from dga_platform.gases import FAULTS

if TYPE_CHECKING:
    from dga_platform.diagnosis.models.base import FaultClassifier


@dataclass(frozen=True)
class Member:
    title: str
    path: str
    first_weight: int = 0
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> type["FaultClassifier"]:
        return resolve_name(f"dga_platform.diagnosis.models.{self.path}")

    def new(self) -> "FaultClassifier":
        return self.kind(**self.settings)


PUBLISHED = {
    "adasyn_dbn_xgboost": Member("ADASYN-DBN-XGBoost", "dbn_xgboost:AdasynDbnXgboost"),
    "bilstm_mkl_svm": Member("Bi-LSTM MKL-SVM", "bilstm_svm:BiLstmMklSvm"),
    "fuzzy_ratio_network": Member("Fuzzy three-ratio network", "fuzzy_network:FuzzyRatioNetwork"),
}
MEMBERS = {
    "extra_trees": Member("Extra trees on ratios", "forest:RatioForest", 2),
    "random_forest": Member("Random forest on ratios", "forest:RatioForest", 2, {"extra": False, "offset_ppm": 0.1}),
    "kernel_ridge": Member("Rank kernel ridge", "kernel_ridge:RankKernelRidge", 2),
    "zones": Member("Frequencies in the standards' zones", "zones:ZoneFrequencies"),
    **PUBLISHED,
}


def over_all_faults(model: "FaultClassifier", ppm: np.ndarray) -> np.ndarray:
    """[rows, FAULTS] probabilities; zero for the faults that the model never saw."""
    probabilities = np.zeros((len(ppm), len(FAULTS)))
    probabilities[:, [FAULTS.index(fault) for fault in model.classes_]] = model.predict_proba(ppm)
    return probabilities
