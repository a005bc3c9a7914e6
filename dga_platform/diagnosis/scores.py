"""Scores of [cases, FAULTS] probabilities. Any fault of a merged class counts as right."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.families import FAMILY_OF, NO_FAULT
from dga_platform.gases import FAULTS

NO_ANSWER = "none"


def certain(faults: pd.Series) -> np.ndarray:
    """Verdicts as probabilities: all on the fault named, and none anywhere if it is not one of FAULTS."""
    return np.column_stack([faults.isin([fault]) for fault in FAULTS]).astype(float)


def confusion(probabilities: np.ndarray, cases: Cases, rows: np.ndarray | slice = slice(None)) -> pd.DataFrame:
    """Counts, with a row for each fault found and a column for each answer."""
    best, answered = probabilities.argmax(axis=1), probabilities.any(axis=1)
    named = np.where(answered, np.array(FAULTS)[best], NO_ANSWER)
    found = np.where(answered & cases.truth[np.arange(len(best)), best], named, cases.labels)
    counts = pd.crosstab(found[rows], named[rows], rownames=["found"], colnames=["named"])
    present = [fault for fault in FAULTS if fault in counts.index]
    return counts.reindex(index=present, columns=[*FAULTS, NO_ANSWER], fill_value=0)


def scores(probabilities: np.ndarray, cases: Cases, rows: np.ndarray | slice = slice(None)) -> dict[str, float]:
    counts = confusion(probabilities, cases, rows)
    right, found = np.diag(counts[counts.index]), counts.sum(axis=1)
    faults = counts.drop(index=FAULTS[NO_FAULT], errors="ignore")
    same_family = np.equal.outer(faults.index.map(FAMILY_OF).to_numpy(), faults.columns.map(FAMILY_OF).to_numpy())
    return {
        "accuracy": float(right.sum() / found.sum()),
        "family_accuracy": float(faults.to_numpy()[same_family].sum() / max(faults.to_numpy().sum(), 1)),
        "macro_f1": float((2 * right / (found + counts[counts.index].sum())).mean()),
        "faults_called_normal": float(faults[FAULTS[NO_FAULT]].sum() / max(faults.to_numpy().sum(), 1)),
    } | {f"recall_{fault}": float(recall) for fault, recall in (right / found).items()}
