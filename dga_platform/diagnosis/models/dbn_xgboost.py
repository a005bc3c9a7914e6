"""ADASYN-DBN-XGBoost, after Liu Kezhen, Liang Yuping, Wang Ke and Zhao Yongjun."""

import numpy as np

from dga_platform.diagnosis.features import shares
from dga_platform.diagnosis.models import belief_network
from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.models.boosting import boost, boosted_probabilities

HIDDEN_UNITS = (50, 50)
TREES = 50


class AdasynDbnXgboost(FaultClassifier):
    """Oversamples the small classes, extracts features with a deep belief network, and boosts trees on them.

    `normalisation` is "log" (log(1 + ppm), scaled to the training range) or "shares". After fitting, `resampling_`
    says how each class was oversampled.
    """

    rows_per_batch = 32_768

    def __init__(
        self,
        adasyn: bool = True,
        dbn: bool = True,
        normalisation: str = "log",
        pretraining_steps: int = 1000,
        tuning_steps: int = 1000,
        seed: int = 0,
        depth: int = 5,
    ) -> None:
        self.adasyn, self.dbn, self.normalisation, self.depth = adasyn, dbn, normalisation, depth
        self.pretraining_steps, self.tuning_steps, self.seed = pretraining_steps, tuning_steps, seed

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        self.low_, self.span_ = np.log1p(ppm).min(axis=0), np.maximum(np.ptp(np.log1p(ppm), axis=0), 1e-9)
        inputs = self._normalised(ppm)
        if self.adasyn:
            from dga_platform.diagnosis.models.adasyn import oversample  # predicting needs no imbalanced-learn

            inputs, codes, treatments = oversample(inputs, codes, self.seed)
            self.resampling_ = np.array(treatments)
        if self.dbn:
            self.first_layer_, self.second_layer_ = belief_network.train(
                inputs, codes, HIDDEN_UNITS, self.pretraining_steps, self.tuning_steps, self.seed
            )
        self.booster_ = boost(self._features(inputs), codes, TREES, max_depth=self.depth, max_bin=64, seed=self.seed)

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        return boosted_probabilities(self.booster_, self._features(self._normalised(ppm)))

    def _normalised(self, ppm: np.ndarray) -> np.ndarray:
        scaled = np.clip((np.log1p(ppm) - self.low_) / self.span_, 0, 1)
        return {"log": scaled, "shares": shares(ppm)}[self.normalisation]

    def _features(self, inputs: np.ndarray) -> np.ndarray:
        return belief_network.activations([self.first_layer_, self.second_layer_] if self.dbn else [], inputs)[-1]
