import pytest

from dga_platform.errors import UserError
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, load, monitor, rows
from dga_platform_tests.running import dga, run_stages

UNIT = "<!channel> T1"


def arcing():
    """Acetylene steps up on the fifth day from the end, and again on the last."""
    readings = monitor(UNIT, 40)
    return readings.assign(c2h2_ppm=readings.c2h2_ppm + 10 * (readings.index < 5) + 30 * (readings.index < 1))


def run_live(workspace, days_ago):
    load(workspace, "readings", arcing().loc[lambda each: each.index > days_ago])
    run_stages(workspace, LAST - days_ago * DAY, until="alarms")


def state(workspace):
    return rows(workspace, "alarms", cause="acetylene").state.item()


@pytest.mark.mainly("postgresql")
def test_an_acknowledgement_survives_reruns_and_backfills_but_not_a_worsening(any_workspace):
    run_live(any_workspace, 2)
    assert state(any_workspace) == "new"
    dga("alarms", "ack", UNIT, "-m", "sample \x1b[2Jtaken")
    run_stages(any_workspace, LAST - 10 * DAY, LAST - 2 * DAY, until="alarms")
    assert rows(any_workspace, "alarms")[["opened_on", "state"]].values.tolist() == [[LAST - 4 * DAY, "acknowledged"]]
    assert "sample  [2Jtaken" in dga("alarms").stdout
    run_live(any_workspace, 0)
    assert state(any_workspace) == "new"


@pytest.mark.mainly("postgresql")
def test_an_alarm_is_shelved_from_today_however_old_its_samples_until_its_time_is_up(any_workspace, monkeypatch):
    workspace, today = any_workspace, any_workspace.today()
    run_live(workspace, 4)
    done = dga("alarms", "shelve", UNIT, "acetylene", "--days", 30, "-m", "outage")
    assert done.stdout.endswith(f"through {today + 30 * DAY:%F}\n")
    assert UNIT not in dga("alarms").stdout and "outage" in dga("alarms", "--all").stdout
    run_live(workspace, 2)
    assert state(workspace) == "shelved"
    monkeypatch.setattr(Workspace, "today", lambda _: today - 2 * DAY)
    dga("alarms", "shelve", UNIT, "--days", 1, "-m", "outage")
    assert state(workspace) == "new"
    with pytest.raises(UserError, match="has these open: 'acetylene'"):
        dga("alarms", "ack", UNIT, "gassing")
    with pytest.raises(UserError, match="no open alarm"):
        dga("alarms", "ack", "nobody")


def test_the_webhook_hears_each_opening_and_worsening_once(make_workspace, webhook, caplog):
    workspace = make_workspace(webhook.setting)
    run_live(workspace, 5)
    webhook.status = 503
    run_live(workspace, 4)
    assert webhook.messages == [] and "HTTP 503" in caplog.text and "secret-token" not in caplog.text
    webhook.status = 200
    run_live(workspace, 3)
    run_stages(workspace, LAST - 20 * DAY, LAST - 3 * DAY, until="alarms")
    run_live(workspace, 0)
    run_live(workspace, 0)
    assert [(each["event"], each["day"]) for each in webhook.messages] == [
        ("alarm opened", "2024-06-16"),
        ("alarm worsened", "2024-06-20"),
    ]
    assert webhook.messages[0]["unit_id"] == UNIT and webhook.messages[0]["text"].startswith("&lt;!channel&gt;")


def test_the_webhook_hears_nothing_of_backfilled_history(make_workspace, webhook):
    workspace = make_workspace(webhook.setting)
    load(workspace, "readings", arcing().loc[lambda each: each.index > 1])
    for last in (LAST - 3 * DAY, LAST - DAY):
        run_stages(workspace, LAST - 10 * DAY, last, until="alarms")
    assert len(rows(workspace, "alarms")) == 1 and webhook.messages == []
