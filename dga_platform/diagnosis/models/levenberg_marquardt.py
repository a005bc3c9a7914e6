"""Levenberg-Marquardt with Bayesian regularisation: minimises beta * sum(errors²) + alpha * sum(weights²)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FIRST_DAMPING, DAMPING_FACTOR, MOST_DAMPING = 0.005, 10, 1e10
SETTLED = 1e-4
TINY = 1e-9


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray
    alpha: float
    beta: float
    effective_parameters: float
    iterations: int


def minimise(
    errors: Callable[[np.ndarray], np.ndarray],
    jacobian: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
    *,
    observations: int,
    irreducible: float = 0,
    regularise: bool = True,
    iterations: int = 100,
) -> Solution:
    """Iterate until the error, the weights' size and the effective number of parameters have all settled.

    Where repeated inputs were merged, `observations` counts the errors before merging, and `irreducible` is the part
    of their sum of squares that merging took out.
    """
    alpha, beta, effective = 0.01 if regularise else 0.0, 1.0, float(len(weights))
    damping, state, done = FIRST_DAMPING, np.zeros(3), 0
    error, slopes = errors(weights), jacobian(weights)
    curvatures, axes = _spectrum(slopes)
    while done < iterations:
        objective = beta * error @ error + alpha * weights @ weights
        gradient = axes.T @ (beta * slopes.T @ error + alpha * weights)
        while damping <= MOST_DAMPING:
            trial = weights - axes @ (gradient / (beta * curvatures + alpha + damping))
            error = errors(trial)
            if beta * error @ error + alpha * trial @ trial < objective:
                break
            damping *= DAMPING_FACTOR
        else:
            break
        weights, damping, done = trial, max(damping / DAMPING_FACTOR, TINY), done + 1
        slopes = jacobian(weights)
        curvatures, axes = _spectrum(slopes)
        squared_error, squared_weights = error @ error + irreducible + TINY, weights @ weights + TINY
        if regularise:
            effective = float((beta * curvatures / (beta * curvatures + alpha)).sum())
            alpha = max(effective / (2 * squared_weights), TINY)
            beta = max(observations - effective, 1) / (2 * squared_error)
        before, state = state, np.array([squared_error, squared_weights, effective])
        if np.allclose(state, before, rtol=SETTLED, atol=0):
            break
    return Solution(weights, alpha, beta, effective, done)


def _spectrum(slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and vectors of J'J, which serve every damping and the effective number of parameters alike."""
    curvatures, axes = np.linalg.eigh(slopes.T @ slopes)
    return np.maximum(curvatures, 0), axes
