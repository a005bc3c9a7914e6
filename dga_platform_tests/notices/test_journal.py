"""What is new, worse or to be sent is decided against what people have been shown."""

import random
from contextlib import contextmanager, suppress

import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.pipeline.prompt import run_promptly
from dga_platform_tests.fleets import DAY, LAST, QUICK, changed, lab, load, monitor, rows
from dga_platform_tests.running import dga, run_stages


def judge(workspace, first=LAST, last=LAST):
    for until in ("alarms", "fleet_status"):
        run_stages(workspace, first, last, until=until)


def heard(webhook):
    return [(each["event"], each["unit_id"]) for each in webhook.messages]


@pytest.mark.parametrize("ppm", [39, 255])
def test_a_shelved_alarm_is_new_again_when_the_rest_of_its_day_is_worse(make_workspace, webhook, ppm):
    workspace, calm = make_workspace(webhook.setting), monitor("a", 40, per_day=6)
    load(workspace, "readings", calm[calm.index > 1])
    judge(workspace, LAST - DAY, LAST - DAY)
    load(workspace, "readings", changed(calm, lambda left: left < 1, c2h2=8)[calm.index > 0.5])
    judge(workspace)
    dga("alarms", "shelve", "a", "--days", 30, "-m", "looks small")
    answered = rows(workspace, "journal")
    load(workspace, "readings", changed(calm, lambda left: left < 1, c2h2=ppm)[calm.index < 0.5])
    judge(workspace)
    assert rows(workspace, "alarms").state.tolist() == ["new"]
    assert heard(webhook) == [("alarm opened", "a"), ("alarm worsened", "a")]
    pd.testing.assert_frame_equal(rows(workspace, "journal").head(len(answered)), answered, check_dtype=False)


def test_more_gas_in_a_new_sample_worsens_an_acknowledged_alarm(make_workspace, webhook):
    workspace, samples = make_workspace(webhook.setting), lab("a", [400, 200, 20, 0], c2h4=[5, 5, 450, 650])
    load(workspace, "readings", samples.head(3))
    judge(workspace, LAST - 20 * DAY, LAST - 20 * DAY)
    dga("alarms", "ack", "a")
    load(workspace, "readings", samples)
    judge(workspace, LAST - 19 * DAY)
    [alarm] = rows(workspace, "alarms").itertuples()
    assert alarm.state == "new" and "650" in alarm.message and heard(webhook) == [("alarm worsened", "a")]


@pytest.mark.mainly("postgresql")
def test_a_week_old_sample_is_this_mornings_news_and_a_first_backfill_is_not(make_workspace, database_url, webhook):
    workspace = make_workspace(webhook.setting, database_url)
    load(workspace, "readings", lab("late", [400, 200]), lab("known", [400, 5], c2h2=[0, 60]), lab("calm", [300, 0]))
    judge(workspace, LAST - 9 * DAY)
    assert webhook.messages == [] and "No status or fault has changed" in dga("status", "--since", "2024-01-01").stdout
    load(workspace, "readings", lab("late", [7], c2h2=95))
    judge(workspace, LAST - 7 * DAY)
    assert heard(webhook) == [("alarm opened", "late")]
    assert rows(workspace, "fleet_status", change="worse").unit_id.tolist() == ["late"]
    assert "1 worse" in dga("status").stdout
    since = dga("status", "--since", f"{workspace.today():%F}").stdout
    assert "late data" in since and "known" not in since


def test_a_change_of_status_says_what_brought_it(workspace):
    def newest_why():
        judge(workspace, LAST - DAY)
        return rows(workspace, "journal", event="status").why.iloc[-1]

    samples = lab("a", [400, 200, 0], c2h2=[0, 0, 60])
    load(workspace, "readings", samples.head(2))
    judge(workspace, LAST - DAY, LAST - DAY)
    load(workspace, "readings", samples)
    assert newest_why() == "new readings"
    load(workspace, "readings", samples.assign(c2h2_ppm=0))
    assert newest_why() == "a correction"


def test_closing_an_act_alarm_needs_a_reason_and_clears_the_unit(workspace):
    load(workspace, "readings", lab("a", [400, 3], c2h2=[0, 60]))
    judge(workspace)
    assert dga("alarms", "close", "a").exit_code == 2
    dga("alarms", "close", "a", "-m", "tap changer leak, repaired")
    assert rows(workspace, "alarms").state.tolist() == ["closed"]
    assert rows(workspace, "alarm_actions")[["action", "comment"]].values.tolist() == [
        ["closed", "tap changer leak, repaired"]
    ]


