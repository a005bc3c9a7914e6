"""The published verdict: the fault, its family, their probabilities, the set and the evidence."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis import grounds
from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.estimate import estimate
from dga_platform.diagnosis.families import FAMILY_OF, IN_FAMILY, chosen_faults, with_no_fault
from dga_platform.diagnosis.features import as_ppm
from dga_platform.diagnosis.levels import level_findings, readable, status_by_default_limits
from dga_platform.diagnosis.papers import PAPER_MODELS
from dga_platform.diagnosis.starter import shipped_starter
from dga_platform.diagnosis.windows import history_windows
from dga_platform.gases import FAULTS
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.verdicts import method_verdicts

VERDICT_COLUMNS = ["fault", "probability", "fault_set", "family", "family_probability", "model", "evidence"]
# About 3% of public cases have a fault that their gases rule out, so no verdict is surer than this.
SUREST = 0.97
_FAULTS = np.array(FAULTS, dtype=object)


def name_faults(
    samples: pd.DataFrame, diagnoser: Diagnoser | None, detection: np.ndarray | None = None
) -> pd.DataFrame:
    """VERDICT_COLUMNS for samples that have already exceeded a limit, so that the fault is never "N".

    `detection` holds the instrument's detection limits, [7] or [rows, 7]; a laboratory's by default.
    """
    types, remarks = estimate(samples, diagnoser, detection)
    is_chosen = chosen_faults(types, is_normal=np.zeros(len(types), bool))
    return _worded(types, is_chosen, remarks, method_verdicts(samples, detection), diagnoser)


def diagnose(
    samples: pd.DataFrame,
    diagnoser: Diagnoser | None = None,
    limits: LimitSettings | None = None,
    history: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Diagnose laboratory samples, each on its own. `samples` has `<gas>_ppm` columns, NaN where not measured.

    The result, on the same index, has VERDICT_COLUMNS, the `status` of the levels by IEEE C57.104, each method's own
    verdict, and `problem` where a row is unreadable. Only the Bi-LSTM's own verdict reads a unit's earlier samples,
    from `samples` and from `history` (`unit_id`, `day` and the gases).
    """
    gases, problem = readable(samples)
    detection = limits_for(gases, limits).lab_detection
    levels, methods = level_findings(gases, limits), method_verdicts(gases, detection)
    (types, remarks), status = estimate(gases, diagnoser, detection), levels.fault_gas_status.to_numpy()
    is_normal = (status == 1) & ~np.isnan(as_ppm(gases)).any(axis=1)  # a gas not measured may be the one that is high
    is_chosen = chosen_faults(types * (status > 1)[:, None], is_normal)
    verdict = _worded(_by_levels(types, status), is_chosen, remarks, methods, diagnoser)
    verdict["evidence"] = grounds.joined(levels.words.to_numpy(), verdict.evidence.to_numpy())
    verdict.insert(VERDICT_COLUMNS.index("model"), "status", levels.status.astype("Int64").array)
    verdict.loc[problem.notna().to_numpy(), ["model", "evidence"]] = None
    methods = methods.assign(**_by_paper_models(gases, diagnoser, history))
    return pd.concat([verdict, methods], axis=1).assign(problem=problem.array)


def fault_probabilities(samples: pd.DataFrame, diagnoser: Diagnoser | None = None) -> np.ndarray:
    """[rows, FAULTS]: what `diagnose` chooses from, under the default limits."""
    return _by_levels(estimate(samples, diagnoser).types, status_by_default_limits(as_ppm(samples)))


def _by_levels(types: np.ndarray, status: np.ndarray) -> np.ndarray:
    """With no rate to go by, only its levels say how likely a lone sample is to have a fault at all."""
    return with_no_fault(types, shipped_starter().no_fault(status))


def _worded(
    probabilities: np.ndarray,
    is_chosen: np.ndarray,
    remarks: np.ndarray,
    methods: pd.DataFrame,
    diagnoser: Diagnoser | None,
) -> pd.DataFrame:
    in_family = is_chosen @ IN_FAMILY @ IN_FAMILY.T
    is_named, is_fault = is_chosen.sum(axis=1) > 0, in_family.sum(axis=1) > 0
    fault = _FAULTS[is_chosen.argmax(axis=1)]
    fault[~is_named] = None
    # With no rows to name, the cases' models need not be loaded.
    learned = diagnoser.refinement if diagnoser and is_named.any() else shipped_starter()
    in_set = is_chosen | (probabilities >= learned.calibration.threshold) & (probabilities > 0) & is_named[:, None]
    order = np.argsort(-np.where(is_chosen, np.inf, probabilities), axis=1, kind="stable")
    sets = np.where(np.take_along_axis(in_set, order, axis=1), _FAULTS[order], "")
    remarks = np.select([is_fault, is_named], [remarks, ""], "the gases measured cannot name a fault")
    columns = {
        "fault": fault,
        "probability": np.where(is_named, SUREST * (probabilities * is_chosen).sum(axis=1), np.nan).round(3),
        "fault_set": ["|".join(filter(None, row)) or None for row in sets.tolist()],
        "family": [FAMILY_OF.get(each) for each in fault],
        "family_probability": np.where(is_fault, SUREST * (probabilities * in_family).sum(axis=1), np.nan).round(3),
        "model": (diagnoser or shipped_starter()).name,
        "evidence": grounds.joined(grounds.agreement(fault, methods), remarks),
    }
    verdicts = pd.DataFrame(columns, methods.index, dtype=object)
    return verdicts.astype({"probability": float, "family_probability": float})


def _by_paper_models(
    samples: pd.DataFrame, diagnoser: Diagnoser | None, history: pd.DataFrame | None
) -> dict[str, np.ndarray]:
    ppm, answers = as_ppm(samples), {name: np.full(len(samples), None) for name in PAPER_MODELS}
    complete = ppm.sum(axis=1) > 0
    if diagnoser is None or not complete.any():
        return answers
    for name, model in diagnoser.paper_models.items():
        inputs = history_windows(samples, history) if model.takes_windows and diagnoser.reads_histories else ppm
        answers[name][complete] = model.predict(inputs[complete])
    return answers
