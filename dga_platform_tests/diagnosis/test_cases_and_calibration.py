import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.diagnosis.calibration import fit_calibration, set_threshold
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.families import IS_FAULT, by_family, from_families, likeliest, normalised
from dga_platform.diagnosis.scores import certain, scores
from dga_platform.diagnosis.splits import assign_folds, duplicate_groups
from dga_platform.errors import UserError
from dga_platform_tests.diagnosis.simulated import TYPICAL, samples, simulated_cases


def test_rounded_copies_copies_in_per_cent_and_one_units_cases_share_a_group():
    ppm = np.array([[100, 50, 30, 20, 0], [104, 48, 31, 20, 0], [50, 25, 15, 10, 0], [9, 9, 9, 9, 9], [1, 90, 5, 5, 5]])
    assert duplicate_groups(ppm).tolist() == [0, 0, 0, 1, 2]
    assert duplicate_groups(ppm, pd.Series([None, None, None, "A", "A"])).tolist() == [0, 0, 0, 1, 1]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1), st.integers(2, 5))
def test_no_group_is_split_between_folds(cases, folds):
    labels, groups = np.array(cases).T
    assert pd.Series(assign_folds(labels, groups, folds)).groupby(groups).nunique().max() == 1


def test_folds_share_out_each_class():
    labels = np.repeat([0, 1], [20, 5])
    assert pd.crosstab(labels, assign_folds(labels, np.arange(25), 5)).to_numpy().tolist() == [[4] * 5, [1] * 5]


def test_a_merged_class_trains_as_its_nearest_fault_and_scores_as_any():
    cases = Cases.from_frame(
        samples(TYPICAL["T1"], TYPICAL["T3"], TYPICAL["PD"]).assign(fault=["T1/T2", "T1/T2", "PD"])
    )
    assert cases.labels.tolist() == ["T1", "T2", "PD"]
    scored = scores(certain(pd.Series(["T2", "N", None])), cases)
    assert scored == pytest.approx(
        {
            "accuracy": 1 / 3,
            "family_accuracy": 1 / 3,
            "macro_f1": 1 / 3,
            "faults_called_normal": 1 / 3,
            "recall_PD": 0,
            "recall_T2": 0.5,
        }
    )


@pytest.mark.parametrize(("change", "message"), [({"fault": "hot"}, "hot"), ({"h2_ppm": np.nan}, "all five gases")])
def test_bad_cases_are_refused(change, message):
    with pytest.raises(UserError, match=message):
        Cases.from_frame(simulated_cases(1).assign(**change))


def test_copies_do_not_count_towards_enough_cases():
    assert "8 distinct" in Cases.from_frame(pd.concat([simulated_cases(1)] * 20)).too_few()
    assert "two faults" in Cases.from_frame(simulated_cases(50, ("N", "T3"), blur=0.6)).too_few()


def test_the_conformal_threshold_by_hand():
    of_truth = np.arange(1, 20)[:, None] / 20
    assert set_threshold(of_truth, np.ones((19, 1)), 0.9) == 0.1  # the second lowest of 19: two misses in 20
    assert set_threshold(of_truth[:8], np.ones((8, 1)), 0.9) == 0


def test_calibration_undoes_timid_families_and_bold_classes_and_covers_new_cases():
    random = np.random.default_rng(0)
    real = normalised(random.dirichlet([0.4] * 8, 6000) * IS_FAULT)
    truth, said = random.multinomial(1, real).astype(bool), from_families(by_family(real) ** (1 / 1.5), real**1.5)
    calibration = fit_calibration(said[:3000], np.zeros(3000), truth[:3000], 0.9)

    assert (calibration.family_power, calibration.class_power) == pytest.approx((1.5, 1 / 1.5), rel=0.12)
    assert (calibration.applied(said)[truth][3000:] >= calibration.threshold).mean() == pytest.approx(0.9, abs=0.02)
    assert (likeliest(calibration.applied(said)) == likeliest(said)).all()


def test_the_fault_named_belongs_to_the_likeliest_family():
    #                  N  PD    D1   D2    DT T1 T2 T3
    types = np.array([[0, 0.45, 0.3, 0.25, 0, 0, 0, 0]])
    assert likeliest(types).tolist() == [2]
