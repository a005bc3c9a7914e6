import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.report.content import Period
from dga_platform.report.summary import summary
from dga_platform_tests.running import dga

FIRST = pd.Timestamp("2024-02-01")


def summed(statuses=(), journal=(), alarms=()):
    """`statuses` has (unit, before, now, whether at act between), and `journal` (unit, event, hours after FIRST)."""
    entries = pd.DataFrame(list(journal), columns=["unit_id", "event", "hours"])
    at = FIRST + pd.to_timedelta(entries.pop("hours").astype(float), "h")
    entries = entries.assign(recorded_at=at, day=at.dt.normalize(), when=at.dt.normalize(), cause="gassing", severity=3)
    earlier = [(name, before, True, was_at_act) for name, before, _, was_at_act in statuses]
    period = Period(
        FIRST,
        FIRST,
        earlier=pd.DataFrame(earlier, columns=["unit_id", "status", "is_known", "was_at_act"]),
        samples=pd.DataFrame(columns=["unit_id"]),
        events=pd.DataFrame(),
        journal=entries.assign(shelved_until=None, message=None, author="someone"),
        until=FIRST + pd.Timedelta(hours=200),
    )
    usual = {"site": None, "tags": [], "alarms": [], "status": 1}
    units = [usual | {"unit_id": name, "status": now} for name, _, now, _ in statuses]
    new = {"cause": "gassing", "state": "new", "severity": 3, "opened_on": FIRST}
    return summary(period, units + [usual | {"unit_id": name, "alarms": [new | {"unit_id": name}]} for name in alarms])


def test_what_got_worse_and_better():
    worse = [("up", 1, 2, False), ("lost", 2, None, False), ("found high", None, 2, False), ("peaked", 1, 2, True)]
    better = [("down", 3, 2, True), ("mended", 1, 1, True)]
    moves = summed(
        [*worse, *better, ("same", 3, 3, True), ("found well", None, 1, False), ("unseen", None, None, False)]
    )["moves"]
    assert [unit["unit_id"] for unit in moves["worse"]] == [name for name, *_ in worse]
    assert [(unit["unit_id"], unit["passed_through_act"]) for unit in moves["better"]] == [
        ("down", False),
        ("mended", True),
    ]


def test_a_wait_runs_from_the_first_raise_to_the_first_answer():
    journal = [
        *[("before", "opened", -90), ("before", "acknowledged", -50), ("ignored", "opened", -40)],
        *[("a", "opened", 0), ("a", "worsened", 2), ("a", "acknowledged", 10), ("a", "shelved", 11)],
        *[("a", "worsened", 20), ("a", "closed by hand", 24), ("b", "opened", 30), ("b", "shelved", 130)],
        *[("gone", "opened", 140), ("gone", "closed", 150)],
    ]
    found = summed(journal=journal, alarms=["ignored", "b"])
    expected = {"severity": 3, "answered": 3, "median_hours": 10, "longest_hours": 100, "waiting": 2, "lapsed": 1}
    assert found["waits"][0] == expected
    assert {wait["unit_id"]: wait["hours"] for wait in found["waiting"]} == {"ignored": 240, "b": None}


def test_the_period_can_be_chosen(in_lab_fleet):
    dga("report", "--day", "2024-02-20", "--since", "2024-02-20")
    page = (in_lab_fleet.reports / "2024-02-20" / "summary.html").read_text("utf-8")
    assert "Compared with <time>2024-02-19</time>." in page and "<b>1</b>Lab samples taken" in page
    with pytest.raises(UserError, match="after the report's day"):
        dga("report", "--since", "2024-03-01")
