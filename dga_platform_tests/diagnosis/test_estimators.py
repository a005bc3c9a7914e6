import numpy as np
import pytest
from dga_platform.diagnosis.members import MEMBERS
from dga_platform.diagnosis.models.forest import RatioForest
from dga_platform.diagnosis.models.kernel_ridge import RankKernelRidge
from dga_platform.diagnosis.models.zones import ZoneFrequencies
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import NotFittedError

from dga_platform.diagnosis.features import RATIOS, as_ppm
from dga_platform.gases import FAULTS
from dga_platform_tests.diagnosis.simulated import TYPICAL, simulated_cases

TAUGHT, NEW = simulated_cases(12), simulated_cases(6, seed=1)


@pytest.mark.parametrize("name", MEMBERS)
def test_every_member_learns_all_eight_classes_and_survives_storage(name):
    model = clone(MEMBERS[name].new())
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


@pytest.mark.parametrize("name", MEMBERS)
def test_every_member_copes_with_two_classes_one_of_them_a_single_case(name):
    cases = simulated_cases(8, ("T3", "PD")).iloc[:9]
    assert MEMBERS[name].new().fit(as_ppm(cases), cases.fault).predict([TYPICAL["T3"]]).tolist() == ["T3"]


@pytest.mark.parametrize("row", [[1, 2, 3, 4], [1, 2, 3, 4, np.nan], [1, 2, 3, 4, -1]])
def test_bad_gases_are_refused(row):
    with pytest.raises(ValueError, match=r"gas|column"):
        ZoneFrequencies().fit([row, row], ["T1", "T2"])


def test_rebuilt_trees_agree_with_scikit_learns_own():
    cases = simulated_cases(15, ("N", "PD", "DT"), blur=1.5)
    ours = RatioForest(trees=5).fit(as_ppm(cases), cases.fault)
    indicators = (cases.fault.to_numpy(str)[:, None] == ours.classes_).astype(float)
    theirs = ExtraTreesRegressor(5, max_features=6, random_state=0)
    theirs.fit(ours._features(as_ppm(cases)), np.hstack([indicators, indicators]))
    np.testing.assert_allclose(
        ours.predict_proba(as_ppm(NEW)), theirs.predict(ours._features(as_ppm(NEW)))[:, :3], atol=1e-6
    )


@pytest.mark.parametrize(("link", "value"), [(0, 0), (1, 10**6), (2, 999), (2, -5)])
def test_a_forest_that_points_outside_itself_is_refused(link, value):
    forest = RatioForest(trees=2).fit(as_ppm(TAUGHT), TAUGHT.fault)
    forest.links_[0, link] = value
    with pytest.raises(ValueError, match="damaged"):
        forest.predict(as_ppm(NEW))


def test_the_ratio_that_made_the_labels_contributes_most():
    ppm = np.exp(np.random.default_rng(0).normal(5, 1, (300, 5)))
    labels = np.where(ppm[:, 3] > ppm[:, 2], "T3", "T1")
    contributions = RatioForest(trees=20).fit(ppm, labels).ratio_contributions(ppm, labels)
    assert RATIOS[contributions.mean(axis=0).argmax()] == (2, 3)


def test_kernel_ridge_without_a_penalty_reproduces_even_random_labels():
    labels = np.random.default_rng(0).choice(["T1", "T2", "T3"], len(TAUGHT))
    assert (
        RankKernelRidge(penalty=1e-9).fit(as_ppm(TAUGHT), labels).predict_proba(as_ppm(TAUGHT)).max(axis=1).min() > 0.99
    )


def test_zone_frequencies_by_hand():
    # Three T3 cases share every zone, so the estimate moves halfway from 3/4 towards 1 for each of three methods.
    model = ZoneFrequencies().fit([TYPICAL["T3"]] * 3 + [TYPICAL["D1"]], ["T3"] * 3 + ["D1"])
    np.testing.assert_allclose(model.predict_proba([TYPICAL["T3"]]), [[1 / 32, 31 / 32]])


def test_a_refitted_forest_forgets_its_earlier_trees():
    forest = RatioForest(trees=3)
    for labels in (["T1", "T2"], ["T2", "T1"]):
        rows = [TYPICAL["T1"], TYPICAL["T2"]]
        assert forest.fit(rows, labels).predict(rows).tolist() == labels
