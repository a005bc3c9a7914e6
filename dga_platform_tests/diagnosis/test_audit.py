from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from dga_platform.diagnosis.audit import COPY, PER_CENT, RULED_OUT, SWAPPED, UNRELIABLE, audit_cases, summary_of
from dga_platform.diagnosis.features import COLUMNS
from dga_platform.gases import FAULTS, GAS_NAMES
from dga_platform_tests.diagnosis.simulated import TYPICAL, samples, simulated_cases, swapped


def sound(each=10, seed=0):
    return simulated_cases(each, seed=seed, blur=0.15).sample(frac=1, random_state=seed, ignore_index=True)


def joined(*frames):
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("seed", range(3))
def test_sound_cases_pass_shuffled_or_sorted_by_fault(seed):
    for cases in (sound(seed=seed), sound(seed=seed).sort_values("fault")):
        assert audit_cases(cases).check.isna().all()


@pytest.mark.parametrize(("one", "other"), list(combinations(COLUMNS, 2)))
def test_any_two_swapped_columns_are_named_and_spare_the_other_source(one, other):
    # A swap that makes no label impossible cannot be told from an unusual fleet. These make every swap do so.
    telling = [samples(np.multiply((50, 500, 60, 450, 0), size)).assign(fault="T3") for size in (1, 2, 3)]
    telling += [samples(np.multiply((40, 300, 30, 10, 0), size)).assign(fault="T1") for size in (1, 2, 3)]
    bad = swapped(joined(sound(seed=1), *telling), one, other)
    cases = joined(sound().assign(source="good"), bad.assign(source="bad"))
    found = audit_cases(cases)
    assert (found.check == SWAPPED).tolist() == (cases.source == "bad").tolist()
    names = " and ".join(GAS_NAMES[gas.removesuffix("_ppm")] for gas in (one, other))
    assert found.advice.iloc[-1].startswith(f"{names} look swapped")


def test_a_swapped_stretch_is_cut_out_of_its_source():
    cases = joined(sound(), swapped(sound(5, seed=1)), sound(seed=2))
    found = audit_cases(cases)
    assert (found.check[85:115] == SWAPPED).all()
    assert found.check[:75].isna().all() and found.check[125:].isna().all()
    assert "in the rows from" in found.advice[100]


def test_swapped_rows_scattered_among_sound_ones_condemn_the_source():
    found = audit_cases(joined(sound(), swapped(sound(seed=1))).sample(frac=1, random_state=0))
    assert (found.check == SWAPPED).all()
    assert found.advice.str.startswith("ethane and ethylene look swapped in rows scattered").all()


def test_a_swapped_file_with_a_source_for_each_row_is_found():
    cases = swapped(sound()).assign(source=[f"paper {at}" for at in range(80)])
    assert (audit_cases(cases).check == SWAPPED).all()


def test_wrongly_translated_labels_condemn_the_source():
    cases = sound().replace({"fault": dict(zip(FAULTS, np.roll(FAULTS, 4), strict=True))})
    assert set(audit_cases(cases).check) <= {UNRELIABLE, SWAPPED}


@pytest.mark.parametrize("whole", [100, 1])
def test_rows_of_shares_are_found_but_one_sum_of_100_is_chance(whole):
    shares = sound(1, seed=1)
    shares[COLUMNS] = (shares[COLUMNS].div(shares[COLUMNS].sum(axis=1), axis=0) * whole).round(3)
    assert (audit_cases(joined(sound(), shares)).check == PER_CENT).tolist() == [False] * 80 + [True] * 8
    assert audit_cases(joined(sound(), samples((10, 30, 10, 50, 0)).assign(fault="T3"))).check.isna().all()


@pytest.mark.parametrize(
    ("like", "label", "advice"),
    [
        ("T1", "D2", "a discharge makes acetylene"),
        ("D2", "T1/T2", "only a discharge makes so much acetylene"),
        ("T1", "T3", "oil above 700 °C makes much ethylene"),
        ("D2", "N", "a gas is at a serious level"),
    ],
)
def test_a_label_that_the_gases_rule_out_goes_alone_with_the_reason(like, label, advice):
    found = audit_cases(joined(sound(), samples(TYPICAL[like]).assign(fault=label))).dropna()
    assert (found.index.tolist(), found.check[80]) == ([80], RULED_OUT)
    assert found.advice[80].startswith(advice)


def test_a_copy_goes_a_contradicted_case_goes_with_it_and_other_units_stay():
    gases = samples(TYPICAL["T3"], (100.4, 400, 100, 1205, 10), TYPICAL["D1"], TYPICAL["D1"], *[TYPICAL["PD"]] * 2)
    cases = gases.assign(fault=["T3", "T3", "D1", "D2", "PD", "PD"], unit_id=[None] * 4 + ["A", "B"])
    assert audit_cases(cases).check.tolist() == [None, COPY, COPY, COPY, None, None]
    assert summary_of(cases.assign(file="a.csv"), audit_cases(cases)) == [
        "3 cases of a.csv left out: copied from another case"
    ]


def test_no_later_case_changes_the_finding_on_an_earlier_one():
    early = joined(sound(1), swapped(sound(1, seed=1))[:2]).assign(sampled_on=pd.Timestamp("2020-03-31"))
    contradiction = early[early.fault == "D1"].assign(fault="D2", sampled_on=pd.NaT)
    known = joined(contradiction, early)
    later = swapped(sound(seed=2)).assign(sampled_on=pd.Timestamp("2020-04-01"))
    found = audit_cases(joined(known, later))
    pd.testing.assert_frame_equal(found[: len(known)], audit_cases(known))
    assert found.check[0] is None and COPY in set(found.check)
    assert (found.check[len(known) :] == SWAPPED).all()


def test_no_cases_give_no_findings():
    assert audit_cases(sound()[:0]).empty
