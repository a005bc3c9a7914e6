"""The plain classifiers that the papers compare with, at the papers' settings. They are for comparison only."""

import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.models.multiple_kernels import couple


class Baseline(FaultClassifier):
    """`kind` is "svm", "forest" or "bp", each on standardised log(1 + ppm). It has no stored form."""

    def __init__(self, kind: str = "svm", seed: int = 0) -> None:
        self.kind, self.seed = kind, seed

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        classifier = {
            "svm": SVC(C=100, gamma=0.1, decision_function_shape="ovo"),
            "forest": RandomForestClassifier(50, max_depth=5, random_state=self.seed),
            "bp": MLPClassifier(500, "logistic", learning_rate_init=0.01, max_iter=1000, random_state=self.seed),
        }[self.kind]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the paper stops at 1,000 too
            self.pipeline_ = make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), classifier).fit(ppm, codes)

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        if self.kind != "svm":
            return self.pipeline_.predict_proba(ppm)
        margins = self.pipeline_.decision_function(ppm)
        return couple(margins if margins.ndim == 2 else -margins[:, None], len(self.classes_))
