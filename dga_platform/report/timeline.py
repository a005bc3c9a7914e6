"""One unit's alarms, answers, findings and maintenance as a single list, the newest first."""

from collections.abc import Iterator

import pandas as pd

from dga_platform.corrections import ANNOTATE, EXCLUDE, MERGE, REASSIGN, RENAME
from dga_platform.gases import FAULT_GASES, GAS_NAMES
from dga_platform.monitoring.due_dates import AT_ACT_SINCE
from dga_platform.monitoring.journal import ANSWERS, RAISES
from dga_platform.monitoring.rule_table import STATUS_WORDS
from dga_platform.report.rendering import number, sentence
from dga_platform.report.values import Row

ALARM, ANSWER, FINDING, MAINTENANCE = "alarm", "answer", "finding", "maintenance"
CORRECTED = {
    RENAME: "was renamed",
    MERGE: "was merged into",
    EXCLUDE: "was set aside",
    REASSIGN: "was reassigned to",
    ANNOTATE: "was annotated",
}
ALARM_EVENTS = (*RAISES, "eased", "closed", "sent", *ANSWERS)


def timeline(
    unit: Row, journal: list[Row], events: list[Row], gassing: list[Row], suspects: list[Row], corrections: list[Row]
) -> list[Row]:
    """Within a day, findings come before the alarms that they raise, and those before what people did."""
    entries = [
        *_findings(unit, gassing, suspects),
        *map(_from_journal, journal),
        *map(maintenance, events),
        *map(_correction, corrections),
    ]
    return sorted(entries, key=lambda entry: entry["day"])[::-1]


def _entry(day: pd.Timestamp, kind: str, what: str, details: str | None, **more: object) -> Row:
    return {"day": day, "kind": kind, "what": what, "details": details, "severity": None, "author": None} | more


def _findings(unit: Row, gassing: list[Row], suspects: list[Row]) -> Iterator[Row]:
    for event in gassing:
        rises = [f"{GAS_NAMES[gas]} {number(ppm)}" for gas in FAULT_GASES if (ppm := event[f"{gas}_ppm"])]
        fault = f", pointing to {event['fault']}" if event["fault"] else ""
        details = f"Since {event['started_on']:%F}: {', '.join(rises)} ppm{fault}"
        yield _entry(event["ended_on"], FINDING, "Gas was made", details)
    for doubt in suspects:
        yield _entry(doubt["day"], FINDING, f"Suspect sample: {doubt['flag']}", sentence(doubt["reason"]))
        if doubt["lifted_on"]:
            yield _entry(doubt["lifted_on"], FINDING, f"The sample of {doubt['day']:%F} was borne out", None)
    if unit["act_since"]:
        yield _entry(unit["act_since"], FINDING, "At act from this day", None)
    if unit["onset_on"]:
        earliest, latest = unit["onset_earliest"], unit["onset_latest"]
        spread = f"Or between {earliest:%F} and {latest:%F}" if earliest < latest else None
        yield _entry(unit["onset_on"], FINDING, f"{sentence(GAS_NAMES[unit['onset_gas']])} began to rise", spread)


def _from_journal(entry: Row) -> Row:
    event, words = entry["event"], entry["message"] and sentence(entry["message"])
    if event in ANSWERS:
        return answer(entry)
    if event == "status":
        fault = f", {entry['fault']}" if entry["fault"] not in (None, "N") else ""
        what = f"Judged {STATUS_WORDS[entry['severity']]}{fault}, through {entry['why']}"
        return _entry(entry["when"], FINDING, what, words and words.partition(AT_ACT_SINCE)[0])
    what = f"{sentence(entry['cause'])} alarm {event}"
    if entry["route"]:
        return _entry(entry["when"], ALARM, f"{what} to {entry['route']}", None)
    if event == "opened" and entry["opened_on"] and entry["opened_on"] < entry["day"]:
        what += f", as from {entry['opened_on']:%F}"
    return _entry(
        entry["when"], ALARM, what, words, severity=None if entry["cause"].startswith("monitor") else entry["severity"]
    )


def answer(entry: Row) -> Row:
    until = f" through {entry['shelved_until']:%F}" if entry["shelved_until"] else ""
    what = f"{sentence(entry['cause'])} alarm {entry['event']}{until}"
    return _entry(entry["when"], ANSWER, what, entry["message"], author=entry["author"])


def maintenance(event: Row) -> Row:
    what = sentence(event["event"]) + (f", finding {event['finding']}" if event["finding"] else "")
    return _entry(event["when"], MAINTENANCE, what, event["comment"], author=event["author"])


def _correction(row: Row) -> Row:
    subject = f"The sample of {row['named']} on {row['day']:%F}" if row["day"] else row["named"]
    what = " ".join(filter(None, [subject, CORRECTED[row["action"]], row["to_unit"]]))
    return _entry(row["when"], ANSWER, what, row["reason"], author=row["author"])
