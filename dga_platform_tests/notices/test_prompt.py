"""From a reading to a message, without waiting for the night."""

import time

import dagster as dg
import pandas as pd
import pytest

from dga_platform.pipeline.prompt import run_promptly, waiting_input
from dga_platform.workspace import Workspace
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, lab, load, monitor, results, rows, stepped
from dga_platform_tests.intake.monitors import Monitors, analysis, listed
from dga_platform_tests.operations.processes import started, wait_until
from dga_platform_tests.running import run_stages


@pytest.mark.mainly("postgresql")
def test_the_nightly_run_leaves_the_same_tables_as_if_nothing_had_run_earlier(
    make_workspace, database_url, monkeypatch
):
    monitors = pd.concat([stepped(monitor("arc", 60, per_day=6), 0.7, c2h2=40, h2=100), monitor("calm", 60)])
    early = [monitors[monitors.index > 1], lab("late", [400, 200]), lab("untouched", [400, 20], h2=120)]
    arrivals = [monitors[(monitors.index < 1) & (monitors.index > 0.3)], lab("late", [3], c2h2=95), monitors]
    monkeypatch.setattr(Workspace, "today", lambda _: LAST)
    calm, prompt = make_workspace(QUICK), make_workspace(QUICK, database_url)
    for workspace in (calm, prompt):
        load(workspace, "readings", *early)
        run_stages(workspace, LAST - 4 * DAY, LAST - DAY)
        assert waiting_input(workspace) is None
    judged = []
    for readings in arrivals:
        for workspace in (calm, prompt):
            load(workspace, "readings", readings)
        assert waiting_input(prompt)
        judged.append(run_promptly(prompt)["units"])
        assert waiting_input(prompt) is None
    status = rows(prompt, "fleet_status").set_index("unit_id")
    assert judged == [4, 1, 2] and set(status.day) == {LAST}
    assert status.status.to_dict() == {"arc": 3, "late": 3, "untouched": 2, "calm": 1}
    for workspace in (calm, prompt):
        run_stages(workspace, LAST - 3 * DAY, LAST)
    found, expected = results(prompt), results(calm)
    # An open alarm keeps the words in which it was told.
    for each in (found, expected):
        del each["alarms"]["message"]
    assert_same(found, expected)
    assert_same(*({name: rows(each, name) for name in ("alarm_updates", "fleet_ranking")} for each in (prompt, calm)))


def test_the_real_daemon_goes_from_a_dropped_file_and_from_a_device_to_a_message(make_workspace, webhook):
    healthy = {"h2": 12, "ch4": 5, "c2h6": 4, "c2h4": 2, "c2h2": 0, "co": 300, "co2": 2500}
    now = pd.Timestamp.now("UTC").tz_localize(None).floor("s")
    with Monitors({"SIML1": analysis(now, **healthy | {"h2": 600, "c2h4": 250, "c2h2": 400})}) as device:
        settings = f'{webhook.setting}poll_cron = "* * * * *"\n{QUICK}{listed("polled", device.ports[0])}'
        workspace = make_workspace(settings)
        yesterday = workspace.today() - DAY
        age = (LAST - yesterday).days
        load(workspace, "readings", monitor("polled", 30, last=yesterday), lab("filed", [age + 300]))
        run_stages(workspace, yesterday)
        with started("dga", "ui", "--port", postgres.free_port(), cwd=workspace.home):
            lab("filed", [age + 6], c2h2=95).to_csv(workspace.inbox / "readings" / "lab.csv", index=False)
            wait_until(lambda: {"filed", "polled"} <= {each.get("unit_id") for each in webhook.messages}, 300)
            with dg.DagsterInstance.get() as instance:
                wait_until(lambda: all(run.is_finished for run in instance.get_runs()))
                runs, imports = len(instance.get_runs()), len(rows(workspace, "imports"))
                time.sleep(12)
                assert (len(instance.get_runs()), len(rows(workspace, "imports"))) == (runs, imports)
    assert {each["event"] for each in webhook.messages} == {"alarm opened"}
