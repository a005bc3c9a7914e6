"""Names faults where the diagnoser, which has learned from tanks of mineral oil, must not."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis.families import FAMILY_OF
from dga_platform.equipment import KINDS, TRIANGLE_2
from dga_platform.fluids import AS_MINERAL
from dga_platform.gases import by_gas, ppm_columns
from dga_platform.standards import compartments, duval
from dga_platform.standards.samples import ACETYLENE_NOISE_IN_DETECTION_LIMITS, Samples
from dga_platform.standards.verdicts import rule_verdict

# A mix in which no gas reaches so many detection limits is only traces.
TRACE_IN_DETECTION_LIMITS = by_gas(10, c2h2=ACETYLENE_NOISE_IN_DETECTION_LIMITS)
# X1 and X3 may each be heat or arcing, so they name no one fault.
FAULTS_OF_TRIANGLE_2 = {"T2": "T2", "T3": "T3", "D1": "D1"}


def compartment_faults(mixes: pd.DataFrame, detection: np.ndarray) -> pd.DataFrame:
    """The fault and what named it, for mixes with their `kind` and `fluid`; empty for mere traces."""
    gases = Samples.from_frame(mixes, detection)
    ppm = mixes.reindex(columns=ppm_columns()).set_axis(list(gases.ppm), axis=1).astype(float)
    is_telling = (ppm >= TRACE_IN_DETECTION_LIMITS * detection) & (ppm > 0)
    has_triangle = is_telling[list(duval.TRIANGLE_1_GASES)].any(axis=1)
    switches = mixes.kind.map({name: kind.method == TRIANGLE_2 for name, kind in KINDS.items()}).astype(bool)
    simplified = compartments.iec_simplified(gases, compartments.discharge_ratios(mixes.kind)).set_axis(mixes.index)
    by_rules = rule_verdict(ppm.add_suffix("_ppm"), detection).fault
    by_triangle_2 = pd.Series(duval.triangle_2(gases), mixes.index).map(FAULTS_OF_TRIANGLE_2)
    by_triangle_3 = compartments.fluid_triangle(gases.without_acetylene_noise(), mixes.fluid)
    methods = [
        (switches, by_triangle_2.where(has_triangle), "Duval triangle 2"),
        (simplified.PD & ~simplified.discharge & is_telling.h2, "PD", "IEC 60599 simplified ratios"),
        (mixes.fluid.isin(AS_MINERAL) & is_telling.any(axis=1), by_rules, "rules"),
        # The triangle does not see hydrogen, which partial discharge makes in any fluid.
        ((by_rules == "PD") & is_telling.h2, "PD", "rules"),
        (has_triangle, by_triangle_3, "Duval triangle 3"),
    ]
    applies = [np.asarray(each, bool) for each, _, _ in methods]
    fault = pd.Series(
        np.select(applies, [np.asarray(each, object) for _, each, _ in methods], np.array(None)), mixes.index, object
    )
    model = pd.Series(np.select(applies, [name for _, _, name in methods], ""), mixes.index, object)
    return pd.DataFrame(
        {"fault": fault, "fault_set": fault, "family": fault.map(FAMILY_OF), "model": model.where(fault.notna())}
    )