def test_the_report_tells_the_whole_history_of_an_alarm_that_is_over_a_year_old(make_workspace):
    workspace = make_workspace(QUICK)
    load(workspace, "readings", lab("a", [900, 400], c2h2=[0, 60]))
    run_stages(workspace, LAST - 400 * DAY, LAST - 400 * DAY, until="alarms")
    dga("alarms", "ack", "a", "-m", "inspection is planned")
    run_stages(workspace, LAST - 399 * DAY, LAST)
    assert any("inspection is planned" in path.read_text() for path in workspace.reports.glob("units/*.html"))


def test_status_says_how_old_an_old_fleet_is(workspace):
    load(workspace, "readings", lab("a", [300, 0]))
    judge(workspace)
    assert (
        f"{(workspace.today() - LAST).days:,} days old, and its newest sample is of 2024-06-20" in dga("status").stdout
    )


def test_running_a_day_long_before_leaves_todays_alarm_as_it_is(workspace):
    load(workspace, "readings", lab("a", [400, 100, 95, 10, 5], c2h2=[0, 60, 60, 3, 3]), lab("b", [400, 9], co=1500))
    judge(workspace)
    dga("alarms", "ack", "b")
    before = rows(workspace, "alarms").query("state != 'closed'").values.tolist()
    judge(workspace, LAST - 92 * DAY, LAST - 92 * DAY)
    assert str(rows(workspace, "alarms").query("state != 'closed'").values.tolist()) == str(before)


class Killed(BaseException):
    pass


@contextmanager
def killed_at(workspace, commits):
    left = iter(range(commits, -1000, -1))

    def die(connection):
        if connection.get_execution_options().get("writes") and next(left) <= 0:
            connection.connection.rollback()
            raise Killed

    sa.event.listen(workspace.warehouse.engine, "commit", die)
    with suppress(Killed):
        yield
    sa.event.remove(workspace.warehouse.engine, "commit", die)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.mainly("0")
def test_whatever_happens_every_opening_and_worsening_is_sent_and_no_answer_is_lost(make_workspace, webhook, seed):
    workspace, chance = make_workspace(webhook.setting), random.Random(seed)
    today, units = workspace.today(), ["a", "b", "c"]
    age = (LAST - today).days
    load(workspace, "readings", *(lab(unit, [age + 400, age + 200]) for unit in units))
    judge(workspace, today - 6 * DAY, today - DAY)
    imports, comments, before, journal, told = [], [], {}, rows(workspace, "journal"), 0

    def bring():
        # There are few days to choose from, so many of these are corrections.
        sample = lab(chance.choice(units), [age + chance.choice([1, 3, 5])], c2h2=chance.choice([0, 1.5, 1.5, 40, 150]))
        load(workspace, "readings", sample)
        imports.append(rows(workspace, "imports").import_id.max())

    def undo():
        if imports:
            assert dga("import", "--undo", imports.pop()).exit_code == 0

    def die():
        with killed_at(workspace, chance.randrange(14)):
            run_promptly(workspace)

    def rerun():
        judge(workspace, today - chance.randint(3, 6) * DAY, today - chance.randint(1, 3) * DAY)

    for step in range(10):
        webhook.status = chance.choice([200, 200, 503])
        for act in (chance.choice([bring, bring, bring, undo]), chance.choice([die, die, rerun])):
            act()
        webhook.status = 200
        run_promptly(workspace)
        run_stages(workspace, today - 6 * DAY, today - DAY, until="alarms")

        news, told = (
            {(each.get("unit_id"), each.get("cause")) for each in webhook.messages[told:]},
            len(webhook.messages),
        )
        now = {
            (row.unit_id, row.cause): row for row in rows(workspace, "alarms").query("state != 'closed'").itertuples()
        }
        for key, alarm in now.items():
            if key not in before or alarm.severity > before[key].severity:
                assert key in news and alarm.state == "new", (step, alarm)
            elif key not in news:
                assert alarm.state == before[key].state, (step, alarm)
        at_act = set(rows(workspace, "fleet_status", status=3).unit_id)
        assert at_act <= {unit for (unit, _), alarm in now.items() if alarm.severity == 3}

        if now:
            comments.append(f"answer {step}")
            dga(
                "alarms",
                *chance.choice([["ack"], ["shelve", "--days", 9]]),
                *chance.choice(list(now)),
                "-m",
                comments[-1],
            )
        before = {
            (row.unit_id, row.cause): row for row in rows(workspace, "alarms").query("state != 'closed'").itertuples()
        }
        assert rows(workspace, "alarm_actions").comment.tolist() == comments and rows(workspace, "outbox").empty
        journal, earlier = rows(workspace, "journal"), journal
        pd.testing.assert_frame_equal(journal.head(len(earlier)), earlier, check_dtype=False)
    assert comments and told
