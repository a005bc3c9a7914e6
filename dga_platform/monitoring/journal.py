"""What to add to the journal: the difference between what people have been shown and what is now known."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from dga_platform.monitoring.alarms import MEMORY_DAYS, NOT_RUN, WORSE_MULTIPLE

Entry = dict[str, Any]
Alarm = tuple[str, str]  # a unit and a cause
RAISES = ("opened", "worsened")
ANSWERS = ACKNOWLEDGED, SHELVED, CLOSED = "acknowledged", "shelved", "closed by hand"
FIGURES = ("opened_on", "severity", "excess", "rose_on", "message")
# An alarm that came and went within so many days, all between two looks, was a spike.
BRIEF_DAYS = 2


def alarm_entries(
    shown: Mapping[Alarm, Entry], updates: pd.DataFrame, now: pd.DataFrame, day: pd.Timestamp
) -> list[Entry]:
    """`shown` has, for each alarm that is open in the journal, its `severity`, and the newest `day`, `excess` and
    `rose_on` of its openings and worsenings. `updates` has the rows of `alarm_updates` for the days since the journal
    last looked, and `now` the alarms that are open on `day`, with that day's figures."""
    shown, entries = dict(shown), []

    def see(alarm: Alarm, on: pd.Timestamp, figures: Entry | None, is_worsening: bool = False) -> None:
        before = shown.get(alarm)
        if (event := _event(before, figures, on, is_worsening)) is None:
            return
        entries.append({"event": event, "subject": alarm[0], "cause": alarm[1], "day": on, **(figures or {})})
        if figures is None:
            del shown[alarm]
        elif before and event == "eased":
            shown[alarm] = before | {"severity": figures["severity"]}
        else:
            shown[alarm] = figures | {"day": on, "excess": max(figures["excess"], before["excess"] if before else 0)}

    for update in _lasting(updates).to_dict("records"):
        figures = None if update["change"] == "closed" else {name: update.get(name) for name in FIGURES}
        see((update["unit_id"], update["cause"]), update["day"], figures, update["change"] == "worsened")
    still_open = {
        (row["unit_id"], row["cause"]): {name: row[name] for name in FIGURES} for row in now.to_dict("records")
    }
    for alarm in sorted({*shown, *still_open}):
        see(alarm, day, still_open.get(alarm))
    return entries


def _lasting(updates: pd.DataFrame) -> pd.DataFrame:
    """In order. An episode that only a gap in the days run has cut in two goes on."""
    episode = updates.groupby(["unit_id", "cause", "opened_on"])
    is_whole = episode.change.transform("first").eq("opened") & episode.change.transform("last").eq("closed")
    was_brief = is_whole & ((episode.day.transform("max") - updates.opened_on).dt.days <= BRIEF_DAYS)
    return updates[~was_brief & (updates.message != NOT_RUN)].sort_values(["day", "unit_id", "cause", "opened_on"])


def _event(before: Entry | None, now: Entry | None, day: pd.Timestamp, is_worsening: bool) -> str | None:
    if before is None or now is None:
        return "opened" if now else "closed" if before else None
    if now["severity"] < before["severity"]:
        return "eased"
    has_grown = now["excess"] > WORSE_MULTIPLE * before["excess"]
    # A sample that shows more gas is news on the day that it comes in, whenever it was taken.
    rose_again = pd.notna(now["rose_on"]) and not (pd.notna(before["rose_on"]) and now["rose_on"] <= before["rose_on"])
    after_a_pause = is_worsening and (day - before["day"]).days > MEMORY_DAYS
    return "worsened" if now["severity"] > before["severity"] or has_grown or rose_again or after_a_pause else None
