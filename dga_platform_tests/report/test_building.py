import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.errors import UserError
from dga_platform.pipeline.transformers.report import write_report
from dga_platform.report.folder import FINGERPRINTS, write_folder
from dga_platform.report.pages import unit_file
from dga_platform.report.plot_data import sparkline
from dga_platform.report.rendering import number
from dga_platform_tests.fleets import load
from dga_platform_tests.report.fleet import ARCING, DAY, SETTINGS, import_fleet, pages, plotted, sampled
from dga_platform_tests.running import dga, run_stages

ONE_DAY = pd.Timedelta(days=1)


def but_for_the_plan(found):
    """An earlier day has no plan to link to."""
    return {name: re.sub(r'<a href="[./]*plan.html">Plan</a>\n', "", text) for name, text in found.items()}


@pytest.mark.mainly("postgresql")
def test_a_past_day_reads_as_it_did_before_the_later_data_came(reported, make_workspace, database_url):
    before_the_arc = DAY - 3 * ONE_DAY
    live = make_workspace(SETTINGS, database_url)
    import_fleet(live.home, through=before_the_arc)
    run_stages(live, DAY - 4 * ONE_DAY, before_the_arc)
    newest = pages(reported.reports)

    past = write_report(reported, before_the_arc).parent
    assert but_for_the_plan(pages(past)) == but_for_the_plan(pages(live.reports))
    assert plotted(past, ARCING, "raw").c2h2.max() < 2 < plotted(reported.reports, ARCING, "raw").c2h2.max()
    assert pages(reported.reports) == newest


def test_the_windows_bound_what_a_page_holds(reported, monkeypatch):
    monkeypatch.setenv("DGA_HOME", str(reported.home))
    printed = dga("report", "--day", DAY.date(), "--trend-days", 20, "--raw-days", 2).stdout
    folder = reported.reports / "2024-02-20"
    assert printed == f"{folder / 'index.html'}\n"
    assert list(plotted(folder, "hot spot", "monitor").ago) == list(range(-20, 1))
    assert len(plotted(folder, "hot spot", "raw")) == 2 * 3


def test_a_spike_is_drawn_once_as_excluded_and_readings_keep_their_local_time(make_workspace):
    workspace = make_workspace('time_zone = "Asia/Shanghai"\n' + SETTINGS)
    times = pd.date_range(end=DAY + pd.Timedelta(hours=18), periods=160, freq="6h")
    ppm = np.random.default_rng(0).normal([20, 10], 0.3, (160, 2)).round(1)
    ppm[-20, 0] = 90
    readings = pd.DataFrame({"time": times, "h2": ppm[:, 0], "ch4": ppm[:, 1]})
    readings.to_csv(workspace.home / "T.csv", index=False)
    (workspace.home / "units.csv").write_text("unit_id,kv\nnever read,110\n")
    dga("import", "readings", workspace.home / "T.csv")
    dga("import", "units", workspace.home / "units.csv")
    run_stages(workspace, DAY)

    raw, excluded = (plotted(workspace.reports, "T", name) for name in ("raw", "excluded"))
    assert raw.ago.max() == 0.75
    assert list(excluded.h2.dropna()) == [90]
    assert raw.h2.max() < 22
    assert "No readings in the last 365 days" in pages(workspace.reports)[f"units/{unit_file('never read')}"]


def test_nothing_to_report_is_a_clear_error(reported, workspace):
    with pytest.raises(UserError, match="nothing to report yet"):
        dga("report")
    with pytest.raises(UserError, match="no unit was ranked on 2020-01-01"):
        write_report(reported, pd.Timestamp("2020-01-01"))


def test_undoing_the_only_file_leaves_an_empty_report(make_workspace):
    workspace = make_workspace(SETTINGS)
    load(workspace, "readings", sampled("only one", [400, 0], c2h2=[0, 60]))
    run_stages(workspace, DAY)
    assert "only one" in pages(workspace.reports)["index.html"]
    dga("import", "--undo", 1)
    run_stages(workspace, DAY)
    left = {path.name: path.read_text("utf-8") for path in workspace.reports.rglob("*.html")}
    assert set(left) == {"index.html", "plan.html", "summary.html"}
    assert "No unit is known" in left["index.html"] and "only one" not in "".join(left.values())


def test_a_later_day_rebuilds_only_the_units_that_changed(make_workspace):
    def files():
        return {name: (workspace.reports / "units" / unit_file(name)).stat().st_mtime_ns for name in units}

    workspace = make_workspace(SETTINGS)
    units = {"calm": [400, 30], "high": [400, 20], "falls due": [900, 365], "sampled": [400, 1]}
    load(
        workspace, "readings", *(sampled(name, days, h2=250 if name == "high" else 15) for name, days in units.items())
    )
    run_stages(workspace, DAY - 3 * ONE_DAY, DAY - 2 * ONE_DAY)
    before = files()
    run_stages(workspace, DAY - ONE_DAY, DAY + ONE_DAY)
    assert {name for name, file in files().items() if file != before[name]} == {"falls due", "sampled"}

    kept = pages(workspace.reports)
    (workspace.reports / "units" / unit_file("calm")).write_text("cut sh")
    (workspace.reports / "units" / unit_file("high")).unlink()
    write_report(workspace)
    assert pages(workspace.reports) == kept


def test_a_past_day_knows_no_later_sample_rate_or_answer(in_lab_fleet):
    past = pages(write_report(in_lab_fleet, DAY - ONE_DAY).parent)
    name = f"units/{unit_file('just arced')}"
    for words in ("2024-02-20", "Gassing events", "Rates in lab samples"):
        assert words in pages(in_lab_fleet.reports)[name] and words not in past[name]
    assert 'class="alarm new' in past[f"units/{unit_file('answered')}"]


def test_a_failed_build_leaves_the_report_alone_and_a_good_one_drops_old_pages(tmp_path):
    def failing():
        yield "units/a.html", "new"
        assert pages(tmp_path) == before
        raise OSError("disk full")

    write_folder(tmp_path, [("meters.html", "kept")])
    before = {"units/a.html": "old", "units/b.html": "old", "index.html": "old"}
    write_folder(tmp_path, before.items(), owned="units")
    with pytest.raises(OSError, match="disk full"):
        write_folder(tmp_path, failing(), owned="units")
    assert pages(tmp_path) == before

    after = {"units/a.html": "new", "index.html": "new"}
    write_folder(tmp_path, after.items(), owned="units")
    assert pages(tmp_path) == after
    assert {path.name for path in tmp_path.iterdir()} - {".lock", FINGERPRINTS} == {
        "index.html",
        "meters.html",
        "static",
        "units",
    }


@given(st.text(max_size=300))
def test_any_unit_id_gets_a_plain_file_name_of_its_own(unit_id):
    assert re.fullmatch(r"[a-z0-9][a-z0-9-]{1,60}\.html", unit_file(unit_id))
    assert len({unit_file(unit_id + end) for end in ("a", "A", "/a", " a")}) == 4


def test_the_sparkline_breaks_at_a_gap():
    days = np.array([[-200, 500], [-89, 0], [-88, 0], [-1, 50], [0, 100]], float)
    assert sparkline(days, "h2") == "M1 24L2 24M89 12L90 0"


@pytest.mark.parametrize(
    ("value", "text"), [(None, "–"), (0, "0"), (0.25, "0.25"), (38.66, "38.7"), (99.99, "100"), (12500.4, "12,500")]
)
def test_numbers(value, text):
    assert number(value) == text
