"""What the learners see of the five gases."""

from itertools import combinations

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.standards.samples import Samples

COLUMNS = ppm_columns(FAULT_GASES)
RATIOS = list(combinations(range(len(FAULT_GASES)), 2))
# Added to every gas, so that ratios of traces, which are mostly noise, stay near 1.
OFFSET_PPM = 1.0
_ALL, _HYDROCARBONS, *_TRIANGLES = (
    [FAULT_GASES.index(gas) for gas in mix.split()]
    for mix in ("h2 ch4 c2h6 c2h4 c2h2", "ch4 c2h6 c2h4 c2h2", "ch4 c2h4 c2h2", "h2 ch4 c2h6", "ch4 c2h6 c2h4")
)


def as_frame(ppm: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(ppm, columns=COLUMNS)


def as_ppm(samples: pd.DataFrame) -> np.ndarray:
    return samples.reindex(columns=COLUMNS).to_numpy(float, na_value=np.nan)


def as_samples(ppm: np.ndarray, detection: np.ndarray | None = None) -> Samples:
    return Samples.from_frame(as_frame(ppm), detection)


def ppm_of(gases: Samples) -> np.ndarray:
    return np.column_stack([gases.ppm[gas] for gas in FAULT_GASES])


def shares(ppm: np.ndarray) -> np.ndarray:
    """Each gas's part of the sum over the last axis; zeros where there is no gas."""
    return ppm / np.maximum(ppm.sum(axis=-1, keepdims=True), 1e-12)


def mix_features(ppm: np.ndarray) -> np.ndarray:
    """The log of each of RATIOS, then shares of the five gases, the hydrocarbons, and Duval's triangles 1, 4 and 5."""
    raised = ppm + OFFSET_PPM
    top, bottom = np.array(RATIOS).T
    mixes = (shares(raised[:, mix]) for mix in (_ALL, _HYDROCARBONS, *_TRIANGLES))
    return np.column_stack([np.log(raised[:, top] / raised[:, bottom]), *mixes])


def gas_features(ppm: np.ndarray) -> np.ndarray:
    """`mix_features`, then the logs of the levels and of two totals."""
    raised = ppm + OFFSET_PPM
    totals = [raised[:, mix].sum(axis=1) for mix in (_ALL, _HYDROCARBONS)]
    return np.hstack([mix_features(ppm), np.log(np.column_stack([raised, *totals]))])
