"""Names faults where the diagnoser, which has learned from tanks of mineral oil, must not."""

import numpy as np
import pandas as pd

from dga_platform.equipment import KINDS, TRIANGLE_2
from dga_platform.fluids import AS_MINERAL
from dga_platform.gases import FAULT_GASES, FAULT_NAMES, ppm_columns
from dga_platform.monitoring.naming import GATE, TRACE_IN_DETECTION_LIMITS
from dga_platform.monitoring.rules import ROUTINE, STRAY_GASSING
from dga_platform.standards import compartments, duval
from dga_platform.standards.limits import limits_for
from dga_platform.standards.samples import Samples
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.verdicts import rule_verdict

# X1 and X3 may each be heat or arcing, so they name no one fault.
FAULTS_OF_TRIANGLE_2 = {"T2": "T2", "T3": "T3", "D1": "D1"}


def compartment_faults(mixes: pd.DataFrame, detection: np.ndarray) -> pd.DataFrame:
    """`fault` and `model` for mixes with their `kind` and `fluid`; empty for mere traces."""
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
    model = pd.Series(np.select(applies, [name for _, _, name in methods], GATE), mixes.index, object)
    return pd.DataFrame({"fault": fault, "fault_set": fault, "model": model.where(fault.notna())})


def with_compartment_faults(diagnoses: pd.DataFrame, overrides: LimitSettings) -> pd.DataFrame:
    """As `naming.with_faults`: from the new gas if the leading gas rose, else from the total."""
    is_over = diagnoses.status > ROUTINE
    gated = diagnoses[is_over & diagnoses.is_fault_gas.eq(True) & (diagnoses.rule != STRAY_GASSING)]
    limits = limits_for(gated[["unit_id", "kind", "fluid"]], overrides)
    by_monitor = (gated.source == "monitor").to_numpy()[:, None]
    detection = np.where(by_monitor, limits.monitor_detection, limits.lab_detection)
    total, increment = (
        compartment_faults(gated.rename(columns={f"{basis}_{gas}": f"{gas}_ppm" for gas in FAULT_GASES}), detection)
        for basis in ("total", "increment")
    )
    leading_rose = np.array([getattr(unit, f"increment_{unit.gas}") > 0 for unit in gated.itertuples()], bool)
    # A tap changer's zones are drawn for the whole mix.
    is_new = leading_rose & increment.fault.notna() & ~gated.switches_in_oil.astype(bool)
    named = diagnoses.join(increment.where(is_new, total, axis=0)).assign(
        total_fault=total.fault, increment_fault=increment.fault
    )
    named.loc[named.status == ROUTINE, ["fault", "fault_set"]] = "N"
    subject = np.where(
        is_new.reindex(named.index, fill_value=False), " The new gas points to ", " The gas mix points to "
    )
    endings = [
        (named.rule == STRAY_GASSING, " The mix is that of stray gassing, which oil gives off without a fault."),
        (is_over & named.fault.notna(), subject + named.fault.map(FAULT_NAMES).fillna("").astype("str") + "."),
        (named.index.isin(gated.index), " These gases cannot name a fault type."),
        (is_over, " Carbon oxides point to the paper; they name no fault type."),
    ]
    cases, words = zip(*endings, strict=True)
    return named.assign(model=named.model.fillna(GATE), reason=named.reason + np.select(cases, words, ""))
