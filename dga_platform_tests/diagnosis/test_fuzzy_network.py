import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.linear_model import BayesianRidge

from dga_platform.diagnosis.features import as_frame, as_ppm
from dga_platform.diagnosis.models import fuzzy_network
from dga_platform.diagnosis.models.fuzzy_ratios import crisp_code, fuzzy_code, memberships, three_ratios
from dga_platform.diagnosis.models.levenberg_marquardt import FIRST_DAMPING, minimise
from dga_platform.standards.verdicts import method_verdicts
from dga_platform_tests.diagnosis.simulated import simulated_cases


def test_memberships_by_hand():
    half_way = 20**-0.5
    expected = [[half_way, 0.5, 0], [0.5, 0, 1 - half_way], [1, 0, 0]]
    np.testing.assert_allclose(memberships(np.array([[0.1, 1, 0.9]]))[0], expected, atol=1e-12)


def test_the_fuzzy_code_moves_a_boundary_only_within_its_interval():
    ratios = np.array([[0.079, 0.84, 2.89], [0.099, 0.99, 2.99], [0.121, 1.16, 3.11]])
    assert crisp_code(ratios).tolist() == [[0, 0, 1], [0, 0, 1], [1, 2, 2]]
    assert fuzzy_code(ratios).tolist() == [[0, 0, 1], [1, 2, 2], [1, 2, 2]]


@given(st.lists(st.integers(5, 3000), min_size=5, max_size=5))
def test_the_crisp_code_is_that_of_the_standard(gases):
    ppm = np.array([gases], float)
    assert "".join(map(str, crisp_code(three_ratios(ppm))[0])) == method_verdicts(as_frame(ppm)).dlt_code[0]


def test_the_jacobian_matches_finite_differences():
    random = np.random.default_rng(0)
    inputs, weights = random.normal(size=(5, 3)), random.normal(size=4 * 2 + 3 * 4)
    numeric = approx_fprime(weights, lambda each: fuzzy_network.outputs(each, inputs, 2).ravel())
    np.testing.assert_allclose(fuzzy_network.jacobian(weights, inputs, 2).reshape(20, -1), numeric, atol=1e-6)


def test_one_step_by_hand():
    step = minimise(
        lambda w: 2 * w - 6, lambda w: np.array([[2.0]]), np.zeros(1), observations=1, regularise=False, iterations=1
    )
    assert step.weights[0] == pytest.approx(12 / (4 + FIRST_DAMPING))


def test_it_finds_the_bottom_of_rosenbrocks_valley():
    solution = minimise(
        lambda w: np.array([10 * (w[1] - w[0] ** 2), 1 - w[0]]),
        lambda w: np.array([[-20 * w[0], 10], [-1, 0]]),
        np.array([-1.2, 1]),
        observations=2,
        regularise=False,
    )
    np.testing.assert_allclose(solution.weights, 1, atol=1e-4)


def test_on_a_linear_problem_the_hyperparameters_are_those_of_bayesian_ridge():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(40, 10))
    targets = inputs @ random.normal(0, 0.5, 10) + random.normal(0, 1, 40)
    ours = minimise(lambda w: inputs @ w - targets, lambda w: inputs, np.zeros(10), observations=40)
    theirs = BayesianRidge(fit_intercept=False, tol=1e-10).fit(inputs, targets)

    np.testing.assert_allclose(ours.weights, theirs.coef_, atol=5e-3)
    assert (2 * ours.alpha, 2 * ours.beta) == pytest.approx((theirs.lambda_, theirs.alpha_), rel=0.02)
    assert ours.effective_parameters == pytest.approx(10 - theirs.lambda_ * np.trace(theirs.sigma_), rel=0.01)


def test_merging_repeated_codes_keeps_the_noise_estimate_of_the_separate_cases():
    cases = simulated_cases(30, ("T1", "T2", "T3"), blur=0.8)
    model = fuzzy_network.FuzzyRatioNetwork(hidden_units=3).fit(as_ppm(cases), cases.fault)
    outputs = fuzzy_network.outputs(model.weights_, model._encoded(as_ppm(cases)), 3)
    squared_error = ((outputs - (cases.fault.to_numpy(str)[:, None] == model.classes_)) ** 2).sum()
    assert model.beta_ == pytest.approx((270 - model.effective_parameters_) / (2 * squared_error))
