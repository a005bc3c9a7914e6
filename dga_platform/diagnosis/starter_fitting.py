"""Fits the starter's parameters. `tools/fit_starter.py` runs it; nothing here is needed to name a fault."""

import warnings
from dataclasses import astuple, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from dga_platform.diagnosis.bounds import allowed_faults
from dga_platform.diagnosis.calibration import Calibration, fit_calibration
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.families import NO_FAULT
from dga_platform.diagnosis.features import as_samples, mix_features
from dga_platform.diagnosis.levels import status_by_default_limits
from dga_platform.diagnosis.starter import Network, Starter, thermal_votes, triangle_logs
from dga_platform.diagnosis.votes import soft_votes
from dga_platform.gases import FAULT_GASES, FAULTS
from dga_platform.standards.duval import TRIANGLE_1_GASES

NETWORKS, HIDDEN_UNITS, PENALTY, ITERATIONS = 3, 12, 3.0, 300
FOLDS = 5
# Of its own cases that pass the audit. Other sources, and their impossible labels, bring it to about nine in ten.
COVERAGE = 0.96
DECIMALS = 5
_UNCALIBRATED = Calibration(1, 1, 0)


def fit_starter(cases: Cases) -> Starter:
    """Calibrated on each fifth of the cases in turn, by a starter that has not seen it."""
    types, no_fault = np.zeros(cases.truth.shape), np.zeros(len(cases.ppm))
    for held_out in cases.folds(FOLDS):
        starter = _fit(cases.ppm[~held_out], cases.truth[~held_out])
        types[held_out] = starter.opinion(as_samples(cases.ppm[held_out])).types
        no_fault[held_out] = starter.no_fault(status_by_default_limits(cases.ppm[held_out]))
    calibration = Calibration(*_rounded(astuple(fit_calibration(types, no_fault, cases.truth, COVERAGE))))
    return replace(_fit(cases.ppm, cases.truth), calibration=calibration)


def _fit(ppm: np.ndarray, truth: np.ndarray) -> Starter:
    status, is_normal = status_by_default_limits(ppm), truth[:, NO_FAULT]
    # Laplace's rule, so that no share is 0 or 1.
    no_fault = [(is_normal[status == each].sum() + 1) / ((status == each).sum() + 2) for each in (1, 2, 3)]
    ppm, truth = ppm[~is_normal], truth[~is_normal]
    gases = as_samples(ppm)
    # A merged class counts as the member that the ratio methods favour.
    labels = np.array(FAULTS)[(truth * (allowed_faults(gases) + thermal_votes(soft_votes(gases)) + 1)).argmax(axis=1)]
    networks = [_network(mix_features(ppm), labels, seed) for seed in range(NETWORKS)]
    unmeasured = {gas: _line(ppm, gas) for gas in FAULT_GASES if gas not in TRIANGLE_1_GASES}
    return Starter(networks, _rounded(no_fault), unmeasured, _UNCALIBRATED)


def _network(features: np.ndarray, labels: np.ndarray, seed: int) -> Network:
    centre, scale = features.mean(axis=0), features.std(axis=0)
    model = MLPClassifier(HIDDEN_UNITS, "tanh", solver="lbfgs", alpha=PENALTY, max_iter=ITERATIONS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((features - centre) / scale, labels)
    weights = model.coefs_[0] / scale[:, None]
    hidden = np.vstack([weights, model.intercepts_[0] - centre @ weights])
    output = np.vstack([model.coefs_[1], model.intercepts_[1]])
    return Network(model.classes_.tolist(), _rounded(hidden), _rounded(output))


def _line(ppm: np.ndarray, gas: str) -> dict[str, object]:
    known, logs = triangle_logs(ppm), np.log1p(ppm[:, FAULT_GASES.index(gas)])
    weights = np.linalg.lstsq(known, logs)[0]
    return {"weights": _rounded(weights), "spread": round(float(np.std(logs - known @ weights)), DECIMALS)}


def _rounded(values: np.typing.ArrayLike) -> list:
    return np.asarray(values).round(DECIMALS).tolist()
