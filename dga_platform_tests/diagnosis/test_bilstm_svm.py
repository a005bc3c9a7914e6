import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel, sigmoid_kernel
from sklearn.svm import SVC

from dga_platform.diagnosis.features import COLUMNS
from dga_platform.diagnosis.models import multiple_kernels as mkl
from dga_platform.diagnosis.models.bilstm_svm import BiLstmMklSvm
from dga_platform.diagnosis.models.sequence import HIDDEN_UNITS, SoftmaxNetwork, build_network
from dga_platform.diagnosis.windows import history_windows

POINTS = np.random.default_rng(0).normal(size=(60, 3)) / np.sqrt(3)


def test_the_features_are_a_forward_and_a_backward_lstm_summed():
    extractor, window = build_network("bilstm", 2)[0].double(), np.random.default_rng(0).normal(size=(4, 5))
    weights = {name: value.detach().numpy() for name, value in extractor.cell.named_parameters()}

    def read(steps, layer):
        output = memory = np.zeros(HIDDEN_UNITS)
        for step in steps:
            gates = weights[f"weight_ih_{layer}"] @ step + weights[f"weight_hh_{layer}"] @ output
            admit, keep, new, show = np.split(gates + weights[f"bias_ih_{layer}"] + weights[f"bias_hh_{layer}"], 4)
            memory = expit(keep) * memory + expit(admit) * np.tanh(new)
            output = expit(show) * np.tanh(memory)
        return output

    features = extractor(torch.tensor(window[None])).detach().numpy()[0]
    np.testing.assert_allclose(features, read(window, "l0") + read(window[::-1], "l0_reverse"))


def test_the_kernels_agree_with_scikit_learns():
    expected = (
        0.1 * linear_kernel(POINTS)
        + 0.2 * rbf_kernel(POINTS, gamma=2)
        + 0.3 * polynomial_kernel(POINTS, degree=3, gamma=0.5, coef0=0.5)
        + 0.4 * sigmoid_kernel(POINTS, gamma=1, coef0=0)
    )
    np.testing.assert_allclose(mkl.combined_kernel(np.array([0.1, 0.2, 0.3, 0.4]), POINTS, POINTS), expected)


def test_importance_is_alignment_discounted_by_the_gap_in_trace():
    codes = np.array([0, 0, 1, 1])
    ideal = (codes[:, None] == codes).astype(float)
    assert mkl.importance(ideal, codes) == pytest.approx(1)
    assert mkl.importance(3 * ideal, codes) == pytest.approx(1 / 3)
    assert mkl.importance(np.eye(4), codes) == pytest.approx(1 / np.sqrt(3))
    assert mkl.kernel_weights({"linear": 1, "rbf": 3, "sigmoid": 9}, ("linear", "rbf")).tolist() == [0.25, 0.75, 0, 0]


@pytest.mark.parametrize("classes", [2, 4])
def test_stored_coefficients_give_scikit_learns_margins(classes):
    codes, matrix = np.arange(len(POINTS)) % classes, rbf_kernel(POINTS)
    coefficients, intercepts = mkl.fit_svm(matrix, codes)
    machine = SVC(kernel="precomputed", C=mkl.PENALTY, decision_function_shape="ovo").fit(matrix, codes)
    expected = machine.decision_function(matrix)
    np.testing.assert_allclose(
        matrix @ coefficients + intercepts, expected if classes > 2 else -expected[:, None], atol=1e-9
    )


def test_validation_passes_over_the_linear_kernel_on_rings():
    angle, codes = np.random.default_rng(0).uniform(0, 2 * np.pi, 80), np.arange(80) % 2
    rings = np.column_stack([np.cos(angle), np.sin(angle)]) * (0.3 + codes[:, None])
    model = BiLstmMklSvm(kernels=("linear", "rbf"))
    model.classes_ = np.array([0, 1])
    model._choose_kernels(rings, codes, np.arange(80) < 60, np.arange(80) >= 60)
    assert model.kernel_weights_[mkl.KERNELS.index("rbf")] > 0.5


@pytest.mark.parametrize("model", [BiLstmMklSvm(epochs=25), SoftmaxNetwork("rnn", 25), SoftmaxNetwork("lstm", 25)])
def test_a_window_tells_apart_histories_that_end_alike(model):
    codes = np.arange(80) % 2
    windows = 100 * np.exp(np.random.default_rng(0).normal(0, 0.1, (80, 3, 5)))
    windows[np.arange(80), codes, 4] *= 5
    assert model.fit(windows[:50], codes[:50]).score(windows[50:], codes[50:]) == 1


def test_windows_hold_only_the_units_own_earlier_complete_days():
    def frame(values, **columns):
        return pd.DataFrame(dict.fromkeys(COLUMNS, values) | columns)

    days = pd.to_datetime(
        ["2020-01-01", "2020-01-02", "2020-01-02", "2020-01-03", "2020-01-05", "2020-01-06", "2020-01-04"]
    )
    history = frame([1, 2, 4, np.nan, 50, 60, 70], unit_id=list("AAAAAAB"), day=days)
    cases = frame([9, 8, 7], unit_id=["A", None, "A"], sampled_on=pd.to_datetime(["2020-01-05", "2020-01-05", None]))
    assert history_windows(cases, history, steps=4)[:, :, 0].tolist() == [[1, 1, 3, 9], [8] * 4, [7] * 4]
