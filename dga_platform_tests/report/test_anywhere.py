"""Back, a phone and paper, in Chromium and in Firefox."""

import re
import subprocess

from dga_platform.report.pages import unit_file
from dga_platform_tests.report.fleet import ARCING, OLD
from dga_platform_tests.running import installed

A4_WIDTH_POINTS, MARGIN_POINTS = 595, 25
LISTED = "[...document.querySelectorAll('#fleet tbody a')].map((link) => link.textContent)"
FIRST_IN_VIEW = (
    "[...document.querySelectorAll('tr[data-key]')].find((row) => row.getBoundingClientRect().bottom > 1).dataset.key"
)
TOO_WIDE = """[...document.querySelectorAll('main :is(td, th, p, dd, h1, h2, .tile, .main-svg), .bar *')]
    .filter((each) => each.getBoundingClientRect().right > innerWidth
        || each.scrollWidth > each.clientWidth + 1 && each.matches('td'))
    .map((each) => each.textContent)"""


def address(workspace, page):
    return (workspace.reports / (page if page.endswith(".html") else f"units/{unit_file(page)}")).as_uri()


def test_back_and_a_shared_link_lead_to_the_same_place(tab, lab_fleet):
    def place():
        return tab.run(LISTED), tab.run(FIRST_IN_VIEW), tab.run("document.querySelector('select[name=status]').value")

    tab.open(address(lab_fleet, "index.html"))
    tab.click("button.tile[value=routine]")
    tab.click("#fleet th:nth-child(2) button")
    tab.click("[data-more=fleet]")
    tab.run("document.querySelector('#fleet tr[data-key=T120]').scrollIntoView()")
    left = place()
    assert len(left[0]) == 145 and left[0][2:5] == ["T000", "T001", "T002"] and left[1:] == ("T120", "routine")

    tab.click("#fleet tr[data-key=T123] a")
    assert tab.run("document.querySelector('h1').textContent") == "T123"
    tab.back()
    assert place() == left

    link = tab.run("location.href")
    tab.open("about:blank")
    tab.resize(390)
    tab.open(link)
    assert place() == left


def test_every_page_fits_a_phone(tab, reported, lab_fleet):
    tab.resize(390)
    for workspace, page in [
        *((reported, each) for each in ("plan.html", "summary.html", ARCING)),
        (lab_fleet, OLD),
        (reported, "index.html"),
    ]:
        tab.open(address(workspace, page))
        assert tab.run("[innerWidth, document.documentElement.scrollWidth <= innerWidth]") == [390, True]
        assert tab.run(TOO_WIDE) == [], page
    widths = tab.run("[...document.querySelector('#fleet tbody tr').cells].map((cell) => cell.offsetWidth)")
    assert min(widths) > 0 and widths[4] > 300 and widths[8] > 300  # why, and the alarms


def test_a_swipe_on_a_plot_scrolls_the_page(browser, lab_fleet):
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    page.goto(address(lab_fleet, OLD))
    hydrogen = page.locator("[data-gas=h2]")
    hydrogen.evaluate("plot => plot.scrollIntoView({block: 'center'})")
    before = page.evaluate("scrollY"), hydrogen.evaluate("plot => plot.layout.xaxis.range")
    finger = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
        finger.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 150 + 6 * step, "y": 400 - 20 * step}]}
        )
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.evaluate("scrollY") > before[0] + 50
    assert hydrogen.evaluate("plot => plot.layout.xaxis.range") == before[1]
    page.close()


def printed(tab, url):
    """Each word on the paper, with its left and right edges."""
    tab.open(url)
    found = subprocess.run(
        [installed("pdftotext"), "-bbox", "-", "-"], input=tab.pdf(), capture_output=True, check=True
    )
    words = re.findall(r'xMin="([\d.]+)" yMin="[\d.]+" xMax="([\d.]+)"[^>]*>([^<]*)</word>', found.stdout.decode())
    assert all(MARGIN_POINTS < float(left) < float(right) < A4_WIDTH_POINTS - MARGIN_POINTS for left, right, _ in words)
    return [(word, round(float(left))) for left, _, word in words]


def test_a_unit_prints_whole_and_the_same_from_any_window(tab, lab_fleet):
    papers = []
    for width in (390, 960, 1280):
        tab.resize(width)
        papers.append(printed(tab, address(lab_fleet, OLD)))
    assert papers[0] == papers[1] == papers[2]
    words = [word for word, _ in papers[0]]
    assert words.count("2005") == words.count("2020") == 8 and "3,900.25" in words
    assert tab.run("document.querySelector('.trend').layout.autosize")


def test_the_fleet_prints_every_row_and_column(tab, lab_fleet):
    tab.resize(960)
    words = [word for word, _ in printed(tab, address(lab_fleet, "index.html"))]
    assert {f"T{number:03}" for number in range(143)} | {"acknowledged", "shelved"} <= set(words)
    assert words.count("Rank") > 1
    assert len(tab.run(LISTED)) == 100
