import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.standards import duval
from dga_platform.standards.indicators import TAP_CHANGER_GAS
from dga_platform.standards.ratios import LOW_CONFIDENCE
from dga_platform.standards.samples import Samples
from dga_platform.standards.verdicts import METHOD_NAMES, method_verdicts, rule_verdict

T, PD, ARC = "thermal", "partial discharge", "arcing"
WARM, HOT = "thermal below 700 °C", "thermal above 700 °C"
# Numbered rows are inspected failures of the IEC TC 10 database. Gases, then triangles 1, 4 and 5, the centroid,
# pentagons 1 and 2, IEC, Rogers, Doernenburg and the DL/T code.
VECTORS = {
    "002": ((37800, 1740, 249, 8, 8), "PD", "PD", None, (-0.23, 30.27), "PD", "PD", "PD", "ND", PD, "110"),
    "005": ((9340, 995, 60, 6, 7), "PD", "PD", None, (-0.34, 26.88), "PD", "PD", "ND", "ND", "ND", "100"),
    "011": ((305, 100, 33, 161, 541), "D1", None, None, (14.32, 8.38), "D1", "D1", "D1", "ND", ARC, "202"),
    "014": ((1230, 163, 27, 233, 692), "D1", None, None, (9.00, 16.48), "D1", "D1", "D1", ARC, ARC, "102"),
    "023": ((4230, 690, 5, 196, 1180), "D1", None, None, (5.75, 22.58), "D1", "D1", "D1", "ND", ARC, "202"),
    "032": ((4, 1, 2, 7, 52), "D1", None, None, (25.54, 6.82), "D1", "D1", "D1", "ND", ARC, "202"),
    "036": ((440, 89, 19, 304, 757), "D2", None, None, (15.52, 7.48), "D1", "D1", "D1|D2", ARC, ARC, "102"),
    "044": ((755, 229, 32, 404, 460), "D2", None, None, (7.69, 6.67), "D2", "D2", "D1|D2", ARC, ARC, "102"),
    "048": ((3090, 5020, 323, 3800, 2540), "D2", None, None, (2.57, -7.54), "T3", "T3-H", "ND", "ND", "ND", "122"),
    "096": ((14, 44, 124, 7, 1), "T1", "O", None, (-23.23, 2.17), "T1", "O", "T1", "ND", T, "120"),
    "084": ((1270, 3450, 520, 1390, 8), "T2", "C", "T2", (-7.35, -15.57), "T2", "C", "T2", WARM, T, "021"),
    "092": ((1450, 940, 211, 322, 61), "DT", None, None, (-3.79, 1.73), "S", "S", "ND", "ND", "ND", "101"),
    "094": ((960, 4000, 1290, 1560, 6), "T2", "C", "C", (-9.75, -13.83), "T2", "C", "T2", WARM, T, "021"),
    "101": ((6709, 10500, 1400, 17700, 750), "T3", None, "T3", (3.21, -17.51), "T3", "T3-H", "T3", HOT, T, "022"),
    "103": ((290, 966, 299, 1810, 57), "T3", None, "T3", (3.09, -18.39), "T3", "T3-H", "T3", HOT, T, "022"),
    "111": ((290, 1260, 231, 820, 8), "T2", "C", "T3", (-5.09, -18.20), "T2", "C", "T2", HOT, T, "022"),
    "A": ((31, 192, 130, 31, 0), "T1", "O", None, (-17.30, -9.10), "T1", "O", "T1", "ND", T, "020"),
    "B": ((50, 120, 80, 60, 30), "D2", None, None, (-7.36, -5.80), "T1", "C", "T1", "ND", T, "120"),
}


def frame(*rows, **others):
    return pd.DataFrame(rows, columns=list(ppm_columns(FAULT_GASES)), dtype=float).assign(**others)


def verdicts(*gases, **others):
    return method_verdicts(frame(gases, **others)).iloc[0]


def rule(*gases, detection=None):
    return rule_verdict(frame(gases), detection).iloc[0]


@pytest.mark.parametrize("case", VECTORS)
def test_reference_vectors(case):
    gases, triangle_1, triangle_4, triangle_5, centroid, *others = VECTORS[case]
    found = verdicts(*gases)
    found["doernenburg"] = found["doernenburg"].removesuffix(LOW_CONFIDENCE)
    assert list(found[[*list(METHOD_NAMES)[:8], "dlt_code"]]) == [triangle_1, triangle_4, triangle_5, *others]
    assert duval.pentagon_centroid(Samples.from_frame(frame(gases)))[0] == pytest.approx(centroid, abs=0.03)


