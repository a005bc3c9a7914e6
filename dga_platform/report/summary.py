"""A period in brief, for a manager: what got worse and better, what was done, what waited and what is overdue."""

import statistics
from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from dga_platform.monitoring.journal import ANSWERS, RAISES
from dga_platform.monitoring.rules import ACT, NO_DATA, WATCH
from dga_platform.report import timeline
from dga_platform.report.content import Period
from dga_platform.report.values import Row, records

ANSWERED, WAITING, LAPSED = "answered", "waiting", "closed unanswered"
HOUR = pd.Timedelta(hours=1)


def summary(period: Period, units: list[Row]) -> dict[str, Any]:
    """`units` are the fleet's rows on the period's last day, in rank order, each with its `tags`."""
    earlier = {row["unit_id"]: row for row in records(period.earlier)}
    moves = defaultdict(list)
    for unit in units:
        before = earlier.get(unit["unit_id"], {"status": None, "is_known": False, "was_at_act": False})
        if move := _move(before, unit["status"]):
            passed = before["was_at_act"] and ACT not in (before["status"], unit["status"])
            moves[move].append(
                unit | {"was": before["status"], "was_known": before["is_known"], "passed_through_act": passed}
            )
    journal = records(period.journal)
    waits = [wait for wait in alarm_waits(journal, period.until) if (wait["ended_on"] or period.first) >= period.first]
    unanswered = {
        (unit["unit_id"], each["cause"]): each for unit in units for each in unit["alarms"] if each["state"] == "new"
    }
    waits = [wait for wait in waits if wait["outcome"] != WAITING] + _still_waiting(unanswered, waits)
    answers = [entry for entry in journal if entry["event"] in ANSWERS and entry["day"] >= period.first]
    done = [timeline.answer(entry) | {"unit_id": entry["unit_id"]} for entry in answers]
    done += [timeline.maintenance(event) | {"unit_id": event["unit_id"]} for event in records(period.events)]
    return {
        "period": period,
        "moves": moves,
        "before": Counter(row["status"] for row in earlier.values() if row["is_known"]),
        "done": sorted(done, key=lambda entry: entry["day"], reverse=True),
        "waits": _waits_by_severity(waits),
        "waiting": sorted(
            (wait for wait in waits if wait["outcome"] == WAITING),
            key=lambda wait: (-wait["severity"], wait["opened_on"]),
        ),
        "overdue": [unit for unit in units if "overdue" in unit["tags"]],
        "by_site": _sites(units, moves, Counter(period.samples.unit_id)),
    }


def _move(before: Row, now: int | None) -> str | None:
    """Losing sight of a unit is not an improvement."""
    was = before["status"]
    if now is NO_DATA:
        return None if was is NO_DATA else "worse"
    if now > was if was else now >= WATCH:
        return "worse"
    return "better" if (was and now < was) or (before["was_at_act"] and now < ACT) else None


def alarm_waits(journal: list[Row], until: pd.Timestamp) -> list[Row]:
    """Each wait runs, by the clock, from an opening or worsening to the first answer, or to the alarm's closing."""
    waiting: dict[tuple[str, str], Row] = {}
    waits: list[Row] = []
    for entry in journal:
        alarm, at = (entry["unit_id"], entry["cause"]), entry["recorded_at"] or entry["day"]
        if entry["event"] in RAISES:
            wait = waiting.setdefault(alarm, entry | {"raised_at": at, "ended_on": None, "outcome": WAITING})
            wait["severity"] = max(wait["severity"], entry["severity"])
        elif alarm in waiting and entry["event"] in ("closed", *ANSWERS):
            outcome = LAPSED if entry["event"] == "closed" else ANSWERED
            waits.append(waiting.pop(alarm) | {"ended_on": entry["day"], "ended_at": at, "outcome": outcome})
    waits += [wait | {"ended_at": until} for wait in waiting.values()]
    return [wait | {"hours": max((wait["ended_at"] - wait["raised_at"]) / HOUR, 0)} for wait in waits]


def _still_waiting(unanswered: dict[tuple[str, str], Row], waits: list[Row]) -> list[Row]:
    """Which alarms are new is the `alarms` view's to say. One that no entry raised has come back from the shelf."""
    hours = {(wait["unit_id"], wait["cause"]): wait["hours"] for wait in waits if wait["outcome"] == WAITING}
    return [alarm | {"outcome": WAITING, "hours": hours.get(key)} for key, alarm in unanswered.items()]


def _waits_by_severity(waits: list[Row]) -> list[Row]:
    rows = []
    for severity in (ACT, WATCH):
        own = [wait for wait in waits if wait["severity"] == severity]
        hours = [wait["hours"] for wait in own if wait["outcome"] == ANSWERED]
        outcomes = Counter(wait["outcome"] for wait in own)
        rows.append(
            {
                "severity": severity,
                "answered": outcomes[ANSWERED],
                "median_hours": statistics.median(hours) if hours else None,
                "longest_hours": max(hours, default=None),
                "waiting": outcomes[WAITING],
                "lapsed": outcomes[LAPSED],
            }
        )
    return rows


def _sites(units: list[Row], moves: dict[str, list[Row]], samples: Counter[str]) -> dict[str | None, Counter[str]]:
    """Counts of units by tag and by move, and of samples. The site of the first-ranked unit comes first."""
    sites: dict[str | None, Counter[str]] = defaultdict(Counter)
    for unit in units:
        sites[unit["site"]].update(["units", *unit["tags"]], samples=samples[unit["unit_id"]])
    for move, moved in moves.items():
        for unit in moved:
            sites[unit["site"]][f"got {move}"] += 1
    return sites
