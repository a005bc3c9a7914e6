"""The conditional draws that both BPMF samplers are made of.

Every function works on a batch of independent problems along the leading axis and gives each of them the same random
numbers. Each chain is still a valid one, and its result does not depend on what else is in the batch.
"""

import numpy as np

PRIOR_ROWS = 2.0  # the hyperprior's zero mean counts as this many rows


def draw_gaussian(precision: np.ndarray, linear: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw x ~ N(precision⁻¹ linear, precision⁻¹) for precision[batch, k, k, rows] and linear[batch, k, rows].

    With k this small, a Cholesky factorisation vectorised over the rows is far quicker than one LAPACK call a row.
    """
    size = linear.shape[1]
    lower, draw = np.empty_like(precision), np.empty_like(linear)
    for k in range(size):
        column = precision[:, k:, k] - np.einsum("bijr,bjr->bir", lower[:, k:, :k], lower[:, k, :k])
        lower[:, k:, k] = column / np.sqrt(column[:, :1])
        draw[:, k] = (linear[:, k] - np.einsum("bjr,bjr->br", lower[:, k, :k], draw[:, :k])) / lower[:, k, k]
    draw += rng.standard_normal(linear.shape[1:])
    for k in reversed(range(size)):
        draw[:, k] -= np.einsum("bjr,bjr->br", lower[:, k + 1 :, k], draw[:, k + 1 :])
        draw[:, k] /= lower[:, k, k]
    return draw


def evidence(values: np.ndarray, weights: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the data say about one side of the factorisation, given the `other`[batch, k, columns].

    `values` and their precisions `weights` are [batch, columns, rows]. Returns the arguments of `draw_gaussian`.
    """
    batch, size, columns = other.shape
    products = (other[:, :, None] * other[:, None]).reshape(batch, size * size, columns)
    return (products @ weights).reshape(batch, size, size, -1), other @ (weights * values)


def draw_gaussian_wishart(
    rows: np.ndarray,
    rng: np.random.Generator,
    spread: float = 1.0,
    strength: float = 0.0,
    design: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the mean[batch, k] and precision[batch, k, k] of rows[batch, k, n] ~ N(design * mean, precision⁻¹).

    The hyperprior has k + `strength` degrees of freedom and expects the precision to be 1 / `spread`² on each axis.
    """
    _, size, count = rows.shape
    design = np.ones(count) if design is None else design
    weight, freedom = PRIOR_ROWS + design @ design, size + strength
    centre = rows @ design / weight
    scatter = freedom * spread**2 * np.eye(size) + rows @ rows.mT - weight * centre[:, :, None] * centre[:, None]
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(freedom + count - np.arange(size))))
    scatter_root = np.linalg.cholesky(scatter)
    root = np.linalg.solve(scatter_root.mT, bartlett)
    mean = centre + scatter_root @ np.linalg.solve(bartlett.T, rng.standard_normal(size)) / np.sqrt(weight)
    return mean, root @ root.mT


def draw_rows(
    values: np.ndarray,
    weights: np.ndarray,
    other: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw one side of the factorisation when all its rows share a `prior` mean and precision."""
    mean, prior_precision = prior
    precision, linear = evidence(values, weights, other)
    return draw_gaussian(precision + prior_precision[..., None], linear + prior_precision @ mean[..., None], rng)
