import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from dga_platform.workspace import Workspace
from dga_platform_tests.report.browsers import Chromium, Firefox
from dga_platform_tests.report.fleet import ARCING, COMMENT, DAY, SETTINGS, import_fleet, import_lab_fleet
from dga_platform_tests.running import dga, installed, run_stages


@pytest.fixture(scope="package")
def reported(tmp_path_factory):
    """A workspace that has run five days. Tests leave its tables and its newest report as they are."""
    home = tmp_path_factory.mktemp("reported")
    (home / "dga.toml").write_text(SETTINGS)
    with pytest.MonkeyPatch.context() as patch, Workspace(home) as workspace:
        patch.setenv("DGA_HOME", str(home))
        import_fleet(home)
        run_stages(workspace, DAY - pd.Timedelta(days=4), DAY)
        dga("alarms", "ack", ARCING, "acetylene", "--comment", COMMENT)
        dga("report")
        patch.undo()
        yield workspace


@pytest.fixture(scope="package")
def lab_fleet(tmp_path_factory):
    """150 units at three sites, with lab samples only, and an alarm in each state. Tests leave it as it is."""
    home = tmp_path_factory.mktemp("lab_fleet")
    (home / "dga.toml").write_text(SETTINGS)
    with pytest.MonkeyPatch.context() as patch, Workspace(home) as workspace:
        patch.setenv("DGA_HOME", str(home))
        import_lab_fleet(workspace)
        run_stages(workspace, DAY - pd.Timedelta(days=2), DAY)
        dga("alarms", "ack", "answered", "-m", "=1+1")
        dga("alarms", "shelve", "on the shelf", "-m", "outage planned")
        dga("report")
        patch.undo()
        yield workspace


@pytest.fixture
def in_lab_fleet(lab_fleet, monkeypatch):
    """Points `dga` at it."""
    monkeypatch.setenv("DGA_HOME", str(lab_fleet.home))
    return lab_fleet


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    started = Firefox(installed("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox"))
    yield started
    started.close()


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """Each browser in turn."""
    found = (
        Chromium(request.getfixturevalue("page")) if request.param == "chromium" else request.getfixturevalue("firefox")
    )
    found.open("about:blank")
    found.resize(1280)
    return found


@pytest.fixture(scope="module")
def browser():
    chromium = installed("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """An offline tab. Any script error, blocked resource or request beyond the disk fails the test."""
    problems = []
    tab = browser.new_page(offline=True, viewport={"width": 1440, "height": 900}, timezone_id="Asia/Shanghai")
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield tab
    tab.close()
    assert problems == []