@pytest.mark.parametrize(
    ("gases", "zones"),
    [
        ((32, 0.1, 0.5, 0.1, 0.1), ["PD", "PD"]),
        ((32, 0.1, 10, 0.1, 0.1), ["S", "S"]),
        ((0.1, 100, 100, 0.1, 0.1), ["T1", "O"]),
        ((0.1, 100, 0.1, 10, 0.1), ["T2", "C"]),
        ((0.1, 10, 0.1, 100, 0.1), ["T3", "T3-H"]),
        ((0.1, 0.1, 0.1, 100, 100), ["D2", "D2"]),
        ((100, 0.1, 0.1, 0.1, 100), ["D1", "D1"]),
        ((10_000, 0, 0, 0, 0), ["S", "S"]),
    ],
)
def test_pentagon_zones(gases, zones):
    assert list(verdicts(*gases)[["duval_pentagon_1", "duval_pentagon_2"]]) == zones


def test_every_mix_has_a_pentagon_zone_and_the_drawn_triangle_matches_the_rules():
    mixes = frame(*10 ** np.random.default_rng(0).uniform(0, 4, (20_000, 5)))
    found = method_verdicts(mixes)
    assert set(found["duval_pentagon_1"]) == set(duval.PENTAGON_1_ZONES)
    assert set(found["duval_pentagon_2"]) == set(duval.PENTAGON_2_ZONES)
    points = duval.percentages(Samples.from_frame(mixes), *duval.TRIANGLE_1_GASES)[1:].T
    assert list(duval.zone_of(points, duval.TRIANGLE_1_ZONES)) == list(found["duval_triangle_1"])


@pytest.mark.parametrize(
    ("ch4", "c2h4", "c2h2", "zone"),
    [(98, 2, 0, "PD"), (80, 20, 0, "T2"), (50, 50, 0, "T3"), (96, 0, 4, "DT"), (64, 23, 13, "D2"), (4.4, 1.1, 0, "T2")],
)
def test_points_on_a_line_of_triangle_1(ch4, c2h4, c2h2, zone):
    assert verdicts(0, ch4, 0, c2h4, c2h2)["duval_triangle_1"] == zone


@pytest.mark.parametrize(
    ("gases", "code", "fault"),
    [
        ((100, 50, 50, 10, 0), "000", "overheating below 150 °C" + LOW_CONFIDENCE),
        ((100, 50, 50, 60, 0), "001", "overheating below 150 °C" + LOW_CONFIDENCE),
        ((10, 50, 50, 10, 0), "020", "overheating at 150 to 300 °C"),
        ((10, 50, 50, 50, 0), "021", "overheating at 300 to 700 °C"),
        ((100, 50, 10, 30, 0), "002", "overheating above 700 °C"),
        ((1000, 50, 50, 10, 0), "010", "partial discharge"),
        ((1000, 50, 50, 60, 0), "011", "ND"),
        ((100, 50, 10, 10, 30), "201", "low-energy discharge"),
        ((10, 50, 10, 10, 30), "221", "low-energy discharge with overheating"),
        ((100, 50, 10, 33, 3.3), "102", "arc"),
        ((10, 50, 10, 30, 30), "122", "arc with overheating"),
        ((1000, 50, 20, 0, 0), "?10", "ND"),
    ],
)
def test_dlt_codes(gases, code, fault):
    assert list(verdicts(*gases)[["dlt_code", "dlt_fault"]]) == [code, fault]


@pytest.mark.parametrize(
    ("gases", "case"),
    [((100, 50, 50, 10, 0), "normal"), ((1000, 50, 50, 10, 0), PD), ((100, 50, 10, 20, 0), "low-temperature thermal")],
)
def test_remaining_rogers_cases(gases, case):
    assert verdicts(*gases)["rogers"] == case


def test_doernenburg_doubts_gases_below_its_own_limits():
    assert verdicts(*VECTORS["084"][0])["doernenburg"] == T
    assert verdicts(*VECTORS["096"][0])["doernenburg"] == T + LOW_CONFIDENCE


def test_zero_ethylene_does_not_make_the_acetylene_ratio_zero():
    assert verdicts(100, 20, 5, 0, 50)["dlt_code"] == "200"
    assert rule(100, 20, 5, 0, 50)["fault"] == "D1"


