"""The published verdict: the learner's where it can be trusted, and otherwise the rules'."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis import evidence
from dga_platform.diagnosis.blending import NO_FAULT, given_fault
from dga_platform.diagnosis.diagnoser import Diagnoser, Learned, nearest_cases
from dga_platform.diagnosis.features import as_ppm
from dga_platform.diagnosis.labels import doubtful_t3
from dga_platform.diagnosis.levels import level_findings, readable
from dga_platform.diagnosis.members import PUBLISHED
from dga_platform.gases import FAULT_GASES, FAULTS
from dga_platform.standards.limits import limits_for
from dga_platform.standards.samples import Samples
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.verdicts import RELIABLE_IN_DETECTION_LIMITS, method_verdicts, rule_verdict

VERDICT_COLUMNS = ["fault", "probability", "fault_set", "model", "evidence"]
_FAULTS = np.array(FAULTS, dtype=object)
_DOUBT = "the cases point to T3, but there is less ethylene than ethane"
_DISCHARGES = ["D1", "D2"]
# For each answer of the rules, the faults of which the learner must know one before it may overrule it.
_KINDS = (["N"], ["PD"], [*_DISCHARGES, "DT"], ["T1", "T2", "T3"])


def name_faults(
    samples: pd.DataFrame, diagnoser: Diagnoser | None, detection: np.ndarray | None = None
) -> pd.DataFrame:
    """VERDICT_COLUMNS for samples that have already exceeded a limit, so that the fault is never "N".

    `detection` holds the instrument's detection limits, [7] or [rows, 7]; a laboratory's by default.
    """
    return _verdict(samples, diagnoser, method_verdicts(samples, detection), detection, status=None)


def diagnose(
    samples: pd.DataFrame, diagnoser: Diagnoser | None = None, limits: LimitSettings | None = None
) -> pd.DataFrame:
    """Diagnose laboratory samples, each on its own. `samples` has `<gas>_ppm` columns, NaN where not measured.

    The result, on the same index, has VERDICT_COLUMNS, the `status` of the levels by IEEE C57.104, each method's own
    verdict, and `problem` where a row is unreadable.
    """
    gases, problem = readable(samples)
    detection = limits_for(gases, limits).lab_detection
    levels, methods = level_findings(gases, limits), method_verdicts(gases, detection)
    verdict = _verdict(gases, diagnoser, methods, detection, levels.fault_gas_status.to_numpy())
    verdict["evidence"] = evidence.joined(levels.words.to_numpy(), verdict.evidence.to_numpy())
    verdict.insert(3, "status", levels.status.astype("Int64").array)
    verdict.loc[problem.notna().to_numpy(), ["model", "evidence"]] = None

    ppm = as_ppm(gases)
    complete = ppm.sum(axis=1) > 0
    for name in PUBLISHED:
        answers = np.full(len(ppm), None)
        if diagnoser and diagnoser.content and complete.any():
            answers[complete] = diagnoser.learned.model(name).predict(ppm[complete])
        methods[name] = answers
    return pd.concat([verdict, methods], axis=1).assign(problem=problem.array)


def _verdict(
    samples: pd.DataFrame,
    diagnoser: Diagnoser | None,
    methods: pd.DataFrame,
    detection: np.ndarray | None,
    status: np.ndarray | None,
) -> pd.DataFrame:
    """`status` is that of the five gases' levels, or None where a fault is already known to exist."""
    gases, rules = Samples.from_frame(samples, detection), rule_verdict(samples, detection)
    ppm = np.column_stack([gases.ppm[gas] for gas in FAULT_GASES])
    fault, fault_set = (rules[name].to_numpy(object, copy=True) for name in ("fault", "fault_set"))
    probability, model = np.full(len(ppm), np.nan), np.full(len(ppm), None)
    if status is not None:
        within = status == 1
        fault[within] = fault_set[within] = None  # a gas that was not measured may be the one that is high
        fault[within & (ppm.sum(axis=1) > 0)] = fault_set[within & (ppm.sum(axis=1) > 0)] = "N"
    remarks = np.where(rules.low_confidence & (fault != "N"), "low confidence", "").astype(object)
    remarks[pd.isna(fault)] = "the gases measured cannot name a fault"

    why_rules = _why_rules(diagnoser, gases, fault)
    if diagnoser and (rows := np.flatnonzero(why_rules == "")).size:
        arcing = np.where(rules.fault.isin(_DISCHARGES) & ~rules.low_confidence, fault, None)[rows]
        said = _ask(diagnoser.learned, ppm[rows], None if status is None else status[rows], arcing)
        why_rules[rows] = said.why_rules
        rows, said = rows[said.why_rules == ""], said[said.why_rules == ""]
        fault[rows], probability[rows], fault_set[rows] = said.fault, said.probability, said.fault_set
        model[rows], remarks[rows] = diagnoser.name, said.remarks
    model[why_rules != ""] = "rules (" + why_rules[why_rules != ""] + ")"
    columns = [fault, probability, fault_set, model, evidence.joined(evidence.agreement(fault, methods), remarks)]
    frame = pd.DataFrame(dict(zip(VERDICT_COLUMNS, columns, strict=True)), samples.index, dtype=object)
    return frame.astype({"probability": float})


