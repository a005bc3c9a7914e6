"""The evidence for a verdict, in plain words."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import RATIOS
from dga_platform.gases import FAULT_GASES
from dga_platform.standards.samples import UNDETERMINED
from dga_platform.standards.verdicts import METHOD_NAMES

if TYPE_CHECKING:
    from dga_platform.diagnosis.refinement import Refinement

_COMPARABLE = ["duval_triangle_1", "duval_pentagon_1", "iec_ratios"]
_FORMULAS = [gas.upper() for gas in FAULT_GASES]
_STRONGEST = 2


def joined(*parts: np.ndarray) -> np.ndarray:
    """Row by row, the parts that are not empty."""
    return np.array(["; ".join(filter(None, row)) for row in zip(*parts, strict=True)], dtype=object)


def agreement(faults: np.ndarray, methods: pd.DataFrame) -> np.ndarray:
    """Which standards name the same fault, and what the others name. They have no zone for "N"."""
    rows = list(zip(faults, *methods[_COMPARABLE].to_numpy().T, strict=True))
    words = {row: _agreement(*row) for row in set(rows)}
    return np.array([words[row] for row in rows], dtype=object)


def from_cases(refinement: "Refinement", ppm: np.ndarray, starters_types: np.ndarray, faults: np.ndarray) -> np.ndarray:
    """The ratios whose splits did most for the fault in the extra trees, and the cases most like the sample."""
    contributions = refinement.ratio_contributions(ppm, starters_types, faults)
    return joined(_driving_ratios(contributions, ppm), _similar_cases(refinement, ppm))


def _driving_ratios(contributions: np.ndarray, ppm: np.ndarray) -> np.ndarray:
    strongest = np.argsort(-contributions, axis=1, kind="stable")[:, :_STRONGEST]
    helped = np.take_along_axis(contributions, strongest, axis=1) > 0
    words = []
    for gases, ratios, counts in zip(ppm.tolist(), strongest.tolist(), helped.tolist(), strict=True):
        named = [_ratio(gases, *RATIOS[ratio]) for ratio, counted in zip(ratios, counts, strict=True) if counted]
        words.append("driven by " + " and ".join(named) if named else "")
    return np.array(words, dtype=object)


def _similar_cases(refinement: "Refinement", ppm: np.ndarray) -> np.ndarray:
    cases = zip(refinement.case_labels, refinement.case_ppm.tolist(), strict=True)
    described = np.array(
        [f"{label} at {'/'.join(f'{gas:g}' for gas in gases)}" for label, gases in cases], dtype=object
    )
    opening = f"nearest known cases ({'/'.join(_FORMULAS)} ppm): "
    return np.array(
        [opening + ", ".join(row) for row in described[refinement.nearest_cases(ppm)].tolist()], dtype=object
    )


def _agreement(fault: str | None, *zones: str | None) -> str:
    if fault in (None, "N"):
        return ""
    named = {METHOD_NAMES[m]: z.split("|") for m, z in zip(_COMPARABLE, zones, strict=True) if z and z != UNDETERMINED}
    agreeing = [method for method, faults in named.items() if fault in faults]
    others = [f"{' or '.join(faults)} by {method}" for method, faults in named.items() if fault not in faults]
    opening = f"{fault} by {' and '.join(agreeing)}" if agreeing else f"no standard names {fault}"
    return ", ".join([opening, *others])


def _ratio(ppm: list[float], first: int, second: int) -> str:
    """The later gas on top, as the standards have it, unless that divides by zero."""
    top, bottom = (second, first) if ppm[first] else (first, second)
    if not ppm[bottom]:
        return f"no {_FORMULAS[first]} or {_FORMULAS[second]}"
    return f"{_FORMULAS[top]}/{_FORMULAS[bottom]} = {float(f'{ppm[top] / ppm[bottom]:.2g}'):g}"