@pytest.mark.parametrize("gases", [(500, *[np.nan] * 4), (0, 0, 0, 0, 0), (1, 0.2, 0.3, 0.1, 0.4)])
def test_hydrogen_only_monitors_and_undetected_gases_get_no_verdict(gases):
    assert list(verdicts(*gases)) == [None] * len(METHOD_NAMES)
    assert list(rule(*gases)) == [None, None, None, True]


def test_absent_columns_and_empty_frames():
    three_gases = pd.DataFrame({"ch4_ppm": [10], "c2h4_ppm": [90], "c2h2_ppm": [0]}, index=["x"])
    assert method_verdicts(three_gases).loc["x"].dropna().to_dict() == {"duval_triangle_1": "T3"}
    assert list(rule_verdict(three_gases).loc["x"]) == ["T3", "T3", "Duval triangle 1", True]
    assert list(method_verdicts(frame())) == list(METHOD_NAMES)
    assert rule_verdict(frame()).shape == (0, 4)


def test_noise_level_acetylene_is_doubted_and_names_no_discharge():
    assert verdicts(*VECTORS["096"][0])["dlt_fault"] == "arc with overheating" + LOW_CONFIDENCE
    assert rule(*VECTORS["096"][0])["fault"] == "T1"
    assert verdicts(0, 5, 0, 2, 0.5)["duval_triangle_1"] == "DT"
    assert list(rule(0, 5, 0, 2, 0.5)[["fault", "low_confidence"]]) == ["T2", True]


def test_a_finer_instrument_can_see_a_small_discharge():
    assert rule(6, 2, 0.3, 0.5, 1.5)["fault"] == "T2"
    assert rule(6, 2, 0.3, 0.5, 1.5, detection=np.full(7, 0.1))["fault"] == "D1"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.floats(0, 30)] * 4, st.floats(0, 1.99)), min_size=1, max_size=20))
def test_no_mix_with_noise_level_acetylene_is_a_discharge(rows):
    assert not any("D1" in s or "D2" in s or "DT" in s for s in rule_verdict(frame(*rows))["fault_set"].dropna())


@pytest.mark.parametrize(
    ("gases", "expected"),
    [
        (VECTORS["101"][0], ["T3", "T3", "Duval triangle 1 and IEC 60599 ratios", False]),
        (VECTORS["044"][0], ["D2", "D2|D1", "Duval triangle 1 and IEC 60599 ratios", False]),
        (VECTORS["B"][0], ["D2", "D2|T1", "Duval triangle 1", True]),
        ((2000, 60, 30, 4, 0), ["PD", "PD|T1", "IEC 60599 ratios", True]),
        ((800, 0, 0, 0, 0), ["PD", "PD", "IEC 60599 ratios", True]),
    ],
)
def test_rule_verdict(gases, expected):
    assert list(rule(*gases)) == expected


def test_tap_changer_gas_is_flagged_and_the_discharge_still_named():
    assert verdicts(*VECTORS["032"][0])["c2h2_h2"] == TAP_CHANGER_GAS
    assert rule(*VECTORS["032"][0])["fault"] == "D1"
    assert verdicts(*VECTORS["011"][0])["c2h2_h2"] == "unremarkable"


@pytest.mark.parametrize(
    ("method", "others", "meaning"),
    [
        ("co2_co", {"co_ppm": 1000, "co2_ppm": 2900}, "paper may be involved"),
        ("co2_co", {"co_ppm": 1000, "co2_ppm": 5000}, "unremarkable"),
        ("co2_co", {"co_ppm": 500, "co2_ppm": 6000}, "paper ageing"),
        ("co2_co", {"co_ppm": 1000, "co2_ppm": 12000}, "mild paper overheating or oil oxidation"),
        ("o2_n2", {"o2_ppm": 1000, "n2_ppm": 60000}, "little oxygen, normal if sealed"),
        ("o2_n2", {"o2_ppm": 12000, "n2_ppm": 60000}, "oxygen is being consumed"),
        ("o2_n2", {"o2_ppm": 30000, "n2_ppm": 60000}, "unremarkable"),
        ("o2_n2", {"o2_ppm": 30000, "n2_ppm": 0}, None),
        ("key_gas", {"co_ppm": 900}, "overheated paper"),
    ],
)
def test_indicators(method, others, meaning):
    assert verdicts(10, 10, 10, 10, 0, **others)[method] == meaning


@pytest.mark.parametrize(("case", "meaning"), [("002", PD), ("023", ARC), ("101", "overheated oil")])
def test_key_gas(case, meaning):
    assert verdicts(*VECTORS[case][0])["key_gas"] == meaning
