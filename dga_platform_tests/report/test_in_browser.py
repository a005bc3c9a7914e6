import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from dga_platform.report.duval_figures import FIGURES
from dga_platform.report.folder import write_folder
from dga_platform.report.pages import unit_file
from dga_platform.standards.duval import zone_of
from dga_platform.warehouse.tables.forecasts import FORECASTS
from dga_platform.warehouse.tables.monitoring import FLEET_STATUS, GAS_ASSESSMENTS
from dga_platform_tests.report.fleet import ARCING, COMMENT, DAY, DEGASSED


def open_fleet(page, workspace):
    page.goto((workspace.reports / "index.html").as_uri())


def open_unit(page, workspace, unit_id):
    page.goto((workspace.reports / "units" / unit_file(unit_id)).as_uri())


def listed(page):
    return page.locator("#fleet tbody a").all_text_contents()


def plot(page, selector):
    return page.locator(selector).evaluate("plot => ({data: plot.data, layout: plot.layout})")


def values(figure, name):
    return [y for trace in figure["data"] if trace.get("name") == name for y in trace["y"] if y is not None]


def test_the_fleet_page_ranks_sorts_searches_and_filters(page, reported):
    ranked = list(reported.warehouse.read(sa.select(FLEET_STATUS).order_by("rank")).unit_id)
    open_fleet(page, reported)
    assert listed(page) == ranked
    assert ranked[0] == ARCING

    header = page.locator("#fleet thead").get_by_role("button")
    header.get_by_text("Rank").click()
    assert listed(page) == ranked[::-1]
    for _ in ("ascending", "descending"):
        header.get_by_text("Status").click()
        assert set(listed(page)[-2:]) == {"dead monitor", "silent monitor"}

    page.get_by_role("searchbox").fill("HOT ethylene")
    assert listed(page) == ["hot spot"]
    page.get_by_role("searchbox").fill("")
    page.get_by_role("button", name="2 No data").click()
    assert set(listed(page)) == {"dead monitor", "silent monitor"}
    assert set(page.locator("#monitors a").all_text_contents()) == {"dead monitor", "silent monitor"}


def test_a_long_table_is_paged_and_search_reaches_every_row(page, tmp_path):
    rows = "".join(f"<tr><td>unit {number}</td></tr>" for number in range(700))
    html = f"""<input data-search="t"><button data-more="t">more</button>
        <table class="sortable" id="t"><thead><tr><th>Unit</th></tr></thead><tbody>{rows}</tbody></table>
        <script src="static/address.js"></script><script src="static/tables.js"></script>"""
    write_folder(tmp_path, [("long.html", html)])
    page.goto((tmp_path / "long.html").as_uri())
    expect(page.locator("td")).to_have_count(100)
    page.get_by_text("more").click()
    expect(page.locator("td")).to_have_count(600)
    page.locator("input").fill("699")
    expect(page.locator("td")).to_have_text(["unit 699"])
    expect(page.get_by_text("more")).to_be_hidden()


def test_names_and_comments_stay_text(page, reported):
    open_fleet(page, reported)
    page.locator("#fleet").get_by_role("link", name=ARCING).click()
    expect(page.locator("h1")).to_have_text(ARCING)
    expect(page.locator("#timeline tbody tr").first).to_contain_text(COMMENT)
    expect(page.locator(".verdict")).to_contain_text("acknowledged")
    open_unit(page, reported, DEGASSED)
    expect(page.locator("#timeline")).to_contain_text(COMMENT)
    assert page.locator("img").count() == 0
    assert [note["text"] for note in plot(page, "[data-gas=co2]")["layout"]["annotations"]] == ["degassing"]


