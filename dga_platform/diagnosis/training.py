"""Train a diagnoser: cross-validate the members, blend them, and compare the blend with the rules."""

from typing import Any

import numpy as np
import pandas as pd

from dga_platform.diagnosis.blending import NO_FAULT, fit_blend, given_fault
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.diagnoser import Diagnoser, Learned, nearest_cases
from dga_platform.diagnosis.features import as_frame
from dga_platform.diagnosis.labels import doubtful_t3
from dga_platform.diagnosis.members import MEMBERS, over_all_faults
from dga_platform.diagnosis.scores import certain, scores
from dga_platform.diagnosis.verdict import diagnose, name_faults
from dga_platform.gases import FAULTS

FOLDS = 5
FAMILIAR_SHARE = 0.995


def train_diagnoser(cases: pd.DataFrame) -> Diagnoser:
    """Learn from the five `<gas>_ppm` columns and `fault`. Cases that share a `unit_id` stay together in splits."""
    known = Cases.from_frame(cases)
    metrics: dict[str, Any] = {"cases": len(known.ppm), "withheld": known.too_few()}
    metrics["doubtful_t3_cases"] = int(doubtful_t3(known.ppm, known.given).sum())
    if metrics["withheld"]:
        return Diagnoser(b"", metrics)

    held_out = {name: np.zeros((len(known.ppm), len(FAULTS))) for name in MEMBERS}
    distances = np.zeros(len(known.ppm))
    for rows in known.folds(FOLDS):
        distances[rows] = nearest_cases(known.ppm[~rows], known.ppm[rows])[0][:, 0]
        for name, member in MEMBERS.items():
            held_out[name][rows] = over_all_faults(known.teach(member.new(), ~rows), known.ppm[rows])
    blend = fit_blend(held_out, known.truth, {name: member.first_weight for name, member in MEMBERS.items()})
    metrics |= _against_the_rules(known, blend.probabilities(held_out))
    metrics |= {"weights": blend.weights, "members": {name: scores(each, known) for name, each in held_out.items()}}

    files = {name: known.teach(member.new()).to_bytes() for name, member in MEMBERS.items()}
    reach = float(np.quantile(distances, FAMILIAR_SHARE))
    return Diagnoser(Learned(blend, files, known.ppm, known.given, known.well_known(), reach).to_bytes(), metrics)


def _against_the_rules(cases: Cases, probabilities: np.ndarray) -> dict[str, Any]:
    """The blend must win on all the cases, and not lose on the faults alone, which is how the daily run uses it."""
    samples, faulty = as_frame(cases.ppm), ~cases.truth[:, NO_FAULT]
    ours, rules = scores(probabilities, cases), scores(certain(diagnose(samples).fault), cases)
    ours["accuracy_on_faults"] = scores(given_fault(probabilities), cases, faulty)["accuracy"]
    rules["accuracy_on_faults"] = scores(certain(name_faults(samples, None).fault), cases, faulty)["accuracy"]
    wins = ours["accuracy"] > rules["accuracy"] and ours["accuracy_on_faults"] >= rules["accuracy_on_faults"]
    return ours | {"rules": rules, "withheld": None if wins else "the learner did not beat the rules on held-out cases"}
