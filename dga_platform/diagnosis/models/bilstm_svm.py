"""A Bi-LSTM with a multiple-kernel SVM in place of its softmax, after Zhao Xun, Chen Shuai and Qiu Haiyang."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.models.multiple_kernels import (
    KERNELS,
    PENALTY,
    combined_kernel,
    couple,
    fit_svm,
    importance,
    kernel,
    kernel_weights,
)
from dga_platform.diagnosis.models.sequence import network_inputs, run_network, train_network
from dga_platform.diagnosis.splits import assign_folds

MARGIN_SLOPES = (0.5, 1, 1.5, 2, 3, 4)


class BiLstmMklSvm(FaultClassifier):
    """Takes [rows, 5] ppm, the paper's time step of 1, or [rows, steps, 5] windows with the oldest sample first.

    Every combination of `kernels` is tried on a fifth of the cases that the network did not see. After fitting,
    `kernel_weights_` holds the winner's weights, in the order linear, RBF, polynomial, sigmoid. `normalisation` is
    "shares" or "log", and `penalty` is the SVM's C.
    """

    takes_windows = True
    rows_per_batch = 512

    def __init__(
        self,
        kernels: Sequence[str] = KERNELS,
        epochs: int = 300,
        seed: int = 0,
        normalisation: str = "shares",
        penalty: float = PENALTY,
    ) -> None:
        self.kernels, self.epochs, self.seed = kernels, epochs, seed
        self.normalisation, self.penalty = normalisation, penalty

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        if not self.kernels or not set(self.kernels) <= set(KERNELS):
            raise ValueError(f"kernels must be among {', '.join(KERNELS)}")
        held_out = assign_folds(codes, groups, 5, self.seed) == 0
        held_out &= np.isin(codes, codes[~held_out])  # the machine must see every class
        taught = ~held_out
        inputs = network_inputs(ppm[taught], self.normalisation)
        self.weights_ = train_network("bilstm", inputs, codes[taught], len(self.classes_), self.epochs, self.seed)
        raw = self._extract(ppm)
        self.centre_, self.scale_ = raw.mean(axis=0), np.sqrt(raw.var(axis=0).sum()) + 1e-12
        features = (raw - self.centre_) / self.scale_

        self._choose_kernels(features, codes, taught, held_out if held_out.any() else taught)
        matrix = combined_kernel(self.kernel_weights_, features, features)
        coefficients, self.intercepts_ = fit_svm(matrix, codes, self.penalty)
        support = coefficients.any(axis=1)
        self.support_, self.coefficients_ = features[support], coefficients[support]

    def _choose_kernels(
        self, features: np.ndarray, codes: np.ndarray, taught: np.ndarray, held_out: np.ndarray
    ) -> None:
        matrices = {name: kernel(name, features, features[taught]) for name in self.kernels}
        importances = {name: importance(matrix[taught], codes[taught]) for name, matrix in matrices.items()}
        truth = np.eye(len(self.classes_), dtype=bool)[codes[held_out]]
        trials = []
        for chosen in (each for size in range(len(matrices)) for each in combinations(matrices, size + 1)):
            weights = kernel_weights(importances, chosen)
            matrix = reduce(np.add, (weights[KERNELS.index(name)] * matrices[name] for name in chosen))
            coefficients, intercepts = fit_svm(matrix[taught], codes[taught], self.penalty)
            margins = matrix[held_out] @ coefficients + intercepts
            by_slope = {slope: couple(slope * margins, len(self.classes_)) for slope in MARGIN_SLOPES}
            likelihood, slope = max((np.log(each[truth] + 1e-6).mean(), slope) for slope, each in by_slope.items())
            accuracy = (by_slope[slope].argmax(axis=1) == codes[held_out]).mean()
            trials.append((accuracy, likelihood, slope, weights))
        *_, self.slope_, self.kernel_weights_ = max(trials, key=lambda trial: trial[:2])

    def _extract(self, ppm: np.ndarray) -> np.ndarray:
        return run_network("bilstm", self.weights_, len(self.classes_), network_inputs(ppm, self.normalisation))[0]

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        matrix = combined_kernel(self.kernel_weights_, (self._extract(ppm) - self.centre_) / self.scale_, self.support_)
        return couple(self.slope_ * (matrix @ self.coefficients_ + self.intercepts_), len(self.classes_))
