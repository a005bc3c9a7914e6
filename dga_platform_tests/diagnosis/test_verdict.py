import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_platform.diagnosis.bounds import allowed_faults
from dga_platform.diagnosis.comparison import verdict_only
from dga_platform.diagnosis.families import FAMILY_OF
from dga_platform.diagnosis.features import as_frame
from dga_platform.diagnosis.training import train_diagnoser
from dga_platform.diagnosis.verdict import VERDICT_COLUMNS, diagnose, name_faults
from dga_platform.errors import UserError
from dga_platform.gases import FAULTS, by_gas
from dga_platform.standards.samples import Samples
from dga_platform.standards.settings import LimitSettings
from dga_platform_tests.diagnosis.simulated import TYPICAL, samples, simulated_cases, swapped

NAN = np.nan
BETWEEN_T2_AND_T3 = (100, 400, 150, 400, 0)
LEVELS = [NAN, 0, 1.5, 3, 12, 40, 150, 400, 1e6]


@pytest.fixture(scope="module")
def misled():
    """Taught random labels on every kind of mix, with no audit to stop them."""
    random = np.random.default_rng(0)
    gases = as_frame(np.exp(random.uniform(0, 7, (150, 5))))
    return verdict_only(pd.concat([gases, gases * 1.2]).assign(fault=np.tile(random.choice(FAULTS, 150), 2)))


def test_a_verdict_shows_why(diagnoser):
    [row] = diagnose(samples(TYPICAL["T2"]), diagnoser).itertuples()
    assert (row.fault, row.duval_triangle_1, row.status, row.model) == ("T2", "T3", 3, "learned")
    assert 0.8 < row.probability < row.family_probability < 1
    assert row.adasyn_dbn_xgboost == "T2"
    for words in ("ethane 220 ppm is above 40", "T3 by Duval triangle 1", "driven by ", "ppm): T2 at "):
        assert words in row.evidence


def test_new_cases_are_named_and_the_set_leads_with_the_fault(diagnoser):
    cases = simulated_cases(10, seed=5)
    said = diagnose(cases, diagnoser)
    assert (said.fault == cases.fault).mean() > 0.9
    assert said.fault_set.str.split("|").str[0].equals(said.fault)


def test_with_no_cases_every_verdict_has_a_probability_and_the_levels_decide_normal():
    said = diagnose(samples((3, 5, 1, 2, 0.5), TYPICAL["T3"], (0, 0, 0, 0, 0), (10, 5, 5, 5, NAN), (1, 0, 0, 0, 0)))
    assert said.fault.tolist() == ["N", "T3", None, None, "N"]
    assert said.family.tolist() == [None, "thermal", None, None, None]
    assert said.status.tolist() == [1, 3, pd.NA, 1, 1]
    assert said.model.str.startswith("starter ").all()
    assert (said.probability > 0.8).tolist() == said.fault.notna().tolist()


def test_with_no_cases_each_typical_sample_is_named():
    assert diagnose(samples(*TYPICAL.values())).fault.tolist() == list(TYPICAL)


def test_a_sample_on_a_boundary_gets_both_faults_and_a_sure_family():
    [row] = diagnose(samples((100, 400, 150, 500, 0))).itertuples()
    assert set(row.fault_set.split("|")) == {"T2", "T3"}
    assert row.probability < 0.7 and row.family_probability > 0.9


@pytest.mark.parametrize(
    ("gases", "fault", "remark"),
    [
        ((500, NAN, NAN, NAN, NAN), None, "cannot name a fault"),
        ((NAN, 400, NAN, 1200, 10), "T3", "a gas was not measured"),
        ((NAN, 50, 10, 40, 250), "D1", "a gas was not measured"),
        ((2, 1, 0, 1, 4), "D1", "only traces of gas"),
    ],
)
def test_thin_evidence_is_said(diagnoser, gases, fault, remark):
    for each in (None, diagnoser):
        [row] = name_faults(samples(gases), each).itertuples()
        assert (row.fault, np.isnan(row.probability)) == (fault, fault is None)
        assert remark in row.evidence


def test_the_instruments_detection_limit_says_whether_acetylene_is_noise():
    mix, fine = samples((8, 2, 0, 1.5, 1.8)), by_gas(1, c2h2=0.2)
    assert name_faults(mix, None, fine).family[0] == "discharge" != name_faults(mix, None).family[0]


