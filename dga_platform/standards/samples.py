"""Gas samples as the fault-type methods see them: not measured, below the detection limit, or measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, ppm_columns
from dga_platform.standards.limits import standard_tables

# Zeros are raised to the best a laboratory can detect. Raising them to a coarser instrument's limit would invent
# acetylene, and with it discharges.
FLOOR_PPM = dict(zip(GASES, (2, 0.1, 0.1, 0.1, 0.1, 5, 10), strict=True))
ACETYLENE_NOISE_IN_DETECTION_LIMITS = 2
UNDETERMINED = "ND"


@dataclass(frozen=True)
class Samples:
    """Per gas, a value for each row (NaN where not measured) and the detection limit."""

    ppm: dict[str, np.ndarray]
    detection: dict[str, np.ndarray]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, detection: np.ndarray | None = None) -> Self:
        """`detection` is [7] or [rows, 7], a laboratory's by default. Negative values count as zero."""
        values = np.maximum(frame.reindex(columns=list(ppm_columns(GASES))).to_numpy(float, na_value=np.nan), 0)
        values[np.isinf(values)] = np.nan
        limits = standard_tables()["lab_detection"]["all"] if detection is None else np.asarray(detection)
        return cls(dict(zip(GASES, values.T, strict=True)), dict(zip(GASES, limits.T, strict=True)))

    def measured(self, *gases: str) -> np.ndarray:
        return np.all([~np.isnan(self.ppm[gas]) for gas in gases], axis=0)

    def detected(self, *gases: str, times: float = 1) -> np.ndarray:
        """Whether any of the gases reaches `times` its detection limit."""
        return np.any([(self.ppm[gas] >= times * self.detection[gas]) & (self.ppm[gas] > 0) for gas in gases], axis=0)

    def usable(self, *gases: str) -> np.ndarray:
        return self.measured(*gases) & self.detected(*gases)

    def floored(self, gas: str) -> np.ndarray:
        return np.maximum(self.ppm[gas], FLOOR_PPM[gas])

    def ratio(self, top: str, bottom: str) -> np.ndarray:
        """NaN, which matches no rule, where neither gas was detected."""
        return np.where(self.detected(top, bottom), exact(self.floored(top) / self.floored(bottom)), np.nan)

    @property
    def acetylene_is_noise(self) -> np.ndarray:
        return ~self.detected("c2h2", times=ACETYLENE_NOISE_IN_DETECTION_LIMITS)

    def without_acetylene_noise(self) -> Self:
        acetylene = self.ppm["c2h2"]
        return replace(self, ppm=self.ppm | {"c2h2": np.where(self.acetylene_is_noise, acetylene * 0, acetylene)})


def exact(values: np.ndarray) -> np.ndarray:
    """Drops binary rounding error, so that 0.3 / 3 falls on the line at 0.1 as it does on paper."""
    return np.round(values, 9)


def first_match(rules: Sequence[tuple[str, np.ndarray]], otherwise: str | None, applies: np.ndarray) -> np.ndarray:
    """Per row, the name of the first rule that holds; None where the method does not apply."""
    names = np.array([None, *(name for name, _ in rules), otherwise], dtype=object)
    return names[np.select([~applies, *(holds for _, holds in rules)], list(range(len(rules) + 1)), len(rules) + 1)]
