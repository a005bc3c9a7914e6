"""A fleet with lab samples only. The figures on each page are set against their SQL columns."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from dga_platform.gases import FAULT_GASES, GASES
from dga_platform_tests.fleets import rows
from dga_platform_tests.report.fleet import ARCING, DAY, FORMULA, OLD, SISTER, TWENTY_YEARS
from dga_platform_tests.report.test_in_browser import listed, open_fleet, open_unit, plot

WORDS = {3: "Act", 2: "Watch", 1: "Routine"}


def cells(page, table):
    found = page.locator(f"#{table} tbody tr:not(.group)")
    return found.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))")


def figures(text):
    """Those of a cell such as "1,250 ± 38"."""
    return [float(each.replace(",", "")) for each in text.split(" ± ")]


def to_three_digits(values):
    return pytest.approx(list(values), rel=0.005, abs=0.0005)


def test_a_lab_only_unit_shows_its_whole_history_as_reported(page, lab_fleet):
    open_unit(page, lab_fleet, OLD)
    shown = cells(page, "samples")[::-1]
    assert [",".join(cell.replace(",", "") for cell in row[:-1]) for row in shown] == TWENTY_YEARS.split()[1:]
    assert [row[0] for row in shown if row[-1].startswith("Suspect (air)")] == ["2013-07-15"]

    acetylene = plot(page, "[data-gas=c2h2]")
    points = acetylene["data"][-1]
    assert acetylene["layout"]["xaxis"]["range"][0] < "2004-05-01" and len(points["x"]) == 10
    assert points["y"][0] == 0.5 and "&lt;0.5" in points["hovertext"][0]
    [path] = (each for each in plot(page, "[data-figure=duval_triangle_1]")["data"] if each.get("name") == "lab")
    assert len(path["x"]) == 10 and path["hovertext"][0].endswith("2004-05-01")

    expect(page.locator(".verdict")).to_contain_text("Rule “much gas made”")
    expect(page.locator(".verdict")).to_contain_text("Cleared by: Two lab samples that show ethylene gone")
    assert cells(page, "compartments")[0][:2] == [SISTER, "Routine"]
    assert [(day, kind) for day, kind, *_ in cells(page, "timeline")] == [
        ("2024-02-18", "Alarm"),
        ("2024-01-30", "Finding"),
        ("2022-08-23", "Finding"),
        ("2013-07-15", "Finding"),
        ("2009-03-02", "Maintenance"),
    ]


def test_a_units_figures_equal_their_columns(page, lab_fleet):
    open_unit(page, lab_fleet, OLD)
    trends = (
        rows(lab_fleet, "lab_trends", unit_id=OLD, day=pd.Timestamp("2024-01-30")).set_index("gas").loc[list(GASES)]
    )
    for (_, _, *shown), (_, trend) in zip(cells(page, "rates"), trends.iterrows(), strict=True):
        assert [each for text in shown for each in figures(text)] == to_three_digits(trend["last_rate_ppm_per_year":])
    [event], [shown] = rows(lab_fleet, "gassing_events", unit_id=OLD).to_dict("records"), cells(page, "gassing")
    expected = [*(event[f"{gas}_ppm"] for gas in FAULT_GASES), event["energy_kj_per_kl"]]
    assert [figures(text)[0] for text in shown[1:-1]] == to_three_digits(expected)
    for gas in rows(lab_fleet, "gas_assessments", unit_id=OLD, day=DAY).itertuples():
        caption = page.locator(f"figure:has([data-gas={gas.gas}]) :is(h3 span, .limit)").all_inner_texts()
        assert [figures(text)[0] for text in caption] == to_three_digits([gas.ppm, gas.watch_ppm, gas.act_ppm])
    ranked = rows(lab_fleet, "fleet_status").set_index("unit_id")["rank"]
    expect(page.locator("#place")).to_contain_text(f"Rank {ranked[OLD]} of 150")
    page.get_by_role("link", name="Next").click()
    assert ranked[page.locator("h1").inner_text()] == ranked[OLD] + 1


def test_a_monitors_figures_equal_their_columns(page, reported):
    fleet = rows(reported, "fleet_status").set_index("unit_id")
    for unit_id in (ARCING, "hot spot"):
        open_unit(page, reported, unit_id)
        unit, terms = fleet.loc[unit_id], page.locator(".verdict dt").all_inner_texts()
        shown = dict(zip(terms, page.locator(".verdict dd").all_inner_texts(), strict=True))
        assert shown["Sample by"].startswith(f"{unit.resample_by:%F}") and shown["Began"].startswith(
            f"{unit.onset_on:%F}"
        )
        assert figures(shown["Rate since"].split(" ppm")[0]) == to_three_digits(
            unit[["rate_ppm_per_day", "rate_error_ppm_per_day"]]
        )
        assert shown["Days to upper limit"].startswith(
            f"{unit.days_to_upper_limit:.0f} (" if unit.days_to_upper_limit else "Over"
        )


def test_the_lists_figures_equal_their_columns(page, lab_fleet):
    def tiles():
        return {
            label: int(count) for count, label in (each.split("\n") for each in page.locator(".tile").all_inner_texts())
        }

    fleet, alarms, plan = (rows(lab_fleet, name) for name in ("fleet_status", "alarms", "sample_plan"))
    fleet, counts, late = (
        fleet.sort_values("rank"),
        fleet.status.map(WORDS).value_counts(),
        (fleet.resample_by < DAY).sum(),
    )
    page.goto((lab_fleet.reports / "index.html").as_uri() + "#fleet.rows=999")
    assert [[row[at].split("\n")[0] for at in (0, 1, 2, 7)] for row in cells(page, "fleet")] == [
        [str(unit.rank), unit.unit_id, WORDS[unit.status], f"{unit.resample_by:%F}"] for unit in fleet.itertuples()
    ]
    unanswered = alarms.unit_id[alarms.state == "new"]
    assert tiles().items() >= {**counts, "Unanswered": unanswered.nunique(), "Worse today": 1}.items()

    page.goto((lab_fleet.reports / "plan.html").as_uri() + "#plan.rows=999")
    assert {row[0]: (row[2][:10], row[4]) for row in cells(page, "plan")} == {
        each.unit_id: (f"{each.due_on:%F}", f"{each.last_sampled_on:%F}") for each in plan.itertuples()
    }
    assert tiles()["Overdue"] == (plan.due_on < lab_fleet.today()).sum()

    page.get_by_role("link", name="Summary").click()
    taken = (rows(lab_fleet, "lab_samples").day > DAY - pd.Timedelta(days=30)).sum()
    totals = {"Act, was 4": counts["Act"], "Lab samples taken": taken, "Samples overdue": late}
    assert tiles().items() >= (totals | {"Alarms unanswered": len(unanswered)}).items()
    assert [(row[0], *row[1].split()) for row in cells(page, "worse")] == [("just arced", "Routine", "→", "Act")]
    assert {row[0] for row in cells(page, "done")} == {"answered", "on the shelf"}
    assert cells(page, "waits")[0] == ["Act", "2", "under an hour", "under an hour", "0", str(len(unanswered))]
    by_site = fleet.merge(plan[["unit_id", "site"]]).fillna({"site": "No site"}).groupby("site")
    assert {row[0]: (int(row[1]), int(row[2]), int(row[-1])) for row in cells(page, "sites")} == {
        site: (len(own), (own.status == 3).sum(), (own.resample_by < DAY).sum()) for site, own in by_site
    }


def test_a_site_is_found_by_its_filter_and_by_search(page, lab_fleet):
    expected = set(rows(lab_fleet, "units", site="Site 1").unit_id)
    open_fleet(page, lab_fleet)
    page.get_by_role("searchbox").fill("Site 1")
    assert set(listed(page)) == expected and len(expected) == 48
    page.get_by_role("link", name="Show all").click()
    expect(page.locator("#fleet tbody a")).to_have_count(100)
    page.locator("select[name=site]").select_option("Site 1")
    assert set(listed(page)) == expected and page.url.endswith("#site=Site+1")


def test_the_unanswered_come_first_and_each_state_of_an_alarm_is_told_apart(page, lab_fleet):
    open_fleet(page, lab_fleet)
    unanswered = {OLD, FORMULA, "just arced"}
    assert set(page.locator("section").first.locator("tbody a").all_text_contents()) == unanswered
    signs = set()
    for state, units in {"new": unanswered, "acknowledged": {"answered"}, "shelved": {"on the shelf"}}.items():
        page.locator("select[name=alarm]").select_option(state)
        assert set(listed(page)) == units
        signs.add(page.locator("#fleet .alarm").first.evaluate("alarm => getComputedStyle(alarm, '::before').content"))
    assert len(signs) == 3


def test_compartments_gather_under_their_transformer_and_doubt_shows_in_the_list(page, lab_fleet):
    open_fleet(page, lab_fleet)
    expect(page.locator("#fleet tr[data-key=airy] .doubt")).to_have_text(["suspect sample", "reading over a year old"])
    assert SISTER not in listed(page)[:7]
    page.get_by_label("Group by transformer").check()
    expect(page.locator("#fleet .group")).to_have_text(["Harbour T1"])
    expect(page.locator("#fleet .member a")).to_have_text([OLD, SISTER])
    page.get_by_role("button", name="In doubt").click()
    assert "airy" in listed(page) and "T000" not in listed(page)


def test_an_address_that_makes_no_sense_breaks_nothing(page, lab_fleet):
    page.goto((lab_fleet.reports / "index.html").as_uri() + "#fleet.sort=99&fleet.rows=x&at=%22%5D&q=(%5B&other=1")
    expect(page.locator("[data-count=fleet]")).to_have_text("No match")
    page.get_by_role("searchbox").fill("")
    assert len(listed(page)) == 100
