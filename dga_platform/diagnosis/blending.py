"""How the members' probabilities are weighed, calibrated and turned into a set, from held-out predictions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dga_platform.gases import FAULTS

COVERAGE = 0.9
NO_FAULT = FAULTS.index("N")
# A change of weights must gain this many standard errors: the best of many noisy trials always looks like a gain.
CONVINCING = 2.5
_POWERS = np.geomspace(0.5, 3, 37)
_NEVER_IMPOSSIBLE = 1e-3


@dataclass(frozen=True)
class Blend:
    weights: dict[str, int]
    power: float
    threshold: float  # the least probability that enters the set
    threshold_given_fault: float

    def probabilities(self, members: Mapping[str, np.ndarray]) -> np.ndarray:
        return _sharpened(_mean(members, self.weights), self.power)


def fit_blend(held_out: Mapping[str, np.ndarray], truth: np.ndarray, weights: Mapping[str, int]) -> Blend:
    """From each member's out-of-fold [cases, FAULTS] probabilities, and the weights to start from."""
    chosen = {name: weight for name, weight in _climb(held_out, truth, dict(weights)).items() if weight}
    mean = _mean(held_out, chosen)
    power = _best_power(mean, truth)
    calibrated, faulty = _sharpened(mean, power), ~truth[:, NO_FAULT]
    return Blend(
        chosen, power, set_threshold(calibrated, truth), set_threshold(given_fault(calibrated[faulty]), truth[faulty])
    )


def given_fault(probabilities: np.ndarray) -> np.ndarray:
    """The probabilities once it is known that there is a fault."""
    faults = probabilities * (np.arange(len(FAULTS)) != NO_FAULT)
    return faults / faults.sum(axis=1, keepdims=True)


def set_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Conformal prediction: the probability that the truth reaches in COVERAGE of new cases."""
    of_truth = np.sort((probabilities * truth).max(axis=1))
    misses = int(round((len(truth) + 1) * (1 - COVERAGE), 9))
    return float(of_truth[misses - 1]) if misses else 0.0


def _climb(held_out: Mapping[str, np.ndarray], truth: np.ndarray, weights: dict[str, int]) -> dict[str, int]:
    """Move one weight by one at a time, for as long as the calibrated Brier score convincingly improves."""

    def losses(trial: Mapping[str, int]) -> np.ndarray:
        mean = _mean(held_out, trial)
        calibrated = _sharpened(mean, _best_power(mean, truth))
        return (1 - (calibrated * truth).sum(axis=1)) ** 2 + ((calibrated * ~truth) ** 2).sum(axis=1)

    for _ in range(20):
        trials = [weights | {name: weights[name] + step} for name in weights for step in (1, -1)]
        trials = [trial for trial in trials if min(trial.values()) >= 0 and any(trial.values())]
        gains = losses(weights) - np.array([losses(trial) for trial in trials])
        convincing = gains.mean(axis=1) > CONVINCING * gains.std(axis=1) / np.sqrt(len(truth)) + 1e-4
        if not convincing.any():
            break
        weights = trials[np.where(convincing, gains.mean(axis=1), -np.inf).argmax()]
    return weights


def _mean(members: Mapping[str, np.ndarray], weights: Mapping[str, int]) -> np.ndarray:
    return np.average([members[name] for name in weights], axis=0, weights=list(weights.values()))


def _best_power(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Temperature scaling, by likelihood."""
    return float(max(_POWERS, key=lambda power: np.log((_sharpened(probabilities, power) * truth).sum(axis=1)).sum()))


def _sharpened(probabilities: np.ndarray, power: float) -> np.ndarray:
    raised = (probabilities + _NEVER_IMPOSSIBLE) ** power
    return raised / raised.sum(axis=1, keepdims=True)
