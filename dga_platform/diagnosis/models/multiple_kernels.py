"""A support vector machine on a weighted sum of kernels, for centred features with a mean square norm of 1."""

from collections.abc import Mapping
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.svm import SVC

KERNELS = ("linear", "rbf", "polynomial", "sigmoid")
RBF_GAMMA = 2.0
PENALTY = 10.0


def kernel(name: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    inner = left @ right.T
    if name == "rbf":
        return np.exp(-RBF_GAMMA * ((left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * inner))
    if name == "polynomial":
        half = (inner + 1) / 2
        return half * half * half
    return np.tanh(inner) if name == "sigmoid" else inner


def importance(matrix: np.ndarray, codes: np.ndarray) -> float:
    """A kernel matrix's centred alignment with the same-class matrix, discounted by the gap between their traces."""
    ideal = (codes[:, None] == codes).astype(float)
    gap = abs(np.trace(matrix) - np.trace(ideal)) / np.trace(ideal)
    matrix, ideal = (each - each.mean(axis=0) - each.mean(axis=1)[:, None] + each.mean() for each in (matrix, ideal))
    alignment = np.vdot(matrix, ideal) / max(np.linalg.norm(matrix) * np.linalg.norm(ideal), 1e-12)
    return float(max(alignment, 1e-6) / (1 + gap))


def kernel_weights(importances: Mapping[str, float], chosen: tuple[str, ...]) -> np.ndarray:
    """One weight for each of KERNELS, summing to 1 over the chosen ones."""
    weights = np.array([importances[name] if name in chosen else 0 for name in KERNELS])
    return weights / weights.sum()


def combined_kernel(weights: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    terms = (weight * kernel(name, left, right) for name, weight in zip(KERNELS, weights, strict=True) if weight)
    return reduce(np.add, terms)


def fit_svm(matrix: np.ndarray, codes: np.ndarray, penalty: float = PENALTY) -> tuple[np.ndarray, np.ndarray]:
    """One machine for each pair of classes, by SMO: [rows, pairs] coefficients and [pairs] intercepts.

    `matrix @ coefficients + intercepts` is positive in favour of the pair's first class.
    """
    machine = SVC(kernel="precomputed", C=penalty).fit(matrix, codes)
    pairs, support = list(combinations(range(codes.max() + 1), 2)), machine.support_
    coefficients = np.zeros((len(codes), len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        # A support vector has one coefficient against each other class, its own being skipped.
        for own, against in ((first, second - 1), (second, first)):
            of_class = codes[support] == own
            coefficients[support[of_class], pair] = machine.dual_coef_[against, of_class]
    sign = -1 if len(pairs) == 1 else 1  # scikit-learn turns the two-class machine round
    return sign * coefficients, sign * machine.intercept_


def couple(margins: np.ndarray, classes: int) -> np.ndarray:
    """Class probabilities from [rows, pairs] margins: in proportion to the chance of winning every pairing."""
    first, second = np.eye(classes)[np.array(list(combinations(range(classes), 2))).T]
    return softmax(log_expit(margins) @ first + log_expit(-margins) @ second, axis=1)
