"""Names the fault of each unit that passed a limit: from the new gas if the leading gas rose, else from the total."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dga_platform.diagnosis.verdict import name_faults
from dga_platform.gases import FAULT_GASES, FAULT_NAMES, GASES, ppm_columns
from dga_platform.monitoring.compartment_faults import TRACE_IN_DETECTION_LIMITS, compartment_faults
from dga_platform.monitoring.rules import ROUTINE, STRAY_GASSING, of_rule
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings

if TYPE_CHECKING:
    from dga_platform.diagnosis.diagnoser import Diagnoser

GATE = "level and rate gate"


def needs_name(diagnoses: pd.DataFrame) -> pd.Series:
    is_over = (diagnoses.status > ROUTINE) & diagnoses.is_fault_gas.eq(True)
    return is_over & (diagnoses.rule != STRAY_GASSING)


def with_faults(diagnoses: pd.DataFrame, diagnoser: "Diagnoser | None", overrides: LimitSettings) -> pd.DataFrame:
    """Completes the `diagnoses` of an assessment. The status stays as it is, whatever the diagnoser thinks."""
    diagnoses = diagnoses.reset_index(drop=True)
    gated = diagnoses[needs_name(diagnoses)]
    limits = limits_for(gated[["unit_id", "kind", "fluid"]], overrides)
    detection = np.where(
        (gated.source == "monitor").to_numpy()[:, None], limits.monitor_detection, limits.lab_detection
    )
    totals, increments = (
        gated[[f"{basis}_{gas}" for gas in FAULT_GASES]].set_axis(ppm_columns(FAULT_GASES), axis=1)
        for basis in ("total", "increment")
    )
    # A tap changer's zones are drawn for the whole mix.
    increments = increments.mask(gated.switches_in_oil.astype(bool), axis=0)
    total, increment = (name_mixes(each, gated, diagnoser, detection) for each in (totals, increments))
    leading_rose = increments.to_numpy()[np.arange(len(gated)), pd.Index(FAULT_GASES).get_indexer(gated.gas)] > 0
    by_increment = increment.index.intersection(gated.index[leading_rose]).intersection(increment.fault.dropna().index)
    # An early rise is lost in the old gas, which must not speak for it.
    by_total = total.index.difference(by_increment).difference(gated.index[of_rule(gated.rule, "compares") == "onset"])
    named = pd.concat([increment.loc[by_increment], total.loc[by_total]]).reindex(diagnoses.index)
    result = diagnoses.join(named).assign(total_fault=total.fault, increment_fault=increment.fault)
    texts = ["fault", "fault_set", "family", "model", "total_fault", "increment_fault"]
    result = result.astype(dict.fromkeys(texts, object))

    result.loc[result.status == ROUTINE, ["fault", "fault_set"]] = "N"
    result["model"] = result.model.fillna(GATE)
    subject = np.where(result.index.isin(by_increment), " The new gas points to ", " The gas mix points to ")
    endings = [
        (result.rule == STRAY_GASSING, " The mix is that of stray gassing, which oil gives off without a fault."),
        (named.fault.notna(), subject + result.fault.map(FAULT_NAMES).fillna("").astype("str") + "."),
        (needs_name(diagnoses), " These gases cannot name a fault type."),
        (result.status > ROUTINE, " Carbon oxides point to the paper; they name no fault type."),
    ]
    cases, words = zip(*endings, strict=True)
    return result.assign(reason=result.reason + np.select(cases, words, ""))


def name_mixes(
    mixes: pd.DataFrame, equipment: pd.DataFrame, diagnoser: "Diagnoser | None", detection: np.ndarray
) -> pd.DataFrame:
    """What `name_faults` gives, for the mixes that are more than traces. `detection` is [mixes, GASES].

    `equipment` has each one's EQUIPMENT_FACTS: the diagnoser speaks only for tanks of mineral oil.
    """
    ppm = mixes.reindex(columns=ppm_columns(GASES)).to_numpy(float)
    is_telling = ((ppm >= TRACE_IN_DETECTION_LIMITS * detection) & (ppm > 0)).any(axis=1)
    is_tank = equipment.is_mineral_tank.to_numpy(bool)
    tanks, others = is_telling & is_tank, is_telling & ~is_tank
    named = name_faults(mixes[tanks], diagnoser, detection[tanks])
    if not others.any():
        return named
    own = compartment_faults(mixes[others].join(equipment[["kind", "fluid"]]), detection[others])
    return pd.concat([named, own])
