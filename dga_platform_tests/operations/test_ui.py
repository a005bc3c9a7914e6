"""What a data engineer sees and does in `dga ui`, with its own daemon. The tests share one workspace, in order."""

import os
import re
import shutil
import signal
import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import dagster as dg
import pandas as pd
import pytest
import requests
from dagster._core.scheduler.instigation import InstigatorStatus

from dga_platform.pipeline import plan
from dga_platform.pipeline.progress import RUN_LOCK
from dga_platform.series import cleaning
from dga_platform.workspace import Workspace
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, LAST, lab, load, monitor, rows, stepped
from dga_platform_tests.operations.dagster_ui import browsing
from dga_platform_tests.operations.processes import started, wait_until
from dga_platform_tests.running import dga

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
JOBS, SENSORS = (
    "locations/dga_platform.orchestration.definitions/jobs",
    "locations/dga_platform.orchestration.definitions/sensors",
)
LATE_DATA = "transformers_late_data"


class Site:
    def __init__(self, workspace):
        self.workspace, self.yesterday = workspace, workspace.today() - DAY
        self.port, self.services = postgres.free_port(), ExitStack()
        self.url = f"http://127.0.0.1:{self.port}"

    def lab(self, unit_id, days_ago, **levels):
        return lab(unit_id, [days + (LAST - self.yesterday).days for days in days_ago], **levels)

    def start(self):
        def answers():
            with suppress(requests.ConnectionError):
                return requests.get(f"{self.url}/server_info", timeout=60).ok

        self.process = self.services.enter_context(started("dga", "ui", "--port", self.port, cwd=self.workspace.home))
        self.instance = self.services.enter_context(dg.DagsterInstance.get())
        wait_until(answers)
        # The prompt path would take in what the tests leave for other runs.
        wait_until(lambda: self.stop_sensor("new_input"))

    def stop_sensor(self, name):
        """True once it has stayed stopped, since a tick under way writes the sensor's state too."""
        state = self.state_of(name)
        if state.is_running:
            self.instance.update_instigator_state(state.with_status(InstigatorStatus.STOPPED))
            time.sleep(2)
        return not state.is_running

    def state_of(self, name):
        states = self.instance.all_instigator_state
        return wait_until(lambda: [each for each in states() if each.name == name and each.instigator_data])[0]

    def tick(self, sensor):
        """Has the daemon evaluate a sensor now, and returns the tick."""
        state, asked_at = self.state_of(sensor), time.time()

        def evaluated():
            newest = self.instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=1)
            if newest and newest[0].timestamp > asked_at:
                return newest[0].status.value != "STARTED" and newest[0]
            long_ago = state.instigator_data._replace(last_tick_timestamp=1.0, last_tick_start_timestamp=1.0)
            self.instance.update_instigator_state(state.with_data(long_ago))
            return None

        return wait_until(evaluated)

    def runs(self):
        return [run for run in self.instance.get_runs() if run.job_name not in ("prompt", "upkeep")]

    def run_of(self, action):
        """The one run that this starts, once it has ended."""
        before = len(self.runs())
        action()
        wait_until(lambda: len(self.runs()) > before and self.runs()[0].is_finished)
        assert len(self.runs()) == before + 1
        return self.runs()[0]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("ui")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DGA_HOME", str(home))
        patch.setenv("DAGSTER_HOME", str(home / "dagster"))
        # Half a day away, so that the nightly run does not come in between.
        hour = (pd.Timestamp.now("UTC").hour + 12) % 24
        (home / "dga.toml").write_text(
            f'run_at = "{hour:02}:00"\n[forecast]\ncandidates = ["smoothed_trend", "no_change"]\n'
        )
        with Workspace(home) as workspace:
            site = Site(workspace)
            arcing = stepped(monitor("a", 400, site.yesterday), 1, c2h2=60, h2=200)
            load(
                workspace, "readings", arcing, monitor("b", 400, site.yesterday), site.lab("watched", [400, 9], co=1500)
            )

            def clean(work, real=cleaning.clean):
                found = real(work)
                found.days.loc[(found.days.unit_id == "b") & (found.days.day == site.yesterday - DAY), "h2_ppm"] = -1
                return found

            with pytest.MonkeyPatch.context() as spoiling:
                spoiling.setattr(cleaning, "clean", clean)
                dga("run", "--from", f"{site.yesterday - DAY:%F}")
            with site.services:
                site.start()
                yield site


