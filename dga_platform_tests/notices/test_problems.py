"""Nothing fails in silence."""

import subprocess
import sys

import dagster as dg
import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.orchestration import runs
from dga_platform.pipeline.notices import health
from dga_platform.pipeline.transformers import fault_model, forecasts, imputed
from dga_platform_tests.fleets import DAY, LAST, QUICK, lab, load, monitor, rows, stepped
from dga_platform_tests.running import dga, run_stages, watch


def assert_told_everywhere(workspace, webhook, kind, words):
    with pytest.raises(dg.Failure, match=words):
        watch()
    assert kind in set(rows(workspace, "pipeline_health").problem)
    status = dga("status")
    assert status.exit_code == 3 and words in status.stderr
    assert sum(words in each["text"] for each in webhook.messages) == 1
    dga("report")
    assert words in (workspace.reports / "index.html").read_text()


def assert_mended(workspace):
    assert watch().skip_message == "Everything is fresh" and dga("status").exit_code == 0


@pytest.fixture
def running(make_workspace, webhook):
    workspace = make_workspace(webhook.setting + QUICK)
    load(workspace, "readings", lab("a", [300, 0]))
    run_stages(workspace, LAST)
    return workspace


def test_a_refused_file_shows_until_it_is_dismissed_and_a_misplaced_one_until_it_is_moved(running, webhook):
    (running.inbox / "readings" / "notes.csv").write_text("shopping\nmilk\n")
    run_stages(running, LAST, until="readings")
    assert_told_everywhere(running, webhook, "refused file", "notes.csv was not loaded")
    dga("dismiss", "inbox/readings/notes.csv", "-m", "not ours")
    assert_mended(running)
    (running.inbox / "lab.csv").touch()
    assert_told_everywhere(running, webhook, "misplaced file", "lab.csv is in no folder")
    (running.inbox / "lab.csv").unlink()
    assert_mended(running)
    with pytest.raises(UserError, match="has no problem"):
        dga("dismiss", "inbox/lab.csv")


def test_a_source_that_fails_or_brings_nothing_for_weeks_shows(running, webhook, make_workspace, monkeypatch):
    source = f'[[sql_sources]]\nname = "lims"\nurl = "sqlite:///{running.home}/lims.db"\nquery = "SELECT * FROM oil"\n'
    workspace = make_workspace(webhook.setting + QUICK + source)
    load(workspace, "readings", lab("a", [300, 0]))
    run_stages(workspace, LAST)
    assert_told_everywhere(workspace, webhook, "failing source", "lims")
    lab("b", [0]).to_sql("oil", f"sqlite:///{running.home}/lims.db", index=False)
    run_stages(workspace, LAST)
    assert_mended(workspace)
    monkeypatch.setattr(health, "now", lambda: pd.Timestamp.now("UTC") + 15 * DAY)
    assert_told_everywhere(workspace, webhook, "quiet source", "has brought nothing since")


def test_a_typo_in_the_settings_is_told_by_the_last_good_routes_and_blocks_no_backup(running, webhook, tmp_path):
    (running.home / "dga.toml").write_text("run_att = 1\n" + webhook.setting)
    assert_told_everywhere(running, webhook, "settings", "run_att: no such setting")
    dga("db", "backup", tmp_path / "backup")
    (running.home / "dga.toml").write_text(webhook.setting)
    assert_mended(running)


@pytest.mark.parametrize("stage", [imputed.imputed_values, forecasts.forecasts, fault_model.fault_model])
def test_todays_verdicts_publish_when_an_optional_stage_fails(make_workspace, monkeypatch, stage):
    workspace = make_workspace(QUICK)
    load(workspace, "readings", stepped(monitor("a", 60), 1, c2h2=60, h2=200))
    run_stages(workspace, LAST - DAY)
    monkeypatch.setitem(vars(stage), "compute", lambda _: 1 / 0)
    with pytest.raises(UserError, match=f"{stage.name} failed: ZeroDivisionError"):
        dga("run")
    [unit] = rows(workspace, "fleet_status").itertuples()
    assert (unit.day, unit.status) == (LAST, 3) and rows(workspace, "alarms").severity.max() == 3
    page = (workspace.reports / "index.html").read_text()
    assert "2024-06-20" in page and f"{stage.name} failed" in page


HOLD = """
import sys, time
from dga_platform.orchestration.runs import alive
from dga_platform.workspace import Workspace
with alive(Workspace.from_environment(), sys.argv[1]):
    print(flush=True)
    time.sleep(60)
"""


def test_a_run_is_cleared_once_its_process_is_gone_or_it_never_began(workspace, monkeypatch):
    with dg.DagsterInstance.ephemeral() as instance:
        waiting, unborn = (
            instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED)).run_id for _ in range(2)
        )

        def dead():
            runs.fail_dead_runs(workspace, instance)
            return {run.run_id for run in instance.get_runs() if run.is_failure}

        with subprocess.Popen([sys.executable, "-c", HOLD, waiting], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            assert dead() == set()
            with monkeypatch.context() as later:
                later.setattr(runs, "STARTING_SECONDS", -86_400)
                assert dead() == {unborn}
            process.kill()
        assert dead() == {unborn, waiting}
