"""Sharing strength: a group's own failures move its rate away from the rest's only as far as they prove."""

import numpy as np
from scipy.special import gammaln, xlogy

# The gamma priors tried, by the failures that each is worth.
PRIOR_FAILURES = np.geomspace(0.25, 256, 21)
# With few groups the counts say little of how groups differ, so the choice leans to a prior worth about so many.
USUAL_PRIOR_FAILURES, LEANING_SPREAD = 5, 2


def prior_failures(seen: np.ndarray, due: np.ndarray) -> float:
    """The shape of the gamma prior on seen over due under which the counts are likeliest."""
    counts, means, shape = seen[due > 0], due[due > 0], PRIOR_FAILURES[:, None]
    odds = means / (means + shape)
    fit = (gammaln(counts + shape) - gammaln(shape) + shape * np.log1p(-odds) + xlogy(counts, odds)).sum(axis=1)
    leaning = (np.log(PRIOR_FAILURES / USUAL_PRIOR_FAILURES) / LEANING_SPREAD) ** 2 / 2
    return float(PRIOR_FAILURES[np.argmax(fit - leaning)])


def relative_risk(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Seen over due, drawn towards 1."""
    shape = prior_failures(seen, due)
    return (seen + shape) / (due + shape)


def batch_levels(seen: np.ndarray, due: np.ndarray, maker: np.ndarray) -> np.ndarray:
    """Each batch's seen over due, drawn towards its manufacturer's, and that towards the fleet's."""
    level = np.full(len(seen), (seen.sum() + 1) / (due.sum() + 1))
    level *= relative_risk(np.bincount(maker, seen), np.bincount(maker, due * level))[maker]
    return level * relative_risk(seen, due * level)
