"""Entries of the journal as messages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

ACT = 3
SEVERITY_WORDS = {2: "watch", ACT: "act"}
# More than so many at once become one summary, which tells this many in full.
FLOOD, TOLD_IN_FULL = 10, 5
ALARM_EVENTS = {"opened": "alarm opened", "worsened": "alarm worsened", "reminder": "alarm unanswered"}
PROBLEM_EVENTS = {"failed": "run failed", "interrupted": "stale", "overdue": "stale"}


@dataclass(frozen=True)
class Message:
    event: str
    title: str  # never holds users' text, since some services read a title as markup
    text: str
    details: dict[str, Any] = field(default_factory=dict)
    is_urgent: bool = False


def messages_for(entries: Sequence[Any]) -> list[tuple[Message, Sequence[Any]]]:
    """Each message with the entries that it tells of, the gravest first."""
    entries = sorted(entries, key=lambda entry: (-(entry.severity or 0), entry.entry_id))
    digests = [entry for entry in entries if entry.event == "digest"]
    rest = [entry for entry in entries if entry.event != "digest"]
    told = [(_summary(rest), rest)] if len(rest) > FLOOD else [(message_for(entry), [entry]) for entry in rest]
    return [*told, *((message_for(entry), [entry]) for entry in digests)]


def message_for(entry: Any) -> Message:
    if entry.event == "digest":
        return Message("digest", "DGA: the morning's digest", entry.message, {"day": f"{entry.day}"})
    if entry.event == "problem":
        event = PROBLEM_EVENTS.get(entry.cause, "problem")
        return Message(event, "DGA: the platform needs attention", entry.message, {"asset": entry.subject})
    event = ALARM_EVENTS[entry.event]
    details = {"unit_id": entry.subject, "cause": entry.cause, "severity": entry.severity, "message": entry.message}
    details |= {"day": f"{entry.day}", "opened_on": f"{entry.opened_on}"}
    title = f"DGA: {SEVERITY_WORDS[entry.severity]} {event}"
    return Message(event, title, f"{entry.subject}: {event}: {entry.message}", details, entry.severity == ACT)


def _summary(entries: Sequence[Any]) -> Message:
    each = [message_for(entry) for entry in entries]
    urgent = sum(message.is_urgent for message in each)
    lines = [f"{len(each)} notices, {urgent} of them act alarms.", *(message.text for message in each[:TOLD_IN_FULL])]
    others = [entry.subject for entry in entries[TOLD_IN_FULL:] if entry.severity == ACT]
    lines += [f"Also at act: {', '.join(dict.fromkeys(others))}."] * bool(others)
    lines.append("`dga alarms` and `dga status` list the rest.")
    details = {"notices": [{"event": message.event, **message.details} for message in each]}
    return Message("summary", f"DGA: {len(each)} notices", "\n".join(lines), details, urgent > 0)
