"""The papers' comparisons: every model with and without its parts, plain classifiers, and the standards."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.features import COLUMNS, as_frame
from dga_platform.diagnosis.members import MEMBERS, over_all_faults
from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.models.baselines import Baseline
from dga_platform.diagnosis.models.bilstm_svm import BiLstmMklSvm
from dga_platform.diagnosis.models.dbn_xgboost import AdasynDbnXgboost
from dga_platform.diagnosis.models.fuzzy_network import FuzzyRatioNetwork
from dga_platform.diagnosis.models.sequence import SoftmaxNetwork
from dga_platform.diagnosis.scores import certain, scores
from dga_platform.diagnosis.training import train_diagnoser
from dga_platform.diagnosis.verdict import diagnose
from dga_platform.errors import UserError
from dga_platform.gases import FAULTS
from dga_platform.standards.ratios import LOW_CONFIDENCE
from dga_platform.standards.verdicts import METHOD_NAMES

VERDICT, RULES, ALL_FOLDS = "Published verdict", "Rules", "folds"

MODELS: dict[str, Callable[[], FaultClassifier]] = {member.title: member.new for member in MEMBERS.values()} | {
    "DBN-XGBoost, no ADASYN": partial(AdasynDbnXgboost, adasyn=False),
    "ADASYN-XGBoost, no DBN": partial(AdasynDbnXgboost, dbn=False),
    "XGBoost": partial(AdasynDbnXgboost, adasyn=False, dbn=False),
    "Bi-LSTM SVM, RBF kernel only": partial(BiLstmMklSvm, kernels=("rbf",)),
    "Bi-LSTM, softmax": partial(SoftmaxNetwork, "bilstm"),
    "LSTM": partial(SoftmaxNetwork, "lstm"),
    "RNN": partial(SoftmaxNetwork, "rnn"),
    "CNN": partial(SoftmaxNetwork, "cnn"),
    "Fuzzy network on memberships": partial(FuzzyRatioNetwork, "memberships"),
    "Fuzzy network, no regularisation": partial(FuzzyRatioNetwork, regularise=False),
    "Three-ratio network, crisp code": partial(FuzzyRatioNetwork, "crisp"),
    "Three-ratio network, log ratios": partial(FuzzyRatioNetwork, "ratios"),
    "SVM": partial(Baseline, "svm"),
    "Random forest": partial(Baseline, "forest"),
    "BP network": partial(Baseline, "bp"),
}
WINDOWED = {"Bi-LSTM MKL-SVM on histories": BiLstmMklSvm}

# The standards that can name a single fault, and our reading of their words as one.
STANDARDS: dict[str, dict[str, str]] = {
    "duval_triangle_1": {},
    "duval_pentagon_1": {"S": "T1"},
    "iec_ratios": {"D1|D2": "D2"},
    "rogers": {
        "normal": "N",
        "partial discharge": "PD",
        "arcing": "D2",
        "low-temperature thermal": "T1",
        "thermal below 700 °C": "T2",
        "thermal above 700 °C": "T3",
    },
    "dlt_fault": {
        "overheating below 150 °C": "T1",
        "overheating at 150 to 300 °C": "T1",
        "overheating at 300 to 700 °C": "T2",
        "overheating above 700 °C": "T3",
        "partial discharge": "PD",
        "low-energy discharge": "D1",
        "low-energy discharge with overheating": "D1",
        "arc": "D2",
        "arc with overheating": "D2",
    },
}


@dataclass(frozen=True)
class Answers:
    """One method's answers on held-out cases."""

    probabilities: np.ndarray  # [cases, FAULTS]
    named: np.ndarray  # the same, but all on the fault that it named
    sets: np.ndarray | None = None  # [cases, FAULTS]


def splits_by_source(cases: Cases) -> dict[str, np.ndarray]:
    sources = cases.rows.source
    if sources.nunique() < 2:
        raise UserError("leaving a source out needs cases with at least two values in their `source` column")
    return {source: (sources == source).to_numpy() for source in sorted(sources.dropna().unique())}


def by_standards(cases: Cases) -> dict[str, Answers]:
    """Each standard behind the level gate, without which it could never say "N"."""
    said = diagnose(as_frame(cases.ppm))
    named = {RULES: said.fault} | {
        METHOD_NAMES[method]: said[method].str.removesuffix(LOW_CONFIDENCE).replace(words).mask(said.fault == "N", "N")
        for method, words in STANDARDS.items()
    }
    return {name: Answers(certain(faults), certain(faults)) for name, faults in named.items()}


def cross_validate(
    method: str, cases: Cases, splits: Sequence[np.ndarray], windows: np.ndarray | None = None
) -> Answers:
    """`splits` are the cases held out in turn. Their near-duplicates are left out of training too."""
    probabilities, named, sets = np.zeros((3, len(cases.ppm), len(FAULTS)))
    for held_out in splits:
        taught = ~np.isin(cases.groups, cases.groups[held_out])
        if method == VERDICT:
            diagnoser = train_diagnoser(cases.rows[taught])
            said = diagnose(cases.rows.loc[held_out, COLUMNS], diagnoser)
            named[held_out] = probabilities[held_out] = certain(said.fault)
            sets[held_out] = said.fault_set.str.get_dummies("|").reindex(columns=FAULTS, fill_value=0)
            if not diagnoser.withheld:  # also where the rules decided, since curves need a score for every case
                probabilities[held_out] = diagnoser.learned.probabilities(cases.ppm[held_out])
        elif len(set(cases.labels[taught])) > 1:
            inputs = windows if method in WINDOWED and windows is not None else cases.ppm
            model = (MODELS | WINDOWED)[method]().fit(inputs[taught], cases.labels[taught], cases.groups[taught])
            named[held_out] = probabilities[held_out] = over_all_faults(model, inputs[held_out])
    return Answers(probabilities, named, sets > 0 if method == VERDICT else None)


def score_table(answers: Mapping[str, Answers], cases: Cases, scored: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row for each split and method, the most accurate first, and a column for each measure."""
    rows = []
    for split, held_out in scored.items():
        for method, answer in answers.items():
            row = {"split": split, "method": method, "cases": held_out.sum(), **scores(answer.named, cases, held_out)}
            if answer.sets is not None:
                row["set_holds_truth"] = (answer.sets & cases.truth)[held_out].any(axis=1).mean()
                row["set_size"] = answer.sets[held_out].sum(axis=1).mean()
            rows.append(row)
    return pd.DataFrame(rows).sort_values(["split", "accuracy"], ascending=[True, False], ignore_index=True)
