"""Labels of cases: a fault's code, or for a merged class several joined by "/"."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import as_frame
from dga_platform.gases import FAULTS
from dga_platform.standards.verdicts import rule_verdict


def known_labels(labels: pd.Series) -> pd.Series:
    code = "|".join(FAULTS)
    return labels.astype("str").str.fullmatch(f"(?:{code})(?:/(?:{code}))*")


def right_answers(labels: np.ndarray) -> np.ndarray:
    """[cases, FAULTS]: which faults each label allows."""
    return np.array([[fault in label.split("/") for fault in FAULTS] for label in labels], bool).reshape(
        -1, len(FAULTS)
    )


def single_labels(ppm: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Within a merged class, the fault nearest to the rules' in the order of FAULTS, which runs by severity."""
    by_rules = pd.Index(FAULTS).get_indexer(rule_verdict(as_frame(ppm)).fault)
    gaps = abs(np.arange(len(FAULTS)) - by_rules[:, None])
    return np.array(FAULTS)[np.where(truth, gaps, np.inf).argmin(axis=1)]
