"""Each rule, on both sides of each of its boundaries."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dga_platform.monitoring.evidence import FACTS, FIGURES, with_comparisons
from dga_platform.monitoring.rules import ACT, GAS_RULES, UNIT_RULES, judge, unit_rule
from dga_platform.monitoring.wording import finding_words
from dga_platform_tests.running import dga

CALM = {"source": "monitor", "gas": "c2h4", "ppm": 10, "lower_ppm": 50, "upper_ppm": 100, "serious_ppm": 100}
CALM |= {"rise_ppm": 0, "rise_days": 7, "rise_limit_ppm": 20, "has_history": True}
CALM |= {"case": 0, "kind": "tank", "fluid": "mineral", "is_sealed_part": False, "switches_in_oil": False, "zone": "N"}
ACETYLENE = {"gas": "c2h2", "ppm": 0, "lower_ppm": 2, "upper_ppm": 7, "serious_ppm": 10, "rise_limit_ppm": 2}
LAB, RISING = {"source": "lab"}, {"rise_ppm": 21}
JUMP = {"jump_ppm": 7.1, "jumped_from_ppm": 0, "jump_limit_ppm": 2}
SWITCHING = {"switches_in_oil": True, "lower_ppm": np.nan, "upper_ppm": np.nan, "watch_ratio": 0.5, "act_ratio": 1}

# For each rule, a gas that just meets it, and the changes that each take it just outside, with the rule then met.
BOUNDARIES = [
    ("acetylene rising", ACETYLENE | {"ppm": 7.1, "rise_ppm": 2.1},
     [({"ppm": 7}, "acetylene appearing"), ({"rise_ppm": 2}, "acetylene high")]),
    ("acetylene rising", ACETYLENE | {"ppm": 2.1, "rise_ppm": 2.1, "is_surging": True},
     [({"ppm": 2}, "acetylene appearing")]),
    ("arc", ACETYLENE | JUMP | {"hydrogen_rose": True},
     [({"jump_ppm": 7}, "acetylene jump"), ({"hydrogen_rose": False}, "acetylene jump")]),
    ("surge", RISING | {"ppm": 51, "is_surging": True},
     [({"ppm": 50}, "rising"), ({"is_surging": False}, "rising"), ({"gas": "c2h6"}, "lesser rise")]),
    ("hot contacts", SWITCHING | {"ppm": 101, "ratio": 1.01},
     [({"ppm": 100}, "warm contacts"), ({"ratio": 1}, "warm contacts"), ({"is_accepted": True}, "warm contacts")]),
    ("hot contacts", SWITCHING | {"ppm": 101, "ratio": 3.1, "usual_ratio": 2}, [({"ratio": 3}, "warm contacts")]),
    ("warm contacts", SWITCHING | {"ratio": 0.51}, [({"ratio": 0.5}, "routine")]),
    ("warm contacts", SWITCHING | {"ratio": 0.21, "usual_ratio": 0.1}, [({"ratio": 0.2}, "routine")]),
    ("unusual switching", SWITCHING | {"zone": "X1"},
     [({"zone": "N"}, "routine"), ({"ratio_is_users": True}, "routine")]),
    ("switching not judged", SWITCHING | {"lacks_ratio": True}, [({"switches_in_oil": False}, "routine")]),
    ("arc in another fluid", ACETYLENE | {"fluid": "synthetic ester", "rise_ppm": 10},
     [({"rise_ppm": 9}, "acetylene appearing"), ({"shares_tap_changer_oil": True}, "acetylene appearing")]),
    ("sealed part gassing", LAB | RISING | {"is_sealed_part": True, "ppm": 51},
     [({"ppm": 50}, "lesser rise"), ({"rise_ppm": 20}, "raised gas"), ({"is_sealed_part": False}, "gas made")]),
    ("raised gas", {"gas": "c2h6", "ppm": 61, "usual_ppm": 60}, [({"ppm": 60}, "routine")]),
    ("high and rising", RISING | {"ppm": 101},
     [({"ppm": 100}, "rising"), ({"rise_ppm": 20}, "high gas"), (LAB, "gas made"),
      ({"gas": "co"}, "carbon oxides high")]),
    ("much gas made", LAB | {"ppm": 101, "rise_ppm": 50},
     [({"rise_ppm": 49}, "gas made"), ({"ppm": 100}, "gas made"), ({"rise_limit_ppm": 50}, "high gas")]),
    ("much gas made", LAB | {"gas": "ch4", "ppm": 101, "rise_ppm": 70}, [({"rise_ppm": 69}, "gas made")]),
    ("much gas made", LAB | {"gas": "h2", "ppm": 101, "rise_ppm": 100, "is_stray": True, "is_suspect": True},
     [({"rise_ppm": 99}, "rise in a suspect sample"), ({"gas": "c2h6"}, "rise in a suspect sample")]),
    ("acetylene high", ACETYLENE | {"ppm": 7.1},
     [({"ppm": 7}, "raised gas"), ({"is_old": True}, "old acetylene"), ({"is_accepted": True}, "accepted level")]),
    ("high with no history", {"ppm": 101, "has_history": False},
     [({"ppm": 100}, "raised gas"), ({"has_history": True}, "high gas"), ({"gas": "c2h6"}, "high gas")]),
    ("high with no history", LAB | {"ppm": 200, "has_history": False}, [({"ppm": 199}, "high gas")]),
    ("rise in a suspect sample", LAB | RISING | {"is_suspect": True},
     [({"rise_ppm": 20}, "routine"), ({"is_suspect": False}, "lesser rise")]),
    ("acetylene appearing", ACETYLENE | {"rise_ppm": 2.1},
     [({"rise_ppm": 2}, "routine"), ({"is_slow": True}, "lesser rise")]),
    ("acetylene jump", ACETYLENE | JUMP, [({"jump_ppm": np.nan}, "routine")]),
    ("rising", RISING, [({"rise_ppm": 20}, "routine"), ({"is_slow": True}, "lesser rise")]),
    ("acetylene onset", ACETYLENE | {"onset_strength": 1.01}, [({"onset_strength": 1}, "routine")]),
    ("onset", {"onset_strength": 1.01}, [({"onset_strength": 1}, "routine"), (RISING, "rising")]),
    ("ethane high and rising", RISING | {"gas": "c2h6", "ppm": 101},
     [({"ppm": 100}, "lesser rise"), ({"rise_ppm": 20}, "high gas"), (LAB, "high gas")]),
    ("jump", JUMP, [({"gas": "co"}, "routine")]),
    ("stray gassing", LAB | RISING | {"gas": "h2", "ppm": 51, "is_stray": True},
     [({"is_stray": False}, "gas made"), ({"rise_ppm": 20}, "raised gas")]),
    ("gas made", LAB | RISING | {"ppm": 51}, [({"ppm": 50}, "lesser rise"), ({"rise_ppm": 20}, "raised gas")]),
    ("accepted level", {"ppm": 101, "is_accepted": True}, [({"ppm": 100}, "raised gas")]),
    ("old acetylene", ACETYLENE | {"ppm": 7.1, "is_old": True}, [({"ppm": 7}, "raised gas")]),
    ("high gas", {"ppm": 101}, [({"ppm": 100}, "raised gas")]),
    ("lesser rise", LAB | RISING, [({"rise_ppm": 20}, "routine"), ({"gas": "co2"}, "routine")]),
    ("raised gas", {"ppm": 51}, [({"ppm": 50}, "routine")]),
    ("carbon oxides high", {"gas": "co", "ppm": 101}, [({"ppm": 100}, "carbon oxides raised")]),
    ("carbon oxides high", RISING | {"gas": "co2", "ppm": 51}, [({"rise_ppm": 20}, "carbon oxides raised")]),
    ("carbon oxides raised", {"gas": "co", "ppm": 51}, [({"ppm": 50}, "routine")]),
    ("routine", {"ppm": 50, "rise_ppm": 20}, [({"ppm": 50.1}, "raised gas")]),
]  # fmt: skip

UNIT = {"finding": "routine", "status": 1, "is_held": False, "has_monitor": False, "has_suspect_sample": False}
UNIT |= {"monitor_state": "no monitor"}
UNIT_BOUNDARIES = [
    ("not cleared", {"is_held": True, "status": 3, "finding": "surge"}, {"is_held": False}, "surge"),
    ("monitor out", {"status": np.nan, "has_monitor": True}, {"has_monitor": False}, "no recent sample"),
    ("only suspect samples", {"status": np.nan, "has_suspect_sample": True}, {"status": 1}, "suspect sample"),
    ("no recent sample", {"status": np.nan}, {"status": 1}, "routine"),
    ("monitor at fault", {"has_monitor": True, "monitor_state": "dead"}, {"monitor_state": "ok"}, "routine"),
    ("suspect sample", {"has_suspect_sample": True}, {"status": 2, "finding": "high gas"}, "high gas"),
]


def judged(*gases):
    blank = dict.fromkeys(FIGURES, np.nan) | dict.fromkeys(FACTS, False)
    return judge(with_comparisons(pd.DataFrame([blank | CALM | gas for gas in gases])))


@pytest.mark.parametrize(("name", "inside", "outside"), BOUNDARIES)
def test_a_gas_rule_holds_up_to_its_boundaries(name, inside, outside):
    found = judged(inside, *(inside | change for change, _ in outside))
    assert found.finding.tolist() == [name, *(then for _, then in outside)]
    assert not any("nan" in finding_words(gas) for gas in found.itertuples())


@pytest.mark.parametrize(("name", "inside", "change", "then"), UNIT_BOUNDARIES)
def test_a_unit_rule_holds_up_to_its_boundary(name, inside, change, then):
    assert unit_rule(pd.DataFrame([UNIT | inside, UNIT | inside | change])).tolist() == [name, then]


def test_every_rule_has_its_boundaries_tested():
    assert {each[0] for each in BOUNDARIES + UNIT_BOUNDARIES} == {rule.name for rule in GAS_RULES + UNIT_RULES}


def test_the_gravest_rules_come_first_and_each_act_opens_an_alarm():
    statuses = [rule.status for rule in GAS_RULES]
    assert statuses == sorted(statuses, reverse=True)
    assert all(rule.alarm for rule in GAS_RULES if rule.status == ACT)


def test_the_manual_shows_the_rules_as_they_are():
    assert dga("rules").stdout == (Path(__file__).parents[2] / "docs/methods/rules.md").read_text("utf-8")
