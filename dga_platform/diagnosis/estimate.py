"""The probability of each fault type, given that there is a fault. Every verdict of the platform comes from here."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.diagnosis import grounds
from dga_platform.diagnosis.bounds import allowed_faults
from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.families import likeliest, normalised
from dga_platform.diagnosis.features import as_samples, ppm_of
from dga_platform.diagnosis.starter import shipped_starter
from dga_platform.gases import FAULT_GASES, FAULTS, GASES
from dga_platform.standards.samples import Samples
from dga_platform.standards.verdicts import RELIABLE_IN_DETECTION_LIMITS, rule_verdict

ROWS_PER_BATCH = 4096


class Estimate(NamedTuple):
    types: np.ndarray  # [rows, FAULTS]; zero throughout where the gases name no fault
    remarks: np.ndarray


def estimate(samples: pd.DataFrame, diagnoser: Diagnoser | None, detection: np.ndarray | None = None) -> Estimate:
    gases = Samples.from_frame(samples, detection)
    ppm = ppm_of(gases)
    limits = np.column_stack([np.broadcast_to(gases.detection[gas], len(ppm)) for gas in GASES])
    types, from_cases = np.zeros((len(ppm), len(FAULTS))), np.full(len(ppm), "", object)

    can_name = allowed_faults(gases).any(axis=1) & rule_verdict(samples, detection).fault.notna().to_numpy()
    rows = np.flatnonzero(can_name)
    # A laboratory sample stands for months of days, and is worked out once.
    inputs = np.nan_to_num(np.hstack([ppm, limits])[rows], nan=-1)
    _, firsts, repeat_of = np.unique(inputs, axis=0, return_index=True, return_inverse=True)
    distinct = rows[firsts]
    for batch in (distinct[at : at + ROWS_PER_BATCH] for at in range(0, len(distinct), ROWS_PER_BATCH)):
        types[batch], from_cases[batch] = _of_batch(ppm[batch], limits[batch], diagnoser)
    types[rows], from_cases[rows] = types[distinct][repeat_of], from_cases[distinct][repeat_of]

    is_trace = ~gases.detected(*FAULT_GASES, times=RELIABLE_IN_DETECTION_LIMITS)
    cautions = np.select([np.isnan(ppm).any(axis=1), is_trace], ["a gas was not measured", "only traces of gas"], "")
    return Estimate(types, grounds.joined(cautions, from_cases))


def _of_batch(ppm: np.ndarray, detection: np.ndarray, diagnoser: Diagnoser | None) -> Estimate:
    versions, row_of = shipped_starter().completed(ppm, detection)
    opinion = shipped_starter().opinion(versions)
    by_version = opinion.types
    if diagnoser:
        by_version = diagnoser.refinement.refined(opinion.types, diagnoser.refinement.shift(ppm_of(versions), opinion))
    types, remarks = np.zeros((len(ppm), len(FAULTS))), np.full(len(ppm), "", object)
    np.add.at(types, row_of, by_version)
    types *= allowed_faults(as_samples(ppm, detection))  # a guess at a missing gas lifts no bound
    # Rounded, so that the last bits, which differ with the size of the batch, decide nothing.
    types = normalised(types).round(6)
    if diagnoser and (complete := ~np.isnan(ppm).any(axis=1)).any():
        starters_types, named = opinion.types[complete[row_of]], likeliest(types[complete])
        remarks[complete] = grounds.from_cases(diagnoser.refinement, ppm[complete], starters_types, named)
    return Estimate(types, remarks)
