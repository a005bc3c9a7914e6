"""Makes probabilities mean what they say, and decides which faults enter the set, from held-out predictions."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from dga_platform.diagnosis.families import by_family, from_families, normalised, with_no_fault, within_family

_POWERS = np.geomspace(0.5, 2, 25)
NEVER_IMPOSSIBLE = 1e-3


@dataclass(frozen=True)
class Calibration:
    family_power: float
    class_power: float
    threshold: float  # the least probability that enters the set

    def applied(self, types: np.ndarray) -> np.ndarray:
        """Temperature scaling of the families, and of the faults within each. It changes no verdict."""
        return from_families(by_family(types) ** self.family_power, types**self.class_power)

    def towards(self, other: Self, share: float) -> Self:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return type(self)(*(ours + share * (theirs - ours) for ours, theirs in pairs))


def fit_calibration(types: np.ndarray, no_fault: np.ndarray, truth: np.ndarray, coverage: float) -> Calibration:
    """From held-out [cases, FAULTS] probabilities given a fault, those of no fault, and the right answers."""

    def log_likelihood(probabilities: np.ndarray, right: np.ndarray) -> float:
        return np.log((probabilities * right).sum(axis=1) + NEVER_IMPOSSIBLE).sum()

    # On a tie, as with no faulty case, the power nearest to 1 wins.
    powers = sorted(_POWERS.tolist(), key=lambda power: abs(np.log(power)))
    families, right_family = by_family(types), by_family(truth) > 0
    family_power = max(powers, key=lambda power: log_likelihood(normalised(families**power), right_family))
    class_power = max(powers, key=lambda power: log_likelihood(within_family(types**power), truth))
    calibrated = Calibration(family_power, class_power, 0).applied(types)
    return Calibration(family_power, class_power, set_threshold(with_no_fault(calibrated, no_fault), truth, coverage))


def set_threshold(probabilities: np.ndarray, truth: np.ndarray, coverage: float) -> float:
    """Conformal prediction: the probability that the truth reaches in that share of new cases."""
    of_truth = np.sort((probabilities * truth).max(axis=1))
    misses = int(round((len(truth) + 1) * (1 - coverage), 9))
    return float(of_truth[misses - 1]) if misses else 0.0
