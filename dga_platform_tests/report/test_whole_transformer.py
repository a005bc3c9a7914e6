"""Oil, paper, other equipment and people's corrections on the pages, in `dga unit` and in the workbook."""

import pandas as pd
import pytest

from dga_platform.report.pages import unit_file
from dga_platform_tests.fleets import LAST, QUICK, lab, load, monitor, rows
from dga_platform_tests.running import dga, run_stages

ARC = {"h2": [15, 15, 600], "ch4": [10, 10, 120], "c2h4": [5, 5, 250], "c2h2": [0, 0, 400]}


@pytest.fixture
def judged(make_workspace):
    workspace = make_workspace(QUICK)
    tank = lab("Old name", [700, 350, 3], **ARC).assign(**{"BDV IEC 60156 (kV)": [70, 50, 19], "Comment": "<b>cloudy"})
    load(workspace, "readings", tank)
    load(workspace, "readings", lab("T2/OLTC", [300, 3], c2h2=[800, 900], c2h4=[90, 100], h2=[500, 600]))
    load(workspace, "readings", monitor("T2", 30).assign(**{"Load (MVA)": 42.0}))
    assert dga("equipment", "rename", "Old name", "T1", "-m", "new plates").exit_code == 0
    assert dga("sample", "exclude", "T1", "2023-07-06", "-m", "cracked syringe").exit_code == 0
    run_stages(workspace, LAST)
    return workspace


def test_a_units_page_and_story_hold_its_oil_corrections_and_fault_family(judged, page, tmp_path):
    def opened(unit_id):
        page.goto((judged.reports / "units" / unit_file(unit_id)).as_uri())
        return page.inner_text("main")

    [verdict] = rows(judged, "fleet_status", unit_id="T1").itertuples()
    assert verdict.family == "discharge" and verdict.family_probability >= verdict.probability
    assert (
        "Test the insulation" in verdict.action
        and "oil tests" in rows(judged, "sample_plan", unit_id="T1").tests.item()
    )
    for told in (opened("T1"), dga("unit", "T1").stdout):
        for words in ("19 kV", "<b>cloudy", "new plates", "cracked syringe", "set aside or reassigned"):
            assert words.lower() in told.lower(), words
    assert page.inner_text("#oil .pill") == "Poor" and page.locator("#samples tbody tr").count() == 3
    assert "Duval triangle 2" in opened("T2/OLTC") and page.locator(".duval").count() == 0
    opened("T2")
    page.wait_for_selector('[data-gas="load_mva"] .scatterlayer path', state="attached")
    assert set(page.evaluate("document.querySelector('[data-gas=load_mva]').data.at(-1).y")) - {None} == {42}

    page.goto((judged.reports / "index.html").as_uri())
    page.select_option("[name=kind]", rows(judged, "compartments", unit_id="T2/OLTC").kind.item())
    assert page.locator("#fleet tbody tr:visible").count() == 1
    dga("export", tmp_path / "fleet.xlsx")
    assert pd.read_excel(tmp_path / "fleet.xlsx", "Oil")[["unit_id", "value", "grade"]].values.tolist() == [
        ["T1", 19, "poor"]
    ]
