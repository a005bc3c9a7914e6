"""Sharing strength: a group's own failures move its rate away from the rest's only as far as they prove."""

import numpy as np
from scipy.special import expit, gammaln, xlogy

# The gamma priors tried for ordinary groups, by the failures that each is worth.
PRIOR_FAILURES = np.geomspace(0.25, 256, 21)
# With few groups the counts say little of how groups differ, so the choice leans to a prior worth about so many.
USUAL_PRIOR_FAILURES, LEANING_SPREAD = 5, 2
# A few groups are not ordinary, and must not be drawn back: their prior is worth one failure, at this multiple.
OUTLIER_SHARE, OUTLIER_MULTIPLE = 0.002, 20


def prior_failures(seen: np.ndarray, due: np.ndarray) -> float:
    """The shape of the ordinary groups' gamma prior on seen over due under which the counts are likeliest."""
    fit = np.logaddexp(*_log_chances(seen[due > 0], due[due > 0], PRIOR_FAILURES[:, None])).sum(axis=1)
    leaning = (np.log(PRIOR_FAILURES / USUAL_PRIOR_FAILURES) / LEANING_SPREAD) ** 2 / 2
    return float(PRIOR_FAILURES[np.argmax(fit - leaning)])


def relative_risk(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Seen over due, drawn towards 1 as far as the group may be an ordinary one."""
    shape = prior_failures(seen, due)
    ordinary, outlier = _log_chances(seen, due.clip(1e-12), shape)
    is_outlier = expit(outlier - ordinary)
    return (1 - is_outlier) * (seen + shape) / (due + shape) + is_outlier * (seen + 1) / (due + 1 / OUTLIER_MULTIPLE)


def batch_levels(seen: np.ndarray, due: np.ndarray, maker: np.ndarray) -> np.ndarray:
    """Each batch's seen over due, drawn towards its manufacturer's, and that towards the fleet's."""
    level = np.full(len(seen), (seen.sum() + 1) / (due.sum() + 1))
    level *= relative_risk(np.bincount(maker, seen), np.bincount(maker, due * level))[maker]
    return level * relative_risk(seen, due * level)


def _log_chances(seen: np.ndarray, due: np.ndarray, shape: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Of being ordinary with that count, and of being an outlier with it, but for a term that they share."""

    def negative_binomial(mean: np.ndarray, size: np.ndarray | float) -> np.ndarray:
        odds = mean / (mean + size)
        return gammaln(seen + size) - gammaln(size) + size * np.log1p(-odds) + xlogy(seen, odds)

    return (
        np.log1p(-OUTLIER_SHARE) + negative_binomial(due, shape),
        np.log(OUTLIER_SHARE) + negative_binomial(due * OUTLIER_MULTIPLE, 1),
    )
