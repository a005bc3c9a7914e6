"""Files into the warehouse and out again."""

import itertools

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dga_platform.errors import UserError
from dga_platform.intake import spool
from dga_platform.pipeline.inputs.imports import undo_import
from dga_platform.warehouse.tables.intake import (
    EVENTS,
    FAULT_CASES,
    IMPORTS,
    READINGS,
    REJECTED_ROWS,
    SUPERSEDED,
    UNIT_SOURCES,
    UNITS,
)
from dga_platform.warehouse.tables.operations import CHANGES
from dga_platform_tests.intake.helpers import counts, load, stored, write
from dga_platform_tests.running import dga

HEADER = "unit,date,H2,C2H2\n"
FIRST = HEADER + "T1,2024-01-01 06:00,10,<1\nT1,2024-01-02 06:00,11,0\nT1,2024-01-03 06:00,oops,0\n"
GASES = ("h2_ppm", "c2h2_ppm", "below_limit")


def test_a_correction_supersedes_and_an_undo_restores(any_workspace):
    workspace = any_workspace
    assert counts(load(workspace, FIRST)) == (2, 0, 0, 1)
    fix = HEADER + "T1,2024-01-01 06:00,99,\nT1,2024-01-02 06:00,11,0\nT2,2024-01-05 06:00,1,0\n"
    assert counts(load(workspace, fix, "fix.csv")) == (1, 1, 1, 0)
    assert counts(load(workspace, FIRST, "copy.csv")) == (0, 2, 0, 1)
    assert stored(workspace, READINGS, *GASES) == [(99, 0.5, "c2h2<1"), (11, 0, None), (1, 0, None)]
    assert stored(workspace, SUPERSEDED["readings"], "h2_ppm") == [(10,)]
    assert stored(workspace, REJECTED_ROWS, "line", "content") == [(4, "T1,2024-01-03 06:00,oops,0")]

    assert "2 rows of readings taken back" in undo_import(workspace, "fix.csv")
    assert stored(workspace, READINGS, *GASES) == [(10, 0.5, "c2h2<1"), (11, 0, None)]
    assert stored(workspace, UNIT_SOURCES, "unit_id", "sampled_at") == [("T1", "2024-01-02 06:00:00")]
    t1, t2 = ("T1", "2024-01-01 00:00:00"), ("T2", "2024-01-05 00:00:00")
    assert stored(workspace, CHANGES, "unit_id", "first_day") == [t1, t1, t2, t1, t2]

    undo_import(workspace, None)
    assert stored(workspace, READINGS, "h2_ppm") == stored(workspace, REJECTED_ROWS, "line") == []
    assert counts(load(workspace, FIRST)) == (2, 0, 0, 1)


def test_undo_keeps_what_a_later_file_also_held_and_drops_what_it_only_inherited(workspace):
    load(workspace, FIRST)
    load(workspace, HEADER + "T1,2024-01-01 06:00,99,\nT1,2024-01-02 06:00,11,0\n", "later.csv")
    undo_import(workspace, "1")
    assert stored(workspace, READINGS, *GASES, "import_id") == [(99, None, None, 2), (11, 0, None, 2)]


UNIT_NUMBERS = itertools.count()


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 2)), min_size=1, max_size=4), min_size=2, max_size=3),
    st.data(),
)
def test_after_an_undo_it_is_as_if_the_file_had_never_come(workspace, files, data):
    unit, imports = f"U{next(UNIT_NUMBERS)}", []
    for number, rows in enumerate(files):
        content = f"unit,date,H2,file {number}\n" + "".join(f"{unit},2024-01-0{day},{h2},\n" for day, h2 in rows)
        imports.append(load(workspace, content, source="monitor").import_id)
    mistake = data.draw(st.integers(0, len(files) - 1))
    undo_import(workspace, str(imports[mistake]))
    expected = dict(row for rows in files[:mistake] + files[mistake + 1 :] for row in rows)
    found = [
        (int(day[8:10]), h2)
        for name, day, h2 in stored(workspace, READINGS, "unit_id", "sampled_at", "h2_ppm")
        if name == unit
    ]
    assert found == sorted(expected.items())


def test_of_a_monitors_two_lines_for_one_time_the_last_holds(workspace):
    rows = "T1,2024-01-01,1,0\nT1,2024-01-01,1,0\nT1,2024-01-01,2,0\n"
    assert counts(load(workspace, HEADER + rows, source="monitor")) == (1, 1, 1, 0)
    assert counts(load(workspace, HEADER + rows + "T1,2024-01-02,3,0\n", source="monitor")) == (1, 3, 0, 0)
    assert stored(workspace, READINGS, "h2_ppm") == [(2,), (3,)]