@pytest.fixture(scope="module")
def ui(site):
    with browsing(site.url) as ui:
        yield ui


@pytest.fixture(autouse=True)
def _blank_page(ui):
    ui.leave()


def test_the_bar_of_partitions_begins_last_year(site, ui):
    first = pd.Timestamp(site.workspace.today().year - 1, 1, 1)
    ui.open("assets/diagnoses?view=partitions")
    ui.shows(f"{first:%F}", f"Missing ({(site.workspace.today() - first).days + 1 - 2})", "Materialized (2)")


def test_each_partition_of_a_range_shows_its_own_day(site, ui):
    for day, routine in [(site.yesterday - DAY, "2"), (site.yesterday, "1")]:
        ui.open(f"assets/diagnoses?view=partitions&partition={day:%F}")
        ui.figure("units at routine", routine)
    ui.figure("units at act", "1")


def test_a_check_shows_each_expectation_with_its_rows_and_a_failing_one(ui):
    ui.open("assets/cleaned_days?view=checks")
    ui.shows("Failed: cleaned_days: h2_ppm is at least 0", "checked_rows", "failing_rows", '"h2_ppm":-1')
    ui.open("assets/fault_model?view=checks")
    ui.shows(re.compile(r"[1-9]\d* expectations hold"))
    ui.open("assets/report?view=checks")
    ui.shows("No checks defined")


def test_a_view_shows_its_columns(ui):
    ui.open("assets/fleet_ranking")
    ui.shows("Columns", "previous_status")


def test_a_day_long_before_changes_neither_todays_alarm_nor_the_model_shown(site, ui):
    def open_alarms():
        return rows(site.workspace, "alarms").query("state != 'closed'").to_csv(index=False)

    def versions():
        return rows(site.workspace, "models").query("name == 'forecast'").version

    dga("alarms", "ack", "watched")
    before, stored = open_alarms(), versions()
    ui.open(f"{JOBS}/transformers_daily")
    assert site.run_of(lambda: ui.materialise(site.yesterday - 95 * DAY)).is_success
    assert open_alarms() == before and "acknowledged" in before
    assert len(versions()) == len(stored) + 1
    ui.open("assets/forecast_models")
    ui.figure("current version", stored.max())
    ui.shows("scores beside its rivals'", "smoothed_trend", "no_change")


def test_a_graph_with_no_data_and_a_day_that_is_not_ready_are_skipped_with_a_note(site, ui):
    ui.open(f"{JOBS}/meters_daily")
    run = site.run_of(lambda: ui.materialise(site.yesterday))
    ui.open(f"runs/{run.run_id}?logs=Skipped")
    ui.shows("Skipped: nothing has been imported for the meters graph")
    ui.open("assets/alarms")
    run = site.run_of(lambda: ui.materialise(site.yesterday - 9 * DAY, button="Materialize"))
    ui.open(f"runs/{run.run_id}?logs=Skipped")
    ui.shows("Skipped: alarms needs")
    assert dga("status").exit_code == 0


def test_an_unreadable_file_is_a_warning_in_its_run(site, ui):
    (site.workspace.inbox / "readings" / "notes.csv").write_text("shopping\nmilk\n")
    ui.open("assets/readings")
    run = site.run_of(lambda: ui.materialise(site.yesterday, button="Materialize"))
    ui.open(f"runs/{run.run_id}?logs=notes.csv")
    ui.shows("notes.csv was not loaded: ", re.compile("^WARNING$"))
    (site.workspace.inbox / "readings" / "notes.csv").unlink()


