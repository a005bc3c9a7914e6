"""Kernel ridge regression on the ranks of the gas features, with a kernel that forgives one wild feature."""

from collections.abc import Iterator

import numpy as np

from dga_platform.diagnosis.features import gas_features
from dga_platform.diagnosis.models.base import FaultClassifier, as_probabilities

RANKS = 128
OFFSET_PPM = 1.0
# Whole numbers: a sum over the features fits 16 bits, which is fast, and exact in any batch.
_ROOT_OF_GAP = np.rint(100 * np.sqrt(abs(np.subtract.outer(range(RANKS), range(RANKS))))).astype(np.uint16)
_ROWS_IN_CACHE = 64


class RankKernelRidge(FaultClassifier):
    """The kernel is exp(-sharpness * d / mean d), where d sums the square roots of the gaps in rank."""

    rows_per_batch = 32_768

    def __init__(self, sharpness: float = 3.0, penalty: float = 0.1) -> None:
        self.sharpness, self.penalty = sharpness, penalty

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        self.edges_ = np.quantile(gas_features(ppm, OFFSET_PPM), np.arange(1, RANKS) / RANKS, axis=0).T
        self.ranks_ = self._ranks(ppm)
        distances = np.vstack(list(self._distances(ppm)))
        self.decay_ = self.sharpness / max(distances.mean(), 1)
        matrix = np.exp(-self.decay_ * distances)
        matrix[np.diag_indices(len(ppm))] += self.penalty
        self.coefficients_ = np.linalg.solve(matrix, np.eye(len(self.classes_))[codes])

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.decay_ * np.arange(2**16))
        return as_probabilities(np.vstack([kernel.take(each) @ self.coefficients_ for each in self._distances(ppm)]))

    def _ranks(self, ppm: np.ndarray) -> np.ndarray:
        """[features, rows]"""
        pairs = zip(self.edges_, gas_features(ppm, OFFSET_PPM).T, strict=True)
        return np.array([np.searchsorted(edges, values) for edges, values in pairs], np.uint8)

    def _distances(self, ppm: np.ndarray) -> Iterator[np.ndarray]:
        """[rows, cases], a few rows at a time."""
        tables, ranks = [_ROOT_OF_GAP.take(known, axis=1) for known in self.ranks_], self._ranks(ppm)
        for rows in np.split(ranks, range(_ROWS_IN_CACHE, len(ppm), _ROWS_IN_CACHE), axis=1):
            total = np.zeros((rows.shape[1], self.ranks_.shape[1]), np.uint16)
            for table, rank in zip(tables, rows, strict=True):
                total += table.take(rank, axis=0)
            yield total
