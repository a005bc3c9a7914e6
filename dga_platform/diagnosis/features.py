"""What the learners see of the five gases."""

from itertools import combinations

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, ppm_columns

COLUMNS = ppm_columns(FAULT_GASES)
RATIOS = list(combinations(range(len(FAULT_GASES)), 2))
# All five gases, the hydrocarbons, and Duval's triangles 1, 4 and 5.
_MIXES = ([0, 1, 2, 3, 4], [1, 2, 3, 4], [1, 3, 4], [0, 1, 2], [1, 2, 3])


def as_frame(ppm: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(ppm, columns=COLUMNS)


def as_ppm(samples: pd.DataFrame) -> np.ndarray:
    return samples.reindex(columns=COLUMNS).to_numpy(float, na_value=np.nan)


def shares(ppm: np.ndarray) -> np.ndarray:
    """Each gas's part of the sum over the last axis; zeros where there is no gas."""
    return ppm / np.maximum(ppm.sum(axis=-1, keepdims=True), 1e-12)


def gas_features(ppm: np.ndarray, offset_ppm: float) -> np.ndarray:
    """The log of each of RATIOS, then log levels, log totals and shares.

    `offset_ppm` is added to every gas first, so that ratios of traces, which are mostly noise, stay near 1.
    """
    raised = ppm + offset_ppm
    logs, (top, bottom) = np.log(raised), np.array(RATIOS).T
    totals = [np.log(raised[:, mix].sum(axis=1)) for mix in _MIXES[:2]]
    return np.column_stack([logs[:, top] - logs[:, bottom], logs, *totals, *(shares(raised[:, mix]) for mix in _MIXES)])
