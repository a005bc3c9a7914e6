"""The standards' zones as a learner: which faults were found in the cases that fell in the same zones."""

import numpy as np

from dga_platform.diagnosis.features import as_frame
from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.standards.verdicts import method_verdicts

METHODS = ("duval_triangle_1", "duval_pentagon_1", "iec_ratios")
PRIOR_CASES = 3


class ZoneFrequencies(FaultClassifier):
    """Each further method narrows the cell. A cell with few cases leans on the wider one that holds it."""

    rows_per_batch = 32_768

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        self.cells_, cell = np.unique(_cells(ppm), return_inverse=True)
        self.counts_ = np.zeros((len(self.cells_), len(self.classes_)))
        np.add.at(self.counts_, (cell, codes), 1)

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        estimate = self.counts_.sum(axis=0) / self.counts_.sum()
        for cells in _cells(ppm):
            at = np.searchsorted(self.cells_, cells).clip(max=len(self.cells_) - 1)
            counts = self.counts_[at] * (self.cells_[at] == cells)[:, None]
            estimate = (counts + PRIOR_CASES * estimate) / (counts.sum(axis=1, keepdims=True) + PRIOR_CASES)
        return estimate


def _cells(ppm: np.ndarray) -> np.ndarray:
    """[methods, rows] names, such as "T3 ", "T3 T2 " and "T3 T2 ND "."""
    zones = method_verdicts(as_frame(ppm))[list(METHODS)].fillna("").to_numpy().T
    return np.cumsum(zones + " ", axis=0).astype(str)
