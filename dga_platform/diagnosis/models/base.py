"""What every fault classifier shares: input checks, class handling, and a stored form that is plain arrays."""

import json
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dga_platform.diagnosis.storage import pack, unpack
from dga_platform.gases import FAULT_GASES


class FaultClassifier(ClassifierMixin, BaseEstimator):
    """Subclasses keep all that they learn in arrays whose names end in an underscore."""

    takes_windows = False
    rows_per_batch = 2048

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`X` is [rows, 5] ppm and `y` the labels. Rows that share a group stay together in any inner split."""
        ppm, labels = self._checked(X), np.array(np.asarray(y).tolist())
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(codes) != len(ppm) or len(self.classes_) < 2:
            raise ValueError("training needs one label for each row, and at least two classes")
        self._fit(ppm, codes, np.arange(len(ppm)) if groups is None else np.asarray(groups))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """[rows, classes], in the order of `classes_`."""
        check_is_fitted(self)
        ppm = self._checked(X)
        batches = [
            self._probabilities(ppm[at : at + self.rows_per_batch]) for at in range(0, len(ppm), self.rows_per_batch)
        ]
        return np.concatenate([np.empty((0, len(self.classes_))), *batches])

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def to_bytes(self) -> bytes:
        check_is_fitted(self)
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        return pack({"settings": json.dumps(self.get_params()), **fitted})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = unpack(content)
        model = cls(**json.loads(arrays.pop("settings").item()))
        model.__dict__.update(arrays)
        return model

    def _checked(self, X: ArrayLike) -> np.ndarray:
        ppm = np.asarray(X, dtype=float)
        if ppm.ndim not in ((2, 3) if self.takes_windows else (2,)) or ppm.shape[-1] != len(FAULT_GASES):
            raise ValueError(f"expected one column for each of {', '.join(FAULT_GASES)}, not the shape {ppm.shape}")
        if not (np.isfinite(ppm) & (ppm >= 0)).all():
            raise ValueError("every gas must be measured, and none negative")
        return ppm

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        raise NotImplementedError

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        raise NotImplementedError


def as_probabilities(scores: np.ndarray) -> np.ndarray:
    """Least-squares estimates of class indicators, which can stray below zero, as probabilities."""
    positive = np.maximum(scores, 1e-3)
    return positive / positive.sum(axis=1, keepdims=True)