def test_trends_show_the_published_forecast_and_limits(page, reported):
    def published(table, day):
        own = (table.c.unit_id == "hot spot") & (table.c.gas == "c2h4") & (day == DAY.date())
        return reported.warehouse.read(sa.select(table).where(own))

    forecast, gas = published(FORECASTS, FORECASTS.c.issued_on), published(GAS_ASSESSMENTS, GAS_ASSESSMENTS.c.day)
    open_unit(page, reported, "hot spot")
    ethylene = plot(page, "[data-gas=c2h4]")
    band, median = (trace for trace in ethylene["data"] if trace["name"] == "forecast")
    assert median["y"] == pytest.approx(list(forecast.p50_ppm))
    assert [time[:10] for time in median["x"]] == list(forecast.target_day.dt.strftime("%F"))
    assert band["y"][:-1] == pytest.approx([*forecast.p10_ppm, *forecast.p90_ppm[::-1]])
    assert [line["y0"] for line in ethylene["layout"]["shapes"]] == [gas.watch_ppm[0], gas.act_ppm[0]]
    assert values(ethylene, "monitor")[-1] == pytest.approx(gas.ppm[0], rel=0.1)
    parts = [values(plot(page, f"[data-gas={name}]"), "monitor")[-1] for name in ("ch4", "c2h6", "c2h4", "c2h2")]
    assert values(plot(page, "[data-gas=thc]"), "monitor")[-1] == pytest.approx(sum(parts))


def test_a_steep_forecast_does_not_flatten_what_was_measured(page, reported):
    open_unit(page, reported, ARCING)
    acetylene = plot(page, "[data-gas=c2h2]")
    measured, top = max(values(acetylene, "raw")), acetylene["layout"]["yaxis"]["range"][1]
    assert measured < top < 3 * measured < max(values(acetylene, "forecast"))


def test_the_plots_zoom_together_and_the_legend_hides_a_series(page, reported):
    def days_in_view():
        first, last = map(pd.Timestamp, plot(page, "[data-gas=co]")["layout"]["xaxis"]["range"])
        return first, last

    open_unit(page, reported, "hot spot")
    page.get_by_role("button", name="30 days", exact=True).click()
    first, last = days_in_view()
    assert (DAY - first).days == 31
    box = page.locator("[data-gas=h2]").bounding_box()
    page.mouse.move(box["x"] + 120, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 60, steps=3)
    page.mouse.up()
    expect(page.locator("[data-span][aria-pressed=true]")).to_have_count(0)
    assert first < days_in_view()[0] < days_in_view()[1] < last

    assert values(plot(page, "[data-gas=co]"), "raw")
    page.get_by_role("button", name="Raw").click()
    assert not values(plot(page, "[data-gas=co]"), "raw")


def test_the_ringed_point_lies_in_the_zone_that_the_caption_names(page, reported):
    open_unit(page, reported, ARCING)
    for name, figure in FIGURES.items():
        [ring] = (trace for trace in plot(page, f"[data-figure={name}]")["data"] if trace.get("name") == "total")
        [zone] = zone_of(np.array([[*ring["x"], *ring["y"]]]), figure["zones"])
        assert zone in ("D1", "D2")
        expect(page.locator(f"[data-figure={name}] + figcaption b")).to_have_text(zone)


@pytest.mark.parametrize(
    ("unit_id", "trends", "figures", "words", "series"),
    [
        ("lab only", 8, 3, "Lab samples", "lab"),
        ("hydrogen only", 1, 0, "No fault type can be named", "monitor"),
        ("ester/A", 8, 0, "Duval triangle 3", "monitor"),
        ("dead monitor", 8, 3, "Condition unknown", "excluded"),
    ],
)
def test_each_kind_of_unit_gets_what_applies_to_it(page, reported, unit_id, trends, figures, words, series):
    open_unit(page, reported, unit_id)
    expect(page.locator(".trend.js-plotly-plot")).to_have_count(trends)
    expect(page.locator(".duval.js-plotly-plot")).to_have_count(figures)
    expect(page.locator("main")).to_contain_text(words)
    assert values(plot(page, "[data-gas=h2]"), series)


def test_an_old_report_says_so(page, reported):
    page.clock.set_fixed_time("2024-02-21T09:00Z")
    open_fleet(page, reported)
    expect(page.locator("#age")).to_be_hidden()
    page.clock.set_fixed_time("2024-02-27T09:00Z")
    page.reload()
    expect(page.locator("#age")).to_have_text("7 days old")
