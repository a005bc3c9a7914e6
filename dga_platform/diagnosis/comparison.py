"""The papers' comparisons: every model with and without its parts, plain classifiers, and the standards."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
import pandas as pd

from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.features import as_frame
from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.diagnosis.models.baselines import Baseline
from dga_platform.diagnosis.models.bilstm_svm import BiLstmMklSvm
from dga_platform.diagnosis.models.dbn_xgboost import AdasynDbnXgboost
from dga_platform.diagnosis.models.fuzzy_network import FuzzyRatioNetwork
from dga_platform.diagnosis.models.searched import Searched
from dga_platform.diagnosis.models.sequence import SoftmaxNetwork
from dga_platform.diagnosis.papers import PAPER_MODELS, over_all_faults
from dga_platform.diagnosis.scores import certain, scores
from dga_platform.diagnosis.training import refine
from dga_platform.diagnosis.verdict import diagnose, fault_probabilities
from dga_platform.errors import UserError
from dga_platform.gases import FAULTS
from dga_platform.standards.verdicts import METHOD_NAMES, faults_meant, rule_verdict

VERDICT, STARTER, RULES, ALL_FOLDS = "Published verdict", "Starter, with no cases", "Rules", "folds"

MODELS: dict[str, Callable[[], FaultClassifier]] = {model.title: model.new for model in PAPER_MODELS.values()} | {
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
SEARCHED = {
    f"{model.title}, settings searched": lambda model=model: Searched(model.new(), model.searched)
    for model in PAPER_MODELS.values()
}
# The standards that can name a single fault.
STANDARDS = ("duval_triangle_1", "duval_pentagon_1", "iec_ratios", "rogers", "dlt_fault")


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
    """The starter, and each standard behind the level gate, without which it could never say "N"."""
    samples = as_frame(cases.ppm)
    said = diagnose(samples)
    verdicts = {RULES: rule_verdict(samples).fault} | {METHOD_NAMES[method]: said[method] for method in STANDARDS}
    answers = {STARTER: _verdicts_answers(samples, None)}
    for name, words in verdicts.items():
        graver = pd.Series([max(faults_meant(each), key=FAULTS.index, default=None) for each in words])
        named = certain(graver.mask(said.fault == "N", "N"))
        answers[name] = Answers(named, named)
    return answers


def cross_validate(method: str, cases: Cases, splits: Sequence[np.ndarray], is_sound: np.ndarray) -> Answers:
    """`splits` are the cases held out in turn. Only sound cases are learned from, and no near-duplicate of those."""
    probabilities, named, sets = np.zeros((3, len(cases.ppm), len(FAULTS)))
    for held_out in splits:
        taught = is_sound & ~np.isin(cases.groups, cases.groups[held_out])
        if method == VERDICT:
            answers = _verdicts_answers(as_frame(cases.ppm[held_out]), verdict_only(cases.rows[taught]))
            probabilities[held_out], named[held_out], sets[held_out] = astuple(answers)
        elif len(set(cases.labels[taught])) > 1:
            inputs = cases.windows if method in WINDOWED else cases.ppm
            model = (MODELS | WINDOWED | SEARCHED)[method]()
            model.fit(inputs[taught], cases.labels[taught], cases.groups[taught])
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


def verdict_only(cases: pd.DataFrame) -> Diagnoser | None:
    """A diagnoser from sound cases without the papers' models, which have no say in the verdict."""
    if (cases.fault == "N").all():
        return None
    refinement, metrics = refine(Cases.from_frame(cases))
    return Diagnoser.of(refinement, {}, metrics)


def _verdicts_answers(samples: pd.DataFrame, diagnoser: Diagnoser | None) -> Answers:
    said = diagnose(samples, diagnoser)
    sets = said.fault_set.str.get_dummies("|").reindex(columns=FAULTS, fill_value=0).to_numpy(bool)
    return Answers(fault_probabilities(samples, diagnoser), certain(said.fault), sets)
