import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.monitoring.rules import RULES
from dga_platform.monitoring.settings import SamplingSettings
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import LAST, lab, load, monitor, rows, stepped
from dga_platform_tests.report.test_commands import as_json
from dga_platform_tests.running import dga, run_stages


@pytest.fixture(autouse=True)
def _today_is_the_day_run(monkeypatch):
    monkeypatch.setattr(Workspace, "today", lambda _: LAST)


def planned(*words):
    return [(each["unit_id"], each["state"]) for each in as_json("plan", *words)]


def days_to_go(workspace):
    return (rows(workspace, "sample_plan").set_index("unit_id").due_on - LAST).dt.days.to_dict()


@pytest.mark.mainly("postgresql")
def test_the_plan_goes_site_by_site_and_an_import_ticks_a_sample_off(any_workspace):
    samples = [lab("late", [800, 400]), lab("soon", [800, 350]), lab("fresh", [400, 5])]
    samples += [lab("T1/A/x", [400, 10], c2h2=[0, 60]), lab("paper", [600, 200], co=1500)]
    load(any_workspace, "readings", *samples)
    sites = {"unit_id": ["late", "paper", "soon", "T1"], "site": ["East", "East", "West", "West"]}
    load(any_workspace, "units", pd.DataFrame(sites))
    run_stages(any_workspace, LAST, until="fleet_status")
    assert days_to_go(any_workspace) == {"late": -35, "soon": 15, "fresh": 360, "T1/A/x": -3, "paper": -18}
    assert planned() == [("T1/A/x", "overdue"), ("soon", "due"), ("paper", "overdue"), ("late", "overdue")]
    assert planned("--site", "west", "--days", 14) == [("T1/A/x", "overdue")]
    assert {each["unit_id"] for each in as_json("plan") if "furans" in each["tests"]} == {"paper"}
    assert [name for name, rule in RULES.items() if "furans" in rule.action] == ["carbon oxides high"]

    # Only a sample that is newer than the last, and not of the future, counts.
    load(any_workspace, "readings", lab("late", [3], h2=16), lab("soon", [600]), lab("paper", [-36500], co=1500))
    assert [each for each in planned() if each[1] == "taken"] == [("late", "taken")]
    assert "late" not in dga("plan").stdout and "2 overdue, 1 due within 30 days; 1 taken" in dga("plan").stdout
    run_stages(any_workspace, LAST, until="fleet_status")
    assert days_to_go(any_workspace)["late"] == 362 and rows(any_workspace, "sample_plan").taken_at.isna().all()


def test_a_sample_falls_overdue_though_no_day_is_run(workspace, monkeypatch):
    load(workspace, "readings", lab("a", [700, 300]))
    run_stages(workspace, LAST, until="fleet_status")
    assert planned() == []
    monkeypatch.setattr(Workspace, "today", lambda _: LAST + pd.Timedelta(days=66))
    assert planned() == [("a", "overdue")] and "66 days ago" in dga("plan").stderr


def test_the_users_intervals_set_the_due_dates(make_workspace):
    workspace = make_workspace(
        "[sampling]\nroutine_days = 500\nwatch_days = 100\n"
        'rules = { "acetylene rising" = 3 }\nunits = { T1 = 60, arc = 90 }'
    )
    samples = [lab("calm", [400, 10]), lab("T1/A", [400, 10]), lab("high", [400, 10], h2=120)]
    arcing = [stepped(monitor("arc", 60), 2, c2h2=60, h2=200), lab("arc", [0])]
    load(workspace, "readings", *samples, *arcing)
    run_stages(workspace, LAST, until="fleet_status")
    assert days_to_go(workspace) == {"calm": 490, "T1/A": 50, "high": 90, "arc": 3}


def test_no_graver_status_is_sampled_less_often_and_a_wrong_setting_is_named(make_workspace):
    assert all(SamplingSettings().days_between_samples(rule) == rule.sample_every for rule in RULES.values())
    assert max(map(SamplingSettings(routine_days=20).days_between_samples, RULES.values())) == 20
    assert SamplingSettings(watch_days=20).days_between_samples(RULES["not cleared"]) == 20
    with pytest.raises(UserError, match=r"sampling\.rules: .*no rule 'hi gas'"):
        make_workspace('[sampling.rules]\n"hi gas" = 30')
