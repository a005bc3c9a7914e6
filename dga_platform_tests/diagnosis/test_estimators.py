import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import NotFittedError

from dga_platform.diagnosis.features import RATIOS, as_ppm, gas_features
from dga_platform.diagnosis.forest import Forest
from dga_platform.diagnosis.models.fuzzy_network import FuzzyRatioNetwork
from dga_platform.diagnosis.models.searched import Searched
from dga_platform.diagnosis.papers import PAPER_MODELS
from dga_platform.gases import FAULTS
from dga_platform_tests.diagnosis.simulated import TYPICAL, simulated_cases

TAUGHT, NEW = simulated_cases(12), simulated_cases(6, seed=1)


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_every_model_learns_all_eight_classes_and_survives_storage(name):
    model = clone(PAPER_MODELS[name].new())
    with pytest.raises(NotFittedError):
        model.predict(as_ppm(NEW))
    model.fit(as_ppm(TAUGHT), TAUGHT.fault)
    probabilities = model.predict_proba(as_ppm(NEW))

    assert set(model.classes_) == set(FAULTS)
    assert model.score(as_ppm(NEW), NEW.fault) > 0.65  # chance is 0.125
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(type(model).from_bytes(model.to_bytes()).predict_proba(as_ppm(NEW)), probabilities)
    np.testing.assert_allclose(model.predict_proba(as_ppm(NEW)[7:8]), probabilities[7:8], atol=1e-9)
    assert clone(model).fit(as_ppm(TAUGHT), TAUGHT.fault).to_bytes() == model.to_bytes()


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_every_model_copes_with_two_classes_one_of_them_a_single_case(name):
    cases = simulated_cases(8, ("T3", "PD")).iloc[:9]
    assert PAPER_MODELS[name].new().fit(as_ppm(cases), cases.fault).predict([TYPICAL["T3"]]).tolist() == ["T3"]


@pytest.mark.parametrize("row", [[1, 2, 3, 4], [1, 2, 3, 4, np.nan], [1, 2, 3, 4, -1]])
def test_bad_gases_are_refused(row):
    with pytest.raises(ValueError, match=r"gas|column"):
        FuzzyRatioNetwork().fit([row, row], ["T1", "T2"])


FEATURES, TARGETS = gas_features(as_ppm(TAUGHT)), np.random.default_rng(0).random((len(TAUGHT), 3))


def test_rebuilt_trees_agree_with_scikit_learns_own():
    theirs, new = ExtraTreesRegressor(20, max_features=8, random_state=0), gas_features(as_ppm(NEW))
    expected = theirs.fit(FEATURES, TARGETS).predict(new)
    np.testing.assert_allclose(Forest.grown(FEATURES, TARGETS).predict(new), expected, atol=1e-6)


@pytest.mark.parametrize(("link", "value"), [(0, 0), (1, 10**6), (2, 999), (2, -5)])
def test_a_forest_that_points_outside_itself_is_refused(link, value):
    forest = Forest.grown(FEATURES, TARGETS)
    forest.links[0, link] = value
    with pytest.raises(ValueError, match="damaged"):
        forest.predict(FEATURES)


def test_contributions_add_up_to_the_prediction_and_find_the_ratio_that_made_the_labels():
    ppm = np.exp(np.random.default_rng(0).normal(5, 1, (300, 5)))
    labels, features = (ppm[:, 3] > ppm[:, 2]).astype(int), gas_features(ppm)
    contributions = Forest.grown(features, np.eye(2)[labels]).contributions(features, labels)
    np.testing.assert_allclose(contributions.sum(axis=1), 1 - np.bincount(labels)[labels] / 300, atol=1e-5)
    assert RATIOS[contributions.mean(axis=0).argmax()] == (2, 3)


def test_a_search_finds_the_setting_that_can_learn():
    searched = Searched(FuzzyRatioNetwork(iterations=8), {"hidden_units": [1, 6]}).fit(as_ppm(TAUGHT), TAUGHT.fault)
    assert searched.settings_ == {"hidden_units": 6}
    assert searched.score(as_ppm(NEW), NEW.fault) > 0.65
