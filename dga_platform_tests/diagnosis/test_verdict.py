import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_platform.diagnosis.features import as_frame
from dga_platform.diagnosis.training import train_diagnoser
from dga_platform.diagnosis.verdict import VERDICT_COLUMNS, diagnose, name_faults
from dga_platform.errors import UserError
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.verdicts import rule_verdict
from dga_platform_tests.diagnosis.simulated import TYPICAL, samples, simulated_cases

NAN = np.nan


def test_the_learner_overrules_the_triangle_and_shows_why(diagnoser):
    [row] = diagnose(samples(TYPICAL["T2"]), diagnoser).itertuples()
    assert (row.fault, row.duval_triangle_1, row.status, row.model) == ("T2", "T3", 3, "learned")
    assert row.probability > 0.9
    assert row.adasyn_dbn_xgboost == "T2"
    for words in ("ethane 300 ppm is above 40", "T3 by Duval triangle 1", "driven by ", "ppm): T2 at "):
        assert words in row.evidence


def test_new_cases_are_named_and_the_set_leads_with_the_fault(diagnoser):
    cases = simulated_cases(10, seed=5)
    said = diagnose(cases, diagnoser)
    assert (said.fault == cases.fault).mean() > 0.9
    assert said.fault_set.str.split("|").str[0].equals(said.fault)


def test_with_no_diagnoser_the_rules_decide_behind_the_level_gate():
    said = diagnose(samples((3, 5, 1, 2, 0.5), TYPICAL["T3"], (0, 0, 0, 0, 0), (10, 5, 5, 5, NAN)))
    assert said.fault.tolist() == ["N", "T3", None, None]
    assert said.status.tolist() == [1, 3, pd.NA, 1]
    assert set(said.model) == {"rules (no labelled cases)"}
    assert said.probability.isna().all()


@pytest.mark.parametrize(
    ("gases", "fault", "why"),
    [
        ((90_000, 80_000, 1, 200_000, 0), "T3", "unlike any training case"),
        ((500, NAN, NAN, NAN, NAN), None, "the learner needs all five fault gases"),
        ((NAN, 400, NAN, 1200, 10), "T3", "the learner needs all five fault gases"),
        ((2, 1, 0, 1, 4), "D1", "only traces of gas"),
    ],
)
def test_what_the_learner_cannot_know_is_left_to_the_rules(diagnoser, gases, fault, why):
    [row] = name_faults(samples(gases), diagnoser).itertuples()
    assert (row.fault, row.model) == (fault, f"rules ({why})")
    assert np.isnan(row.probability)


def test_a_learner_that_never_saw_a_discharge_does_not_overrule_one():
    thermal_only = train_diagnoser(simulated_cases(25, ("T1", "T2", "T3"), blur=0.4))
    said = diagnose(samples((100, 400, 100, 1200, 900), TYPICAL["N"], TYPICAL["T2"]), thermal_only)
    assert said.fault.tolist() == ["D2", "N", "T2"]
    assert said.model[0] == "rules (too few cases of D1 or D2 or DT)"


def test_cases_that_call_arcing_normal_neither_clear_a_limit_nor_drop_the_arc_from_the_set():
    cases = simulated_cases(15, ("N", "D1", "D2", "T2", "T3"), blur=0.3).replace({"fault": {"D2": "N"}})
    [row] = diagnose(samples(TYPICAL["D2"]), train_diagnoser(cases)).itertuples()
    assert (row.model, row.status) == ("learned", 3)
    assert row.fault != "N"
    assert "D2" in row.fault_set.split("|")


def test_a_learner_that_does_not_beat_the_rules_is_withheld():
    gases = as_frame(np.exp(np.random.default_rng(0).uniform(4, 8, (80, 5))))
    withheld = train_diagnoser(gases.assign(fault=rule_verdict(gases).fault))
    assert withheld.metrics["rules"]["accuracy"] == 1
    assert set(name_faults(gases, withheld).model) == {"rules (the learner did not beat the rules on held-out cases)"}


def test_too_few_cases_are_reported():
    model = name_faults(samples(TYPICAL["T3"]), train_diagnoser(simulated_cases(2))).model[0]
    assert model == "rules (too few labelled cases: 16 distinct, 50 needed)"


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from([NAN, 0, 3, 12, 40, 150, 400, 1e6])] * 5), min_size=1, max_size=6))
def test_a_gated_row_is_never_normal_and_does_not_depend_on_the_others(diagnoser, rows):
    frame = samples(TYPICAL["N"], *rows).set_axis(["same"] * (len(rows) + 1))
    together = name_faults(frame, diagnoser)
    assert not together.fault_set.str.contains("N").any()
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


def test_the_rules_and_too_few_cases_load_no_heavy_library():
    script = """
import sys
import dga_platform.pipeline.transformers.fault_model
from dga_platform.diagnosis.training import train_diagnoser
from dga_platform.diagnosis.verdict import diagnose
from dga_platform_tests.diagnosis.simulated import simulated_cases
diagnose(simulated_cases(1), train_diagnoser(simulated_cases(1)))
print(sorted({"torch", "sklearn", "xgboost", "imblearn"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_t3_learned_from_transposed_columns_is_flagged_and_kept_out_of_the_daily_verdict():
    cases = simulated_cases(20, ("T1", "T2", "T3"), blur=0.4).rename(
        columns={"c2h4_ppm": "c2h6_ppm", "c2h6_ppm": "c2h4_ppm"}
    )
    misled, ethane = train_diagnoser(cases), samples((100, 450, 1200, 100, 5))
    assert misled.metrics["doubtful_t3_cases"] == 20
    assert "doubtful" in diagnose(ethane, misled).evidence[0]
    [daily] = name_faults(ethane, misled).itertuples()
    assert (daily.fault, daily.model) == ("T1", "rules (the cases point to T3, but there is less ethylene than ethane)")
