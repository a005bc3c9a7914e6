"""Simulated faults, to add to any series of readings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from dga_platform.gases import FAULT_GASES, is_gas
from dga_platform.series.history import Panel
from dga_platform.series.onset import FAULT_MIXES, SIZE_PPM

FASTEST_DAYS, SLOWEST_DAYS = 6, 100
MIX_SCATTER, MEASUREMENT_ERROR = 0.5, 0.02


def _quickening(e_folds: float, until: float) -> Callable[[np.ndarray], np.ndarray]:
    def size(x: np.ndarray) -> np.ndarray:
        at_the_end = e_folds * np.exp(e_folds * until) * (x - until).clip(min=0)
        return (np.expm1(e_folds * np.minimum(x, until)) + at_the_end) / np.expm1(e_folds)

    return size


def _in_bursts(x: np.ndarray, bursts: int = 4) -> np.ndarray:
    """Each burst takes the last quarter of its period."""
    return (np.floor(bursts * x) + (4 * (bursts * x % 1) - 3).clip(min=0)) / bursts


# The size at each share of the days that the fault takes to reach size 1.
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "steady": lambda x: x,
    "quadratic": lambda x: x**2,
    "quickening": _quickening(2, until=1.8),
    "runaway": _quickening(4, until=1.15),
    "slowing": lambda x: 2 * x / (1 + x),
    "stopping": lambda x: np.minimum(x, 0.7),
    "in bursts": _in_bursts,
    "sudden": lambda x: -np.expm1(-8 * x),
}


@dataclass(frozen=True)
class Fault:
    """Its size is 1 when its leading gas has grown by a serious level. Times are in days."""

    mix: np.ndarray  # of the five fault gases, in any scale
    onset: float
    days: float
    shape: str

    @classmethod
    def random(cls, rng: np.random.Generator, onset: float) -> "Fault":
        mix = FAULT_MIXES.to_numpy()[rng.integers(len(FAULT_MIXES))] * rng.lognormal(0, MIX_SCATTER, len(FAULT_GASES))
        days = float(np.exp(rng.uniform(np.log(FASTEST_DAYS), np.log(SLOWEST_DAYS))))
        return cls(mix, onset, days, str(rng.choice(list(SHAPES))))

    @property
    def leading_gas(self) -> str:
        return str((self.mix / SIZE_PPM).idxmax())

    def size(self, time: np.ndarray) -> np.ndarray:
        return SHAPES[self.shape](np.maximum(time - self.onset, 0) / self.days)

    def added_ppm(self, time: np.ndarray) -> np.ndarray:
        """[times, GASES]"""
        added = np.zeros((len(time), len(is_gas())))
        added[:, is_gas(*FAULT_GASES)] = np.outer(self.size(time), self.mix / (self.mix / SIZE_PPM).max())
        return added


def with_faults(panel: Panel, faults: Mapping[int, Fault], rng: np.random.Generator) -> Panel:
    """`faults` are by the unit's position, and timed from the start of the panel's first day."""
    ppm, latest, filled = panel.ppm.copy(), panel.latest.copy(), panel.filled.copy()
    day = np.arange(len(panel.days))
    for unit, fault in faults.items():
        counts = panel.counts[unit].clip(min=1)
        error = rng.normal(0, MEASUREMENT_ERROR, ppm[unit].shape)
        ppm[unit] += fault.added_ppm(day + 0.5) * (1 + error / np.sqrt(counts)[:, None])
        latest[unit] += fault.added_ppm(day + 1 - 0.5 / counts) * (1 + error)
        filled[unit] += fault.added_ppm(day + 0.5)
    return replace(panel, ppm=ppm, latest=latest, filled=filled)
