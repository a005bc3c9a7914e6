"""Learn from labelled cases: refine the starter, and train the papers' models to stand beside it."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from dga_platform.diagnosis.audit import audit_cases, summary_of
from dga_platform.diagnosis.calibration import fit_calibration
from dga_platform.diagnosis.cases import Cases, require_readable
from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.families import IS_FAULT, chosen_faults
from dga_platform.diagnosis.features import as_samples
from dga_platform.diagnosis.levels import status_by_default_limits
from dga_platform.diagnosis.papers import PAPER_MODELS, over_all_faults
from dga_platform.diagnosis.refinement import Refinement, as_targets
from dga_platform.diagnosis.scores import scores
from dga_platform.diagnosis.starter import Opinion, shipped_starter

log = logging.getLogger(__name__)

FOLDS = 5
# Of cases that pass the audit. With the labels that the gases rule out, it comes to about nine in ten.
COVERAGE = 0.945
# The cases' own weight and calibration count for half at this many distinct cases, and fully only with many more.
HALF_TRUSTED_AT = 30


def train_diagnoser(cases: pd.DataFrame, history: pd.DataFrame | None = None) -> Diagnoser | None:
    """Audit the cases and learn from those that pass; None if no case of a fault does.

    `cases` has the five `<gas>_ppm` columns and `fault`, and may have `unit_id`, `sampled_on` and `source`. `history`
    holds earlier samples of their units: `unit_id`, `day` and the gases.
    """
    require_readable(cases)
    findings = audit_cases(cases)
    for line in summary_of(cases, findings):
        log.warning(line)
    sound = cases[findings.check.isna().to_numpy()]
    return learn(Cases.from_frame(sound, history)) if (sound.fault != "N").any() else None


def learn(cases: Cases) -> Diagnoser:
    """From cases that have passed the audit, with at least one of a fault."""
    # More threads gain nothing at this size, and stall badly on a busy machine.
    with threadpool_limits(1):
        refinement, metrics = refine(cases)
        files, metrics["papers"] = ({}, {}) if cases.too_few() else _paper_models(cases)
    return Diagnoser.of(refinement, files, metrics | {"cases_with_history": cases.with_history()})


def refine(cases: Cases) -> tuple[Refinement, dict[str, Any]]:
    """The refinement, weighed and calibrated on held-out cases; and its scores on them, and the starter's."""
    faulty = cases.given != "N"

    def taught(rows: np.ndarray) -> Refinement:
        return Refinement.taught(cases.ppm[rows], cases.given[rows], cases.truth[rows] & IS_FAULT)

    starter, status = shipped_starter(), status_by_default_limits(cases.ppm)
    before, agreed = starter.opinion(as_samples(cases.ppm))
    shift = np.zeros(before.shape)
    for rows in cases.folds(FOLDS):
        if (faulty & ~rows).any():
            shift[rows] = taught(faulty & ~rows).shift(cases.ppm[rows], Opinion(before[rows], agreed[rows]))

    distinct = len(set(cases.groups[faulty]))
    trust = distinct / (distinct + HALF_TRUSTED_AT)
    best_weight = _best_weight((as_targets(cases.truth, before) - before)[faulty], shift[faulty])
    refinement = replace(taught(faulty), weight=1 - trust * (1 - best_weight))
    after = refinement.refined(before, shift)
    own = fit_calibration(after, starter.no_fault(status), cases.truth, COVERAGE)
    calibration = refinement.calibration.towards(own, trust)

    ours, starters = (scores(chosen_faults(types, status == 1), cases) for types in (after, before))
    metrics = {"cases": len(cases.ppm), "weight": refinement.weight, **ours, "starter": starters}
    return replace(refinement, calibration=calibration), metrics


def _best_weight(wanted: np.ndarray, shift: np.ndarray) -> float:
    """The share of the shift, from 0 to 1, that comes nearest to the one wanted, by least squares."""
    return float(np.clip((wanted * shift).sum() / (shift**2).sum(), 0, 1)) if shift.any() else 1.0


def _paper_models(cases: Cases) -> tuple[dict[str, bytes], dict[str, dict[str, float]]]:
    """Each model's file, and its scores on a fifth of the cases when trained on the rest."""
    files, scored, held_out = {}, {}, next(cases.folds(FOLDS))
    for name, paper in PAPER_MODELS.items():
        trial = cases.teach(paper.new(), ~held_out)
        scored[name] = scores(over_all_faults(trial, cases.inputs_for(trial)), cases, held_out)
        files[name] = cases.teach(paper.new()).to_bytes()
    return files, scored
