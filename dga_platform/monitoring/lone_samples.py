"""Samples with no history that are not from a tank of mineral oil, judged by the same rules as a fleet's."""

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.monitoring.compartment_faults import compartment_faults
from dga_platform.monitoring.evidence import evidence_frame
from dga_platform.monitoring.gas_limits import EQUIPMENT_FACTS, level_limits, likely_limits
from dga_platform.monitoring.rules import ROUTINE, judge
from dga_platform.monitoring.tap_changers import switching_evidence
from dga_platform.monitoring.wording import finding_words
from dga_platform.standards.compartments import compartment_verdicts
from dga_platform.standards.settings import LimitSettings


def lone_verdicts(samples: pd.DataFrame, overrides: LimitSettings) -> pd.DataFrame:
    """`status`, `fault`, `fault_set`, `model`, `evidence` and each method's own verdict, on the same index.

    `samples` has the gases, the unit's registry entry and its EQUIPMENT_FACTS.
    """
    ppm, limits = samples[ppm_columns()].to_numpy(float), likely_limits(samples, overrides)
    no_history = np.full_like(ppm[:, None], np.nan)
    evidence = evidence_frame(
        samples[EQUIPMENT_FACTS].assign(source="lab", sample=samples.index),
        ppm=ppm,
        **level_limits(samples, limits),
        **switching_evidence(ppm, no_history, limits, limits.lab_detection),
    )
    leading = judge(evidence).sort_values("place", kind="stable").drop_duplicates("sample").set_index("sample")
    leading = leading.assign(evidence=list(map(finding_words, leading.itertuples()))).reindex(samples.index)
    named = compartment_faults(samples, limits.lab_detection).where((leading.status > ROUTINE) & leading.is_fault_gas)
    # A gas that was not measured may be the one that is high.
    is_normal = (leading.status == ROUTINE) & samples[ppm_columns(FAULT_GASES)].notna().all(axis=1)
    named.loc[is_normal, ["fault", "fault_set"]] = "N"
    return named.join(leading[["status", "evidence"]]).join(compartment_verdicts(samples, limits.lab_detection))
