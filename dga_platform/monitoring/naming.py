"""Names the fault of each unit that passed a limit: from the recent increment if there is one, else from the total."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dga_platform.diagnosis.verdict import name_faults
from dga_platform.gases import FAULT_GASES, FAULT_NAMES, ppm_columns
from dga_platform.monitoring.status import ROUTINE
from dga_platform.standards.limits import published_tables

if TYPE_CHECKING:
    from dga_platform.diagnosis.diagnoser import Diagnoser

GATE = "level and rate gate"
NAMED = ["fault", "probability", "fault_set", "model", "evidence"]


def needs_name(diagnoses: pd.DataFrame) -> pd.Series:
    return diagnoses.fault_gas_is_over.eq(True) & diagnoses.is_mineral.eq(True)


def with_faults(diagnoses: pd.DataFrame, diagnoser: "Diagnoser | None") -> pd.DataFrame:
    """Completes the `diagnoses` of an assessment. The status stays as it is, whatever the diagnoser thinks."""
    diagnoses = diagnoses.reset_index(drop=True)
    gated = diagnoses[needs_name(diagnoses)]
    total, increment = (_name(gated, basis, diagnoser) for basis in ("total", "increment"))
    named = pd.concat([increment.dropna(subset="fault"), total])
    named = named[~named.index.duplicated()].reindex(diagnoses.index)
    result = diagnoses.join(named).assign(total_fault=total.fault, increment_fault=increment.fault)
    result = result.astype(dict.fromkeys(["fault", "fault_set", "model", "total_fault", "increment_fault"], object))

    other_fluid = diagnoses.is_mineral.eq(False)
    result.loc[(result.status == ROUTINE) & ~other_fluid, ["fault", "fault_set"]] = "N"
    result["model"] = result.model.fillna(GATE)
    subject = np.where(result.increment_fault.notna(), " The new gas points to ", " The gas mix points to ")
    endings = [
        (other_fluid, " Mineral-oil limits and fault methods do not apply to this fluid."),
        (named.fault.notna(), subject + result.fault.map(FAULT_NAMES).fillna("").astype("str") + "."),
        (needs_name(diagnoses), " These gases cannot name a fault type."),
        (result.status > ROUTINE, " Carbon oxides point to the paper; they name no fault type."),
    ]
    cases, words = zip(*endings, strict=True)
    return result.assign(reason=result.reason + np.select(cases, words, ""))


def _name(gated: pd.DataFrame, basis: str, diagnoser: "Diagnoser | None") -> pd.DataFrame:
    samples = (
        gated[[f"{basis}_{gas}" for gas in FAULT_GASES]].set_axis(ppm_columns(FAULT_GASES), axis=1).dropna(how="all")
    )
    monitor, lab = (published_tables()[f"{source}_detection"]["all"] for source in ("monitor", "lab"))
    detection = np.where((gated.source[samples.index] == "monitor").to_numpy()[:, None], monitor, lab)
    return name_faults(samples, diagnoser, detection)[NAMED]
