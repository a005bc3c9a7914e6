"""The published verdict."""

import numpy as np
import pandas as pd

from dga_platform.standards.verdicts import rule_verdict


class Diagnoser:
    """What was learned from the cases known on a day."""


def name_faults(
    samples: pd.DataFrame, diagnoser: Diagnoser | None, detection: np.ndarray | None = None
) -> pd.DataFrame:
    """Name the fault of samples that are known to exceed a limit."""
    rules = rule_verdict(samples, detection)
    return rules[["fault", "fault_set"]].assign(
        probability=np.nan, model="rules (no labelled cases)", evidence=("named by " + rules.agreeing.astype("str"))
    )