def test_a_growing_file_lists_each_bad_row_once(workspace):
    load(workspace, FIRST)
    assert counts(load(workspace, FIRST + "T1,2024-01-04 06:00,12,0\n")) == (1, 2, 0, 1)
    assert len(stored(workspace, REJECTED_ROWS, "line")) == 1


def test_a_file_in_several_batches(workspace, monkeypatch):
    monkeypatch.setattr(spool, "ROWS_PER_BATCH", 4)
    rows = [f"T{unit},2024-01-0{day} 06:00,{day},0\n" for day in (1, 2, 3) for unit in range(4)]
    assert counts(load(workspace, HEADER + "".join(rows))) == (12, 0, 0, 0)
    assert counts(load(workspace, HEADER + "".join(rows[::-1]))) == (0, 12, 0, 0)
    undo_import(workspace, "1")
    assert stored(workspace, READINGS, "source", "import_id") == [("monitor", 2)] * 12


HOURLY, YEARLY = (
    ["2024-01-01 01:00", "2024-01-01 02:00", "2024-01-01 03:00"],
    ["2021-05-01", "2022-05-01", "2023-05-01"],
)


@pytest.mark.parametrize(
    ("before", "times", "source"),
    [
        ([], YEARLY, "lab"),
        ([], YEARLY[:1], "lab"),
        ([], HOURLY, "monitor"),
        (YEARLY, ["2024-05-01 10:00"], "lab"),
        (YEARLY, HOURLY, "monitor"),
        (HOURLY, ["2024-02-01 10:00"], "monitor"),
        (HOURLY, ["2024-02-01"], "lab"),
        (HOURLY, YEARLY, "lab"),
        (HOURLY + YEARLY, YEARLY, None),
    ],
)
def test_the_source_is_inferred(workspace, before, times, source):
    if before:
        load(workspace, HEADER + "".join(f"T1,{time},1,0\n" for time in before))
    earlier = stored(workspace, READINGS, "source")
    summary = load(workspace, HEADER + "".join(f"T1,{time},2,0\n" for time in times))
    expected = source or earlier[0][0]  # A correction goes to the series that it corrects.
    assert {each for each, h2 in stored(workspace, READINGS, "source", "h2_ppm") if h2 == 2} == {expected}
    assert f"T1: source {expected}, " in "".join(summary.notes)


def test_a_source_column_comes_before_the_option(workspace):
    load(workspace, "date,H2,source\n2024-01-01,1,Laboratory\n2024-01-01,2,\n", source="monitor")
    assert stored(workspace, READINGS, "source", "h2_ppm") == [("lab", 1), ("monitor", 2)]


def test_an_earlier_file_from_the_same_source_settles_the_order_of_dates(workspace):
    load(workspace, "date,A: H2\n03/25/2024,1\n", "J.csv")
    load(workspace, "date,A: H2\n04/02/2024,2\n", "J.csv")
    assert stored(workspace, READINGS, "sampled_at")[1] == ("2024-04-02 00:00:00",)
    for content, name in (("date,A: H2\n04/03/2024,2\n", "K.csv"), ("day,A: H2\n04/03/2024,2\n", "J.csv")):
        with pytest.raises(UserError, match="--date-order"):
            load(workspace, content, name)


def test_settings_apply_by_pattern_and_days_are_the_workspaces(make_workspace):
    workspace = make_workspace(
        'time_zone = "Asia/Shanghai"\n[intake.columns]\nWasserstoff = "h2"\n'
        '[intake.files."us-*.csv"]\ndate_order = "month-first"\n'
    )
    load(workspace, "date,Wasserstoff\n04/02/2024 01:00,2\n", "us-1.csv")
    assert stored(workspace, READINGS, "sampled_at", "h2_ppm") == [("2024-04-01 17:00:00", 2)]
    assert stored(workspace, CHANGES, "first_day") == [("2024-04-02 00:00:00",)]


def test_an_impossible_clock_touches_only_the_day_of_arrival(workspace):
    load(workspace, HEADER + "T1,1970-01-01 00:05,1,0\n")
    assert stored(workspace, CHANGES, "first_day") == [(str(workspace.today()),)]


