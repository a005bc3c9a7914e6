"""How cases of faults correct the starter: most where there are many like the sample, and not at all far from them."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from dga_platform.diagnosis.calibration import Calibration
from dga_platform.diagnosis.families import normalised
from dga_platform.diagnosis.features import RATIOS, as_samples, gas_features
from dga_platform.diagnosis.forest import Forest
from dga_platform.diagnosis.starter import Opinion, shipped_starter

# A case counts as exp(-(distance / this)²) of a similar case. The distance is in log(1 + ppm) of the five gases.
SIMILAR_WITHIN = 2.0
# What the starter's opinion is worth, in similar cases, by the number of cases. A few pass on their wrong labels
# undiluted, so it starts high.
STARTER_IN_CASES = {1: 6, 250: 1}
# Compiled tables and inspections disagree on D1 and D2. Where both of Duval's figures agree, the starter keeps this.
KEPT_OF_AGREED_DISCHARGE = 0.65
KERNEL_PENALTY = 0.05
NEAREST = 3
# Each feature's spread among any wide range of mixes and levels, so that the kernel needs no cases to be scaled.
_SPREADS = gas_features(np.exp(np.random.RandomState(0).normal(3, 2, (1000, 5)))).std(axis=0)


@dataclass(frozen=True)
class Refinement:
    """Extra trees, and kernel ridge regression on the starter's errors, with equal say."""

    case_ppm: np.ndarray
    case_labels: np.ndarray
    coefficients: np.ndarray  # [cases, FAULTS], of the kernel
    forest: Forest
    weight: float  # of the cases, from 0 to 1, by how well they foretell one another
    calibration: Calibration

    @classmethod
    def taught(cls, ppm: np.ndarray, labels: np.ndarray, truth: np.ndarray) -> Self:
        """From cases of faults; at full weight and uncalibrated."""
        starter = shipped_starter()
        before = starter.opinion(as_samples(ppm)).types
        targets = as_targets(truth, before)
        coefficients = np.linalg.solve(_kernel(ppm, ppm) + KERNEL_PENALTY * np.eye(len(ppm)), targets - before)
        forest = Forest.grown(_forest_features(ppm, before), targets)
        return cls(ppm, labels, coefficients, forest, 1.0, Calibration(1, 1, starter.calibration.threshold))

    def shift(self, ppm: np.ndarray, opinion: Opinion) -> np.ndarray:
        """[rows, FAULTS]: what the cases would add to the starter's probabilities at full weight."""
        by_kernel = normalised((opinion.types + _kernel(ppm, self.case_ppm) @ self.coefficients).clip(min=0))
        by_forest = self.forest.predict(_forest_features(ppm, opinion.types))
        similar = np.exp(-cdist(np.log1p(ppm), np.log1p(self.case_ppm), "sqeuclidean") / SIMILAR_WITHIN**2).sum(axis=1)
        worth = np.interp(len(self.case_ppm), list(STARTER_IN_CASES), list(STARTER_IN_CASES.values()))
        say = similar / (similar + worth) * (1 - KEPT_OF_AGREED_DISCHARGE * opinion.agreed_discharge)
        return say[:, None] * ((by_kernel + by_forest) / 2 - opinion.types)

    def refined(self, starters_types: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The probabilities given a fault. What the gases rule out for the starter stays ruled out."""
        return self.calibration.applied(normalised((starters_types + self.weight * shift) * (starters_types > 0)))

    def ratio_contributions(self, ppm: np.ndarray, starters_types: np.ndarray, faults: np.ndarray) -> np.ndarray:
        """[rows, RATIOS]: how much each ratio did for the fault at that position in FAULTS."""
        return self.forest.contributions(_forest_features(ppm, starters_types), faults)[:, : len(RATIOS)]

    def nearest_cases(self, ppm: np.ndarray) -> np.ndarray:
        """[rows, up to NEAREST] case numbers, nearest first."""
        ranks = list(range(1, min(NEAREST, len(self.case_ppm)) + 1))
        return np.asarray(KDTree(np.log1p(self.case_ppm)).query(np.log1p(ppm), ranks)[1])

    def to_arrays(self) -> dict[str, np.ndarray | str]:
        about = json.dumps({"weight": self.weight, "calibration": asdict(self.calibration)})
        cases = {"case_ppm": self.case_ppm, "case_labels": self.case_labels, "coefficients": self.coefficients}
        return {"about": about, **cases, **{each.name: getattr(self.forest, each.name) for each in fields(Forest)}}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        about, forest = json.loads(arrays["about"].item()), Forest(*(arrays[each.name] for each in fields(Forest)))
        cases = arrays["case_ppm"], arrays["case_labels"], arrays["coefficients"]
        return cls(*cases, forest, about["weight"], Calibration(**about["calibration"]))


def as_targets(truth: np.ndarray, starters_types: np.ndarray) -> np.ndarray:
    """Labels as probabilities. A merged class is shared among its faults as the starter would share it."""
    return normalised(truth * (starters_types + 1e-9))


def _forest_features(ppm: np.ndarray, starters_types: np.ndarray) -> np.ndarray:
    # Rounded, so that the last bits, which differ with the size of the batch, decide no split.
    return np.hstack([gas_features(ppm), starters_types.round(6)])


def _kernel(ppm: np.ndarray, case_ppm: np.ndarray) -> np.ndarray:
    """Laplace's kernel, which forgives one wild feature."""
    return np.exp(-cdist(gas_features(ppm) / _SPREADS, gas_features(case_ppm) / _SPREADS, "cityblock") / len(_SPREADS))
