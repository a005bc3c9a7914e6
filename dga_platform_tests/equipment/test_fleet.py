"""The simulated site, and some harder units, from files to the published tables."""

import pandas as pd
import pytest

from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.prompt import run_promptly
from dga_platform.pipeline.stage import Run
from dga_platform.simulation.equipment import simulate_equipment
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, lab, load, monitor, ramp, rows
from dga_platform_tests.running import run_stages

SWITCHING = {"h2": 2500, "ch4": 600, "c2h6": 150, "c2h4": 1200, "c2h2": 6000}
# Its gases, its status and its rule.
CASES = {
    "creeping/OLTC": (SWITCHING | {"c2h4": [500, 520, 1300]}, 2, "warm contacts"),
    "no arc left/OLTC": (SWITCHING | {"c2h4": [500, 700, 900], "c2h2": 0}, 3, "not cleared"),
    "idle/OLTC": ({}, 1, "routine"),
    "half measured/OLTC": (SWITCHING | {"c2h2": None}, 2, "switching not judged"),
    "resistor type/OLTC": (SWITCHING | {"c2h4": 9000}, 1, "routine"),
    "vacuum/OLTC": ({"h2": [20, 20, 300], "c2h2": [3, 3, 200]}, 3, "acetylene rising"),
    "quiet vacuum/OLTC": ({"c2h2": 8}, 1, "routine"),
    "odd/Cable box": ({"c2h2": [0, 0, 50]}, 3, "acetylene rising"),
    "typical/Bushing": ({"h2": 300, "ch4": 150}, 1, "routine"),
    "gassing/Bushing": ({"h2": [100, 110, 450]}, 3, "sealed part gassing"),
    "midel": ({"c2h2": [0, 0, 15]}, 3, "arc in another fluid"),
    "fr3": ({"c2h6": [40, 40, 300]}, 2, "lesser rise"),
}
SETTINGS = '[limits.units."resistor type/OLTC"]\nethylene_ratio = { watch = 2.5, act = 4 }\n'


def run_verdicts(workspace, first, last=None):
    run_stages(workspace, first, last, until="fleet_status")
    for stage in ("alarms", "oil_and_paper"):
        run_stage(workspace, stage, first, last)


def run_stage(workspace, name, first, last=None):

    Run(workspace, next(stage for stage in STAGES if stage.name == name), first, last or first).execute()


def load_site(workspace):
    site = simulate_equipment(LAST)
    for kind, frame in (("readings", site.lab_export), ("readings", site.composite_monitor), ("units", site.units)):
        assert not load(workspace, kind, frame).rejections
    for kind, frame in (("events", site.events), ("corrections", site.corrections)):
        assert not load(workspace, kind, frame).rejections


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    home = tmp_path_factory.mktemp("equipment")
    (home / "dga.toml").write_text(SETTINGS)
    with Workspace(home) as workspace:
        load_site(workspace)
        load(workspace, "readings", *(lab(name, [400, 200, 20], **gases) for name, (gases, _, _) in CASES.items()))
        switching = ramp(monitor("watched/OLTC", 40, **SWITCHING), 10, h2=900, ch4=200, c2h4=400, c2h2=2000)
        load(workspace, "readings", switching, ramp(monitor("hot/OLTC", 40, **SWITCHING), 10, c2h4=9000))
        registry = {"unit_id": ["vacuum", "quiet vacuum", "midel", "fr3"], "fluid": [None, None, "Midel 7131", "FR3"]}
        load(workspace, "units", pd.DataFrame(registry | {"tap_changer": ["vacuum", "vacuum", None, None]}))
        run_verdicts(workspace, LAST - DAY, LAST)
        run_stages(workspace, LAST, until="lab_trends")
        yield workspace


def verdict(workspace, unit_id):
    return rows(workspace, "fleet_status", unit_id=unit_id).iloc[0]


def open_alarms(workspace, unit_id):
    alarms = rows(workspace, "alarms", unit_id=unit_id)
    return dict(alarms.loc[alarms.closed_on.isna(), ["cause", "severity"]].to_numpy())


@pytest.mark.parametrize("unit_id", CASES)
def test_each_kind_has_its_own_rules(fleet, unit_id):
    assert tuple(verdict(fleet, unit_id)[["status", "rule"]]) == CASES[unit_id][1:]


