"""The standards' verdicts with soft boundaries: how often each names a fault as the gases vary within their error."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from dga_platform.diagnosis.families import normalised
from dga_platform.gases import FAULT_GASES, FAULTS
from dga_platform.standards import duval, ratios
from dga_platform.standards.samples import Samples
from dga_platform.standards.verdicts import faults_meant, rule_faults

REPEATS = 16
# A laboratory is good to about 15%, and to about 30% at twice its detection limit.
RELATIVE_ERROR, ERROR_IN_DETECTION_LIMITS = 0.15, 0.5


@dataclass(frozen=True)
class Votes:
    """Each is [rows, FAULTS]. A row sums to less than 1 where the method gives no verdict on some repeats."""

    rules: np.ndarray
    triangle: np.ndarray
    pentagon: np.ndarray
    iec: np.ndarray
    dlt: np.ndarray


def soft_votes(gases: Samples) -> Votes:
    repeats = _measured_again(gases.without_acetylene_noise())
    triangle, iec = duval.triangle_1(repeats), ratios.iec_ratios(repeats)
    pentagon = duval.zone_of(duval.pentagon_centroid(repeats), duval.PENTAGON_1_ZONES)
    verdicts = (rule_faults(repeats, triangle, iec), triangle, pentagon, iec, ratios.dlt_three_ratios(repeats)[1])
    return Votes(*map(_tally, verdicts))


@cache
def standard_errors() -> np.ndarray:
    """[REPEATS, FAULT_GASES] errors of mean 0 and deviation 1, uncorrelated. Every sample gets the same ones."""
    # NumPy promises never to change this generator's numbers.
    drawn = np.random.RandomState(0).standard_normal((REPEATS // 2, len(FAULT_GASES)))
    paired = np.vstack([drawn, -drawn])
    return np.linalg.solve(np.linalg.cholesky(paired.T @ paired / REPEATS), paired.T).T


def _measured_again(gases: Samples) -> Samples:
    """REPEATS rows for each sample. A zero stays zero, so that no acetylene is invented."""
    ppm, detection = {}, {}
    for gas, errors in zip(FAULT_GASES, standard_errors().T, strict=True):
        value = gases.ppm[gas]
        limit = np.broadcast_to(gases.detection[gas], value.shape)
        spread = np.hypot(RELATIVE_ERROR, ERROR_IN_DETECTION_LIMITS * limit / np.maximum(value, limit).clip(min=1e-9))
        ppm[gas], detection[gas] = (value[:, None] * np.exp(np.outer(spread, errors))).ravel(), limit.repeat(REPEATS)
    return Samples(ppm, detection)


def _tally(verdicts: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(verdicts)
    # Code -1, no verdict, picks the last row.
    meant = np.array([np.isin(FAULTS, faults_meant(verdict)) for verdict in (*distinct, None)], float)
    return normalised(meant)[codes.reshape(-1, REPEATS)].mean(axis=1)