def test_a_backfill_from_the_graph_runs_once_and_stays_stopped(site, ui):
    before = len(site.runs())
    with site.workspace.warehouse.exclusive("cleaning"):  # which holds the run in its second stage
        ui.open("asset-groups/transformers")
        ui.materialise(site.yesterday - 200 * DAY, site.yesterday - 140 * DAY)
        wait_until(lambda: len(plan.unfinished_days(site.workspace, "transformers")) == 61)
        assert site.tick(LATE_DATA).skip_reason == "A run is under way"
        ui.open(f"runs/b/{site.runs()[0].tags['dagster/backfill']}")
        ui.press("expand_more")
        ui.page.get_by_role("menuitem", name="Cancel").click()
        ui.page.get_by_role("dialog").get_by_role("button", name="Cancel backfill").click()
        wait_until(lambda: site.runs()[0].status == dg.DagsterRunStatus.CANCELED)
    assert site.tick(LATE_DATA).skip_reason == "No day is stale or unfinished"
    assert len(site.runs()) == before + 1 and dga("status").exit_code == 0


def test_stale_days_show_alike_everywhere_and_a_failed_repair_is_tried_again_later(site, ui):
    def execute(database, statement):
        with closing(sqlite3.connect(site.workspace.home / database, timeout=60)) as connection, connection:
            connection.execute(statement)

    load(site.workspace, "readings", site.lab("watched", [5], co=1600))
    site.tick("freshness_watch")
    ui.open(f"{SENSORS}/freshness_watch")
    ui.page.get_by_text("View", exact=True).first.click()
    ui.shows("Late or corrected data has not yet reached")
    ui.open("assets/diagnoses?view=events")
    ui.figure("problem", "late data")
    ui.leave()
    assert "Late or corrected data has not yet reached" in dga("status").output

    execute("warehouse.db", "CREATE TRIGGER full BEFORE INSERT ON diagnoses BEGIN SELECT RAISE(FAIL, 'no room'); END")
    assert site.run_of(lambda: site.tick(LATE_DATA)).is_failure
    execute("warehouse.db", "DROP TRIGGER full")
    site.tick(LATE_DATA)
    ui.open(f"{SENSORS}/{LATE_DATA}")
    ui.press("0 runs requested")
    ui.shows("The last attempt did not succeed; the next is in")
    ui.leave()
    execute("dagster/history/runs.db", "UPDATE runs SET update_timestamp = DATETIME(update_timestamp, '-11 minutes')")
    assert site.run_of(lambda: site.tick(LATE_DATA)).is_success
    assert site.tick("freshness_watch").skip_reason == "Everything is fresh"


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("{gases: [H2, xenon]}", "xenon is not one of"),
        ("{through: 1/2/24}", "1/2/24"),
        ("{gases: [H2], minutes: 0.00001}", "The time budget ended before any trial did"),
    ],
)
def test_tuning_says_what_is_wrong(site, ui, config, said):
    ui.open(f"{JOBS}/tuning_job/playground/setup?config=ops: {{search_hyperparameters: {{config: {config}}}}}")
    run = site.run_of(lambda: ui.press("Launch Run"))
    assert run.is_failure
    ui.open(f"runs/{run.run_id}?logs=type:STEP_FAILURE")
    ui.shows(said)


def test_a_run_that_waited_for_the_lock_when_the_terminal_was_closed_is_cleared(site, ui):
    with site.workspace.warehouse.exclusive(RUN_LOCK):
        ui.open(f"{JOBS}/transformers_daily")
        ui.materialise(site.yesterday)
        wait_until(lambda: list(site.workspace.home.glob(".runs/*.began")))
        os.killpg(site.process.pid, signal.SIGHUP)
        site.process.wait()
        site.services.close()
    site.start()
    site.tick("freshness_watch")
    ui.open(f"runs/{site.runs()[0].run_id}?logs=type:RUN_FAILURE")
    ui.shows("The process of this run has ended.")
    assert site.tick(LATE_DATA).skip_reason == "No day is stale or unfinished"