@pytest.mark.parametrize(
    ("unit_id", "status", "fault", "alarms"),
    [
        ("SIM Willow T1", 1, "N", {}),
        ("SIM Willow T1/OLTC", 3, "T3", {"tap changer": 3}),
        ("SIM Willow T1/Bushing H1", 3, "PD", {"gassing": 3}),
        ("SIM Willow T2", 1, "N", {"oil": 2, "oil paper": 2}),
        ("SIM Willow T2/OLTC", 1, "N", {}),
        ("SIM Willow T3", 1, "N", {}),
        ("SIM Willow T4", 3, "D1", {"acetylene": 3, "composite gas": 2}),
        ("SIM Willow T6", 1, "N", {}),
        ("SIM Willow T7", 1, "N", {}),
        ("watched/OLTC", 1, "N", {}),
        ("hot/OLTC", 3, None, {"tap changer": 3}),
    ],
)
def test_status_fault_and_alarms(fleet, unit_id, status, fault, alarms):
    said = verdict(fleet, unit_id).fillna("")
    assert (said.status, said.fault or None, open_alarms(fleet, unit_id)) == (status, fault, alarms)


def test_an_unknown_kind_is_judged_as_a_tank_and_says_so(fleet):
    assert "judged as a tank" in verdict(fleet, "odd/Cable box").reason


def test_a_sound_tap_changer_ranks_below_every_unit_at_watch(fleet):
    ranked = rows(fleet, "fleet_status")
    assert verdict(fleet, "SIM Willow T2/OLTC")["rank"] > verdict(fleet, "fr3")["rank"]
    assert not ranked.unit_id.str.contains("T5|Spare").any()


def test_oil_condition_has_grades_trends_and_the_papers_age(fleet):
    condition = rows(fleet, "oil_condition", unit_id="SIM Willow T2").set_index("property")
    assert condition.grade.fillna("").to_dict() == {
        "acidity": "poor", "breakdown": "poor", "dissipation": "fair", "furfural": "poor", "inhibitor": "poor",
        "interfacial tension": "poor", "methanol": "", "water": "poor",
    }  # fmt: skip
    assert set(condition.trend) == {"worsening"}
    assert tuple(condition.loc["furfural", ["dp_low", "dp_high"]]) == pytest.approx((234, 515), abs=10)
    assert condition.saturation_percent["water"] == pytest.approx(28, abs=3)


def test_an_inspection_labels_the_gases_from_before_it(fleet):
    [case] = rows(fleet, "fault_cases").itertuples()
    assert (case.fault, case.sampled_on, round(case.c2h4_ppm, -2)) == ("T3", LAST - 700 * DAY, 600)


def test_a_composite_reading_is_no_hydrogen(fleet):
    assert set(rows(fleet, "readings", unit_id="SIM Willow T4").source) == {"lab"}
    assert set(rows(fleet, "measurements", source="monitor").quantity) == {"composite_gas", "load", "oil_temperature"}


def test_compartments_roll_up_on_both_databases(any_workspace):
    load_site(any_workspace)
    load(any_workspace, "readings", lab("SIM Willow T2/Bushing", [900]))
    run_verdicts(any_workspace, LAST)
    transformers = rows(any_workspace, "transformer_status").set_index("transformer")
    assert tuple(transformers.loc["SIM Willow T1", ["status", "units", "units_at_act"]]) == (3, 4, 2)
    assert pd.isna(transformers.status["SIM Willow T2"])
    [site] = rows(any_workspace, "site_status").itertuples()
    assert (site.status, site.transformers, site.units_with_poor_oil, site.units_without_data) == (3, 7, 1, 1)


def test_only_a_better_result_closes_an_oil_alarm_and_new_oil_leaves_paper_old(workspace):
    days = [LAST - 4 * DAY, LAST]
    tests = {"unit_id": "T", "date": days, "BDV IEC 60156": [19, 70], "2-FAL (ppm)": [6.5, 0.1]}
    load(workspace, "readings", pd.DataFrame(tests))
    load(workspace, "events", pd.DataFrame({"unit_id": ["T"], "day": LAST - 2 * DAY, "event": "oil change"}))
    run_verdicts(workspace, LAST - 5 * DAY, LAST)
    alarms = rows(workspace, "alarms").set_index("cause")
    assert tuple(alarms.loc["oil", ["opened_on", "closed_on"]]) == tuple(days)
    assert pd.isna(alarms.closed_on["oil paper"])
    assert pd.isna(verdict(workspace, "T").status)


def test_new_oil_samples_and_compartments_are_judged_at_once(workspace):
    today = workspace.today()
    load(workspace, "readings", lab("T", [(LAST - today).days + 30]))
    run_verdicts(workspace, today - DAY)
    export = {"unit": "T", "Compartment": ["", "OLTC"], "date": today, "Water": [60, None], "C2H4": [None, 9000]}
    load(workspace, "readings", pd.DataFrame(export | {"CH4": [None, 4000], "C2H2": [None, 500]}))
    run_promptly(workspace)
    assert (open_alarms(workspace, "T"), open_alarms(workspace, "T/OLTC")) == ({"oil": 2}, {"tap changer": 3})
    assert rows(workspace, "journal", event="opened", cause="oil").is_news.tolist() == [True]
    run_verdicts(workspace, today - DAY)
    assert rows(workspace, "oil_condition").grade.tolist() == ["poor"]
