import csv
import datetime as dt
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from dga_platform.errors import UserError
from dga_platform.report.workbook import workbook
from dga_platform_tests.fleets import load, rows
from dga_platform_tests.report.fleet import DAY, FORMULA, OLD, SISTER, TWENTY_YEARS, sampled
from dga_platform_tests.running import dga, run_stages


def as_json(*words):
    return json.loads(dga(*words, "--format", "json").stdout)


def as_csv(*words):
    return list(csv.DictReader(io.StringIO(dga(*words, "--format", "csv").stdout)))


def test_unit_tells_the_whole_story(in_lab_fleet):
    told = dga("unit", " harbour t1/a").stdout
    lines = [line.split() for line in told.splitlines()]
    for sample in TWENTY_YEARS.split()[1:]:
        assert sample.split(",") in [[word.replace(",", "") for word in line[:10]] for line in lines]
    for words in ("act on 2024-02-20", "much gas made", "Cleared by", "suspect (air)", "new gasket", SISTER, "±"):
        assert words in told

    story = as_json("unit", OLD)
    assert (story["unit"]["status"], story["unit"]["act_since"], story["unit"]["site"]) == (3, "2022-08-23", "Harbour")
    assert [each["c2h2"] for each in story["samples"]][-4:] == ["<0.5", 0.7, 0.875, 0.9]
    assert [each["unit_id"] for each in story["compartments"]] == [SISTER]
    assert [each["c2h4"] for each in as_csv("unit", OLD)][:3] == ["3", "4", "ND"]


def test_a_name_that_is_not_known_brings_those_that_are_near(in_lab_fleet):
    with pytest.raises(UserError, match="did you mean 'Harbour T1/A', 'Harbour T1/B'"):
        dga("unit", "Harbour T1")
    with pytest.raises(UserError, match="no site 'Harbor'; did you mean 'Harbour'"):
        dga("plan", "--site", "Harbor")


@pytest.mark.mainly("postgresql")
def test_unit_shows_what_is_not_yet_judged_and_dates_people_by_the_clock(any_workspace):
    load(any_workspace, "readings", sampled("a_%", [400, 9], c2h2=[0, 60]), sampled("abc", [400, 9], h2=120))
    for until in ("alarms", "fleet_status"):
        run_stages(any_workspace, DAY, until=until)
    dga("alarms", "ack", "a_%")
    dga("clear", "a_%", "-m", "welding")
    load(any_workspace, "readings", sampled("a_%", [-5], c2h2=50))
    assert any(
        line.startswith("2024-02-25") and line.endswith("not yet judged")
        for line in dga("unit", "a_%").stdout.splitlines()
    )
    newest = [(each["day"], each["kind"]) for each in as_json("unit", "a_%")["timeline"][:3]]
    today = f"{any_workspace.today():%F}"
    assert newest == [(today, "maintenance"), (today, "answer"), ("2024-02-20", "alarm")]
    assert as_json("unit", "abc")["unit"]["cleared_by"] == "Hydrogen back at or under 80 ppm."
    assert as_json("status", "--since", "2024-01-01") == []


@pytest.mark.parametrize(
    ("words", "view"), [(["status"], "fleet_status"), (["alarms", "--all"], "alarms"), (["plan"], "sample_plan")]
)
def test_csv_and_json_hold_the_views_rows(in_lab_fleet, words, view):
    stored = rows(in_lab_fleet, view).set_index("unit_id")
    found, flat = pd.DataFrame(as_json(*words)).set_index("unit_id"), as_csv(*words)
    assert sorted(found.index) == sorted(stored.index)
    for name in found.columns.intersection(stored.columns):
        pd.testing.assert_series_equal(found[name].astype(stored[name].dtype)[stored.index], stored[name])
    assert [row["unit_id"] for row in flat] == [f"'{name}" if name == FORMULA else name for name in found.index]
    assert list(flat[0]) == list(as_json(*words)[0])


def test_with_nothing_run_each_command_says_so_or_gives_an_empty_list(workspace):
    for words in (["unit", "a"], ["plan"], ["export", workspace.home / "a.xlsx"]):
        with pytest.raises(UserError, match="no transformer has been ranked yet"):
            dga(*words)
    assert as_json("status") == as_json("alarms") == []
    assert dga("status", "--format", "csv").stdout.startswith("rank,unit_id,site,status")


def test_the_workbook_holds_the_lists_with_text_as_text_and_days_as_dates(in_lab_fleet, tmp_path):
    dga("export", tmp_path / "fleet.xlsx")
    book = openpyxl.load_workbook(tmp_path / "fleet.xlsx")
    assert book.sheetnames == ["Ranking", "Alarms", "Plan", "Oil", "About"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type in "fe"]
    sheets = pd.read_excel(tmp_path / "fleet.xlsx", None)
    columns = ["rank", "unit_id", "status", "resample_by", "risk"]
    stored = rows(in_lab_fleet, "fleet_status").sort_values("rank", ignore_index=True)
    pd.testing.assert_frame_equal(sheets["Ranking"][columns], stored[columns], check_dtype=False)
    assert "=1+1" in set(sheets["Alarms"].comment) and len(sheets["Plan"]) == 150
    assert isinstance(book["Plan"]["C2"].value, dt.date)

    with pytest.raises(UserError, match=r"must end in \.xlsx"):
        dga("export", tmp_path / "fleet.csv")
    with pytest.raises(UserError, match="cannot be written: No such file"):
        dga("export", tmp_path / "nowhere" / "fleet.xlsx")


@given(st.text(min_size=1, max_size=20).map("a{}z".format))
@example("#N/A")
@example("0012")
@example("bell\x07 _x0041_")
def test_any_text_comes_back_from_a_workbook_as_it_was(text):
    saved = io.BytesIO(workbook({"a": pd.DataFrame({"text": [text]})}))
    assert CalamineWorkbook.from_filelike(saved).get_sheet_by_index(0, load_merged_cells=False).to_python() == [
        ["text"],
        [text],
    ]
