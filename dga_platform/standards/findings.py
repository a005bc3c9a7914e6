"""Comparisons of gases with their limits, and the evidence that a level or rate verdict publishes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from dga_platform.standards.limits import DLT_GASES, Limits
from dga_platform.standards.samples import exact


@dataclass(frozen=True)
class Comparison:
    """Arrays are [rows, gases]. A NaN value or limit is never over."""

    test: str
    value: np.ndarray
    limit: np.ndarray
    overridden: np.ndarray

    @classmethod
    def with_table(cls, test: str, value: np.ndarray, limits: Limits, table: str) -> Self:
        return cls(test, value, getattr(limits, table), limits.overridden[table])

    @property
    def over(self) -> np.ndarray:
        return exact(self.value) > self.limit

    @property
    def any_over(self) -> np.ndarray:
        return np.any(self.over, axis=1)

    @property
    def any_made(self) -> np.ndarray:
        return np.any(~np.isnan(self.value + self.limit), axis=1)


def findings(status: np.ndarray, words: np.ndarray, comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Each row's verdict, with the gas furthest over its limit in the first comparison that has one.

    Columns: status (1 to 3), verdict, test, gas, value, limit, overridden. Status is NaN where `words` is None.
    """
    rows = len(status)
    test, gas = np.full(rows, None), np.full(rows, None)
    value, limit, overridden = np.full(rows, np.nan), np.full(rows, np.nan), np.zeros(rows, bool)
    for comparison in reversed(comparisons):
        over = comparison.over
        found = np.flatnonzero(over.any(axis=1))
        excess = comparison.value[found] / np.maximum(comparison.limit[found], 1e-9)
        worst = np.where(over[found], excess, -np.inf).argmax(axis=1)
        test[found], gas[found] = comparison.test, np.array(DLT_GASES, dtype=object)[worst]
        value[found], limit[found] = comparison.value[found, worst], comparison.limit[found, worst]
        overridden[found] = comparison.overridden[found, worst]
    text = pd.DataFrame({"verdict": words, "test": test, "gas": gas}, dtype=object)
    return text.assign(status=np.where(pd.isna(words), np.nan, status), value=value, limit=limit, overridden=overridden)