def _why_rules(diagnoser: Diagnoser | None, gases: Samples, by_rules: np.ndarray) -> np.ndarray:
    """For each row, why the learner cannot be asked; empty where it can."""
    why = np.full(len(by_rules), diagnoser.withheld or "" if diagnoser else "no labelled cases", dtype=object)
    if diagnoser is None or diagnoser.withheld or not len(why):
        return why
    for kind in _KINDS:
        if not set(kind) & set(diagnoser.learned.well_known):
            why[np.isin(by_rules, kind)] = f"too few cases of {' or '.join(kind)}"
    why[~gases.detected(*FAULT_GASES, times=RELIABLE_IN_DETECTION_LIMITS)] = "only traces of gas"
    why[~gases.measured(*FAULT_GASES)] = "the learner needs all five fault gases"
    return why


def _ask(learned: Learned, ppm: np.ndarray, status: np.ndarray | None, arcing: np.ndarray) -> pd.DataFrame:
    """The learner's answers, and `why_rules` where one is not to be used."""
    fault, probability, fault_set = _learned_verdict(learned, ppm, status, arcing)
    distances, nearest = nearest_cases(learned.case_ppm, ppm)
    doubtful = doubtful_t3(ppm, fault)
    remarks = evidence.joined(
        np.where(doubtful, f"doubtful: {_DOUBT}", ""),
        evidence.driving_ratios(learned, ppm, fault.astype(str)),
        evidence.similar_cases(learned, nearest),
    )
    # The daily verdict is acted on without its evidence being read, so there a doubt is enough.
    refusals = [distances[:, 0] > learned.reach, doubtful & (status is None)]
    why_rules = np.select(refusals, ["unlike any training case", _DOUBT], "")
    return pd.DataFrame(
        {"fault": fault, "probability": probability, "fault_set": fault_set, "remarks": remarks, "why_rules": why_rules}
    )


def _learned_verdict(
    learned: Learned, ppm: np.ndarray, status: np.ndarray | None, arcing: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The fault, its probability and the set. A discharge that the rules are sure of always stays in the set."""
    probabilities, threshold = learned.probabilities(ppm), learned.blend.threshold
    if status is None:
        probabilities, threshold = given_fault(probabilities), learned.blend.threshold_given_fault
    # Rounded, so that the last bits, which differ with the size of the batch, decide nothing.
    probabilities = probabilities.round(6)
    ranking = probabilities * np.isin(FAULTS, learned.model("extra_trees").classes_)
    ranking[slice(None) if status is None else status == 3, NO_FAULT] = -1
    order = np.argsort(-ranking, axis=1, kind="stable")
    likely = (probabilities >= threshold) & (probabilities > 0) | (arcing[:, None] == _FAULTS)
    in_set = np.take_along_axis(likely, order, axis=1)
    in_set[:, 0] = True
    sets = ["|".join(filter(None, row)) for row in np.where(in_set, _FAULTS[order], "").tolist()]
    return _FAULTS[order[:, 0]], probabilities[np.arange(len(ppm)), order[:, 0]].round(3), sets