def test_cases(any_workspace):
    content = (
        "H2,CH4,C2H6,C2H4,C2H2,故障类型,date\n1,2,3,4,5,中低温过热,2020-01-02\n2,2,3,4,5,arcing,\n3,2,3,4,5,wobbly,\n"
        "4,2,3,4,-1,T1,\n5,2,3,4,5,7,\n"
    )
    summary = load(any_workspace, content, kind="cases", labels={"7": "PD"})
    assert "unknown label 'wobbly'" in summary.rejections[0]
    assert "c2h2_ppm was not measured" in summary.rejections[1]
    assert counts(load(any_workspace, "H2,CH4,C2H6,C2H4,C2H2,label\n2,2,3,4,5,D1\n", kind="cases")) == (0, 0, 1, 0)
    expected = [(1, "T1/T2", "2020-01-02 00:00:00"), (2, "D1", None), (5, "PD", None)]
    assert sorted(stored(any_workspace, FAULT_CASES, "h2_ppm", "fault", "sampled_on")) == expected
    undo_import(any_workspace, None, "cases")
    assert sorted(stored(any_workspace, FAULT_CASES, "h2_ppm", "fault"))[1] == (2, "D2")


def test_units(any_workspace):
    content = (
        "Transformer,Substation,Voltage,Year built,Age,Oil mass (kg),Sealed,Fluid,OLTC,Criticality\n"
        "T0,Station,,,,,sealed,oil,,\nT1,North,400/132 kV,1985,,45000,no,FR3,communicating,high\n"
        "T2,North Hill Station,,,,,,,,\nT3,,,,10,,,,,\nT4,,,,,,,whale oil,,\n"
    )
    summary = load(any_workspace, content, kind="units")
    [rejection] = summary.rejections
    assert rejection.startswith("rejected line 6: fluid 'whale oil' is not one of mineral, natural ester")
    assert counts(load(any_workspace, "unit,criticality\nT1,5\nT2,\n", kind="units")) == (0, 1, 1, 0)
    units = stored(any_workspace, UNITS, *UNITS.c.keys()[:9])
    assert units[1] == ("T1", "North", 400, "1985-01-01 00:00:00", 45, "breathing", "natural ester", "communicating", 5)
    assert pd.Timestamp(units[3][3]).year == any_workspace.today().year - 10
    undo_import(any_workspace, None)
    assert stored(any_workspace, UNITS, "criticality") == [(None,), (4,), (None,), (None,)]


def test_events(any_workspace):
    content = "date,event,note\n2024-03-01,Degassed,by truck\n2024-03-01,换油,\n2024-04-01,painting,\n"
    assert counts(load(any_workspace, content, "T1.csv", "events")) == (2, 0, 0, 1)
    assert counts(load(any_workspace, "date,event\n2024-03-01,degassing\n", "T1.csv", "events")) == (0, 1, 0, 0)
    assert stored(any_workspace, EVENTS, "event", "comment") == [("degassing", "by truck"), ("oil change", None)]
    assert stored(any_workspace, CHANGES, "kind", "unit_id", "first_day") == [("events", "T1", "2024-03-01 00:00:00")]
    undo_import(any_workspace, "1")
    assert stored(any_workspace, EVENTS, "event", "comment") == [("degassing", None)]


def test_a_dry_run_explains_and_stores_nothing(any_workspace):
    said = dga("import", "readings", "--dry-run", write(any_workspace.home, FIRST)).stdout
    assert "2 added, 0 already known, 0 corrected, 1 rejected" in said
    assert "H2 -> h2_ppm" in said
    for table in (READINGS, IMPORTS, REJECTED_ROWS, CHANGES, UNIT_SOURCES):
        assert not any_workspace.warehouse.rows(table.select())


def test_the_command_loads_the_other_files_when_one_is_refused(workspace):
    with pytest.raises(UserError, match=r"missing\.csv was not loaded: there is no such file"):
        dga("import", "readings", workspace.home / "missing.csv", write(workspace.home, FIRST))
    assert "file.csv" in dga("import", "--list").stdout
    assert "2 rows of readings taken back" in dga("import", "readings", "--undo", workspace.home / "file.csv").stdout
    with pytest.raises(UserError, match="no import '1'"):
        dga("import", "--undo", "1")
    with pytest.raises(UserError, match="no field 'hydro'"):
        dga("import", "readings", "--column", "X=hydro", workspace.home / "file.csv")