def test_one_case_counts_near_itself_and_nowhere_else_and_more_count_more():
    asked = samples(BETWEEN_T2_AND_T3, (40, 15_000, 9_000, 18_000, 0))
    like_it = samples(*(np.multiply(BETWEEN_T2_AND_T3, np.exp(np.random.default_rng(0).normal(0, 0.1, (40, 5))))))
    before = diagnose(asked)
    one, many = (diagnose(asked, train_diagnoser(like_it[:count].assign(fault="T3"))) for count in (1, 40))
    assert (before.fault[0], one.fault[0], many.fault[0]) == ("T2", "T2", "T3")
    assert one.probability[0] < before.probability[0] - 0.05
    assert one.probability[1] == pytest.approx(before.probability[1], abs=0.01)


def test_cases_that_foretell_nothing_get_less_weight_than_the_same_number_that_do():
    cases = simulated_cases(200, ("T2",), blur=0.2)
    random_labels = cases.assign(fault=np.where(np.random.default_rng(0).random(200) < 0.15, "T1", "T2"))
    assert verdict_only(random_labels).metrics["weight"] < verdict_only(cases).metrics["weight"]


def test_cases_cannot_overrule_a_discharge_on_which_both_of_duvals_figures_agree():
    contrary = verdict_only(simulated_cases(40, ("D1",)).assign(fault="D2"))
    [row] = diagnose(samples(TYPICAL["D1"]), contrary).itertuples()
    assert (row.duval_triangle_1, row.duval_pentagon_1, row.fault_set) == ("D1", "D1", "D1|D2")


def test_even_unaudited_swapped_cases_cannot_make_ethane_rich_gas_t3():
    taught = verdict_only(swapped(simulated_cases(20, ("T3",))))
    assert diagnose(samples((100, 400, 1200, 100, 10)), taught).fault_set[0] == "T1"


def test_with_no_sound_case_of_a_fault_there_is_no_diagnoser(caplog):
    assert train_diagnoser(simulated_cases(5, ("D2",)).assign(fault="N")) is None
    assert "5 cases left out" in caplog.text


def test_whatever_was_learned_the_gases_allow_the_verdict_and_every_route_gives_it(misled):
    frame = as_frame(np.random.default_rng(0).choice(LEVELS, (3000, 5)))
    allowed = allowed_faults(Samples.from_frame(frame))
    for diagnoser in (None, misled):
        daily, lone = name_faults(frame, diagnoser), diagnose(frame, diagnoser)
        for row, possible in zip(daily.itertuples(), allowed, strict=True):
            assert set(row.fault_set.split("|") if row.fault else ()) <= set(np.array(FAULTS)[possible])
            assert row.family == FAMILY_OF.get(row.fault)
            assert row.fault is None or 0 < row.probability <= row.family_probability < 1
        is_over = lone.status.gt(1).fillna(False)
        assert lone.fault[is_over].tolist() == daily.fault[is_over].tolist()
        assert set(lone.fault[~is_over]) <= {"N", None}


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from(LEVELS)] * 5), min_size=1, max_size=6))
def test_a_row_does_not_depend_on_the_others(diagnoser, rows):
    frame = samples(TYPICAL["N"], *rows).set_axis(["same"] * (len(rows) + 1))
    together = name_faults(frame, diagnoser)
    pd.testing.assert_frame_equal(together.iloc[-1:], name_faults(frame.iloc[-1:], diagnoser), check_exact=True)


def test_no_rows_give_no_rows(diagnoser):
    assert name_faults(samples(), diagnoser).columns.tolist() == VERDICT_COLUMNS
    assert diagnose(samples(), diagnoser).empty


def test_unreadable_rows_keep_their_place_and_get_no_verdict(diagnoser):
    frame = samples(("high", 1, 1, 1, 1), TYPICAL["T3"], (-5, 1, 1, 1, 1), (NAN,) * 5, TYPICAL["T3"])
    said = diagnose(frame.assign(fluid=[None] * 4 + ["ester"]).set_axis([7, 7, 3, 1, 0]), diagnoser)
    assert said.index.tolist() == [7, 7, 3, 1, 0]
    assert said.fault.tolist() == [None, "T3", None, None, None]
    assert said.problem.str[:6].fillna("").tolist() == ["h2_ppm", "", "h2_ppm", "no gas", "the me"]
    with pytest.raises(UserError, match="h2_ppm"):
        diagnose(pd.DataFrame({"hydrogen": [1]}))


def test_the_users_limits_move_the_gate():
    said = diagnose(samples(TYPICAL["N"]), limits=LimitSettings(ieee_table_1={"ch4": 5}))
    assert (said.status[0], said.fault[0]) == (2, "T1")


def test_with_no_cases_naming_a_fault_loads_no_heavy_library():
    script = """
import sys
import dga_platform.pipeline.transformers.fault_model
from dga_platform.diagnosis.verdict import diagnose
from dga_platform_tests.diagnosis.simulated import simulated_cases
diagnose(simulated_cases(1))
print(sorted({"torch", "sklearn", "xgboost", "imblearn"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
