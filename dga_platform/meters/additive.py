"""The prior of the fault's table: each parent shifts the log odds of each fault, whatever the others are."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

# Steps of each round. The spread of each set of effects is estimated again between rounds.
ROUNDS = (25, 25, 50)
SMALLEST_VARIANCE = 0.01


def additive_table(counts: np.ndarray, features: Sequence[Sequence[sparse.csr_array]]) -> np.ndarray:
    """Fit a multinomial logistic model to counts[*parents, fault]; return its probabilities in the same shape.

    `features` holds, for each parent, matrices [state, feature]. The effects of one matrix share a normal prior,
    whose variance is estimated from the data (MacKay's update, with a diagonal Hessian).
    """
    *shape, faults = counts.shape
    cells = counts.reshape(-1, faults)
    seen = np.flatnonzero(cells.any(axis=1))
    states = np.unravel_index(np.arange(len(cells)), shape)
    blocks = [matrix[states[axis]] for axis, matrices in enumerate(features) for matrix in matrices]
    blocks.append(sparse.csr_array(np.ones((len(cells), 1))))
    everywhere = sparse.hstack(blocks, format="csr")
    block_of = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])

    design, observed = everywhere[seen].astype(np.float32), cells[seen].astype(np.float32)
    totals = observed.sum(axis=1, keepdims=True)
    squares = design.power(2).T
    weights, variances = np.zeros((design.shape[1], faults)), np.ones(len(blocks))
    information = squares @ observed / 2
    for steps in ROUNDS:
        precision = 1 / variances[block_of, None]
        weights = _fit(design, observed, weights, precision, 1 / np.sqrt(information + precision), steps)
        chance = softmax(design @ weights, axis=1)
        information = squares @ (totals * chance * (1 - chance))
        determined = np.bincount(block_of, (information / (information + precision)).sum(axis=1))
        # One pseudo-effect of size 1 steadies the estimate for a block with little data.
        variances = ((np.bincount(block_of, (weights**2).sum(axis=1)) + 1) / (determined + 1)).clip(SMALLEST_VARIANCE)
    return softmax(everywhere @ weights, axis=1).reshape(counts.shape)


def _fit(
    design: sparse.csr_array,
    observed: np.ndarray,
    start: np.ndarray,
    precision: np.ndarray,
    scale: np.ndarray,
    steps: int,
) -> np.ndarray:
    """The posterior mode. Weights are searched in units of `scale`, their rough standard errors."""
    totals, sums, ones = observed.sum(axis=1), design.T @ observed, np.ones(observed.shape[1], np.float32)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled.reshape(start.shape) * scale
        odds = np.exp((design @ weights.astype(np.float32)).clip(-60, 60))
        norms = odds @ ones
        odds *= (totals / norms)[:, None]
        value = totals @ np.log(norms, dtype=float) - (sums * weights).sum() + (precision * weights**2).sum() / 2
        return value, ((design.T @ odds - sums + precision * weights) * scale).ravel()

    found = minimize(loss, (start / scale).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return found.x.reshape(start.shape) * scale
