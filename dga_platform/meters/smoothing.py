"""Conditional probability tables: counts, drawn towards a coarser model as far as the data are thin."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from dga_platform.meters.additive import additive_table
from dga_platform.meters.factors import BANDS, DESCRIPTIONS, FAULT, UNKNOWN, Codes, States, count

PRIOR_WEIGHTS = (0.01, 1e6)
# A factor is coarser than a parent when the parent's commonest value of it is right for this share of the records.
NESTED_SHARE = 0.95


def probability_table(codes: Codes, states: States, node: str, parents: Sequence[str]) -> np.ndarray:
    """P(node | parents) as [*parents, node]. Every probability is positive."""
    counts = count(codes, states, (*parents, node))
    if node == FAULT and parents:
        return shrink(counts, additive_table(counts, [_features(codes, states, parent) for parent in parents]))
    if not parents:
        return (counts + 1) / (counts + 1).sum()
    # K2 lists parents by merit, so backing off drops the last.
    return shrink(counts, probability_table(codes, states, node, parents[:-1])[..., None, :])


def shrink(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The Dirichlet posterior mean, with the prior's weight, in records, that makes the counts likeliest."""
    totals = counts.sum(axis=-1, keepdims=True)
    # A row with one record is as likely under any weight.
    telling = (counts > 0) & (totals > 1)
    seen, expected, sizes = counts[telling], np.broadcast_to(prior, counts.shape)[telling], totals[totals > 1]

    def surprise(log_weight: float) -> float:
        weight = np.exp(log_weight)
        rows = (gammaln(weight + sizes) - gammaln(weight)).sum()
        return rows - (gammaln(weight * expected + seen) - gammaln(weight * expected)).sum()

    weight = 1.0
    if len(sizes):
        weight = np.exp(minimize_scalar(surprise, bounds=np.log(PRIOR_WEIGHTS), options={"xatol": 0.02}).x)
    return (counts + weight * prior) / (totals + weight)


def _features(codes: Codes, states: States, parent: str) -> list[sparse.csr_array]:
    """What a state shares with others: bands a trend, and a batch its manufacturer and anything else it settles."""
    size = len(states[parent])
    features = [sparse.eye_array(size, format="csr")]
    if parent in BANDS:
        return [*features, sparse.csr_array(np.linspace(-1, 1, size)[:, None])]
    for coarser in DESCRIPTIONS:
        if coarser in states and 1 < len(states[coarser]) < size:
            known = (codes[parent] != UNKNOWN) & (codes[coarser] != UNKNOWN)
            pairs = codes[parent][known], codes[coarser][known]
            together = sparse.csr_array((np.ones(known.sum()), pairs), shape=(size, len(states[coarser])))
            if together.max(axis=1).sum() >= NESTED_SHARE * known.sum():
                features.append(sparse.diags_array(1 / together.sum(axis=1).clip(1)).tocsr() @ together)
    return features
