"""The fuzzy three-ratio network, after Huang Xinbo, Song Tong, Wang Yana, Li Wenjunzi and Lin Shufan."""

from collections.abc import Callable

import numpy as np

from dga_platform.diagnosis.models.base import FaultClassifier, as_probabilities
from dga_platform.diagnosis.models.fuzzy_ratios import crisp_code, fuzzy_code, memberships, three_ratios
from dga_platform.diagnosis.models.levenberg_marquardt import minimise

ENCODINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "code": lambda ratios: fuzzy_code(ratios) - 1.0,
    "memberships": lambda ratios: memberships(ratios).reshape(len(ratios), -1).round(3),
    "crisp": lambda ratios: crisp_code(ratios) - 1.0,
    "ratios": lambda ratios: np.log10(np.maximum(ratios, 1e-6)),
}


class FuzzyRatioNetwork(FaultClassifier):
    """One tanh layer and a linear output for each class, trained by Levenberg-Marquardt.

    `inputs` is "code" (the fuzzy code), "memberships" (all nine), or without fuzzification "crisp" (the classic code)
    or "ratios" (their logarithms). Fitting sets `alpha_`, `beta_` and `effective_parameters_`.
    """

    def __init__(
        self, inputs: str = "code", regularise: bool = True, hidden_units: int = 10, iterations: int = 60, seed: int = 0
    ) -> None:
        self.inputs, self.regularise, self.hidden_units = inputs, regularise, hidden_units
        self.iterations, self.seed = iterations, seed

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        # Cases with one input (there are only 27 codes) merge exactly into one weighted row with their mean target.
        inputs, row, counts = np.unique(self._encoded(ppm), axis=0, return_inverse=True, return_counts=True)
        classes, hidden = len(self.classes_), self.hidden_units
        targets = np.zeros((len(inputs), classes))
        np.add.at(targets, (row, codes), 1 / counts[row])
        scale = np.sqrt(counts)[:, None]
        size = (inputs.shape[1] + 1) * hidden + (hidden + 1) * classes
        solution = minimise(
            lambda weights: (scale * (outputs(weights, inputs, hidden) - targets)).ravel(),
            lambda weights: (scale[..., None] * jacobian(weights, inputs, hidden)).reshape(-1, size),
            np.random.default_rng(self.seed).normal(0, 0.3, size),
            observations=len(codes) * classes,
            irreducible=float(counts @ (1 - (targets**2).sum(axis=1))),
            regularise=self.regularise,
            iterations=self.iterations,
        )
        self.weights_, self.alpha_, self.beta_ = solution.weights, solution.alpha, solution.beta
        self.effective_parameters_, self.iterations_ = solution.effective_parameters, solution.iterations

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        return as_probabilities(outputs(self.weights_, self._encoded(ppm), self.hidden_units))

    def _encoded(self, ppm: np.ndarray) -> np.ndarray:
        return ENCODINGS[self.inputs](three_ratios(ppm))


def outputs(weights: np.ndarray, inputs: np.ndarray, hidden_units: int) -> np.ndarray:
    _, hidden, second = _forward(weights, inputs, hidden_units)
    return hidden @ second


def jacobian(weights: np.ndarray, inputs: np.ndarray, hidden_units: int) -> np.ndarray:
    """[rows, outputs, weights]: the derivative of each output by each weight."""
    inputs, hidden, second = _forward(weights, inputs, hidden_units)
    rows, classes = len(inputs), second.shape[1]
    through_hidden = (1 - hidden[:, None, :-1] ** 2) * second[:-1].T
    by_first = inputs[:, None, :, None] * through_hidden[:, :, None, :]
    by_second = hidden[:, None, :, None] * np.eye(classes)[:, None, :]
    return np.concatenate([by_first.reshape(rows, classes, -1), by_second.reshape(rows, classes, -1)], axis=2)


def _forward(weights: np.ndarray, inputs: np.ndarray, hidden_units: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inputs and the hidden layer, each with a 1 appended for the bias, and the second layer's weights."""
    ones = np.ones((len(inputs), 1))
    inputs = np.hstack([inputs, ones])
    first, second = np.split(weights, [inputs.shape[1] * hidden_units])
    hidden = np.hstack([np.tanh(inputs @ first.reshape(-1, hidden_units)), ones])
    return inputs, hidden, second.reshape(hidden_units + 1, -1)
