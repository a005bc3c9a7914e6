"""Daily conditions into alarm episodes: one per unit and cause, opened once, updated when it worsens or eases."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from dga_platform.events import RETIRED
from dga_platform.monitoring.conditions import REVIEWED
from dga_platform.monitoring.rules import ACETYLENE, ACT, GASSING, HIGH_GAS, WATCH

MEMORY_DAYS = 30
WORSE_MULTIPLE = 1.5
UPDATE_COLUMNS = ["unit_id", "cause", "opened_on", "day", "change", "severity", "excess", "message", "rose_on"]
EASED = "no rule for act is met any more"
NOT_RUN = "the days after this were not run"
NEVER = pd.Timestamp("1900-01-01")


@dataclass
class _Episode:
    opened_on: pd.Timestamp
    severity: int
    excess: float
    rose_on: pd.Timestamp  # the newest lab sample reported to show more gas
    open_until: pd.Timestamp = NEVER
    act_until: pd.Timestamp = NEVER
    raised_on: pd.Timestamp = NEVER  # the last day on which a rule was met


def alarm_updates(
    days: pd.DatetimeIndex, conditions: pd.DataFrame, open_before: pd.DataFrame, day_before: pd.Timestamp = pd.NaT
) -> pd.DataFrame:
    """The openings, worsenings, easings and closings on `days`.

    `open_before` has the episodes open before the first day (unit_id, cause, opened_on, their `severity`, and the
    largest `excess` and newest `rose_on` reported). `conditions` starts MEMORY_DAYS before that day, which restores
    what they remember. `day_before` is the last day run before these: no episode bridges a longer gap than that.
    """
    episodes: dict[str, dict[str, _Episode]] = {}
    for row in open_before.itertuples():
        episodes.setdefault(row.unit_id, {})[row.cause] = _Episode(row.opened_on, row.severity, row.excess, row.rose_on)
    by_day: dict[pd.Timestamp, dict[str, dict[str, Any]]] = {day: {} for day in days}
    for row in conditions.itertuples():
        by_day.setdefault(row.day, {}).setdefault(row.unit_id, {})[row.cause] = row
    updates = []
    for day, today in sorted(by_day.items()):
        if day >= days[0]:
            if (day - day_before).days > MEMORY_DAYS:
                updates += _cut_off(episodes, day_before + pd.Timedelta(days=1))
            day_before = day
        for unit_id in sorted({*today, *(name for name, own in episodes.items() if own)}):
            own, found = episodes.setdefault(unit_id, {}), today.get(unit_id, {})
            if REVIEWED in found or RETIRED in found:
                _stop_lingering(own, monitors_too=RETIRED in found)
            if day >= days[0]:
                updates += [(unit_id, *update) for update in (*_wane(own, found, day), *_raise(own, found, day))]
            _remember(own, found, day)
    return pd.DataFrame(updates, columns=UPDATE_COLUMNS)


def _cut_off(episodes: dict[str, dict[str, _Episode]], day: pd.Timestamp) -> list[tuple]:
    closings = [
        (unit_id, cause, episode.opened_on, day, "closed", None, None, NOT_RUN, pd.NaT)
        for unit_id, own in episodes.items()
        for cause, episode in own.items()
    ]
    episodes.clear()
    return closings


def _stop_lingering(episodes: dict[str, _Episode], monitors_too: bool) -> None:
    for cause, episode in episodes.items():
        if monitors_too or not cause.startswith("monitor"):
            episode.open_until = episode.act_until = NEVER


def _wane(episodes: dict[str, _Episode], found: dict[str, Any], day: pd.Timestamp) -> list[tuple]:
    updates: list[tuple] = []
    for cause, episode in list(episodes.items()):
        condition = _condition(cause, episodes, found)
        if condition is None and day >= episode.open_until:
            updates.append((cause, episodes.pop(cause).opened_on, day, "closed", None, None, None, pd.NaT))
        elif condition and condition.severity < ACT == episode.severity and day >= episode.act_until:
            episode.severity, episode.excess, episode.raised_on = WATCH, max(episode.excess, condition.excess), day
            message = condition.message if condition.severity else EASED
            updates.append((cause, episode.opened_on, day, "eased", WATCH, condition.excess, message, pd.NaT))
    return updates


def _raise(episodes: dict[str, _Episode], found: dict[str, Any], day: pd.Timestamp) -> list[tuple]:
    updates: list[tuple] = []
    # In this order a rise opens its alarm before the level that it reached can open another.
    for cause, condition in sorted(found.items()):
        if not condition.severity:
            continue
        if episode := episodes.get(cause):
            if not _is_worse(cause, episode, condition, day):
                continue
            episode.severity, episode.excess = (
                max(episode.severity, condition.severity),
                max(episode.excess, condition.excess),
            )
        elif cause == HIGH_GAS and any(
            episodes[rise].severity >= condition.severity for rise in episodes.keys() & {ACETYLENE, GASSING}
        ):
            continue
        else:
            episodes[cause] = _Episode(day, condition.severity, condition.excess, condition.rose_on)
        if pd.notna(condition.rose_on):
            episodes[cause].rose_on = condition.rose_on
        opened_on, severity = episodes[cause].opened_on, episodes[cause].severity
        change = "worsened" if episode else "opened"
        updates.append(
            (cause, opened_on, day, change, severity, condition.excess, condition.message, condition.rose_on)
        )
    return updates


def _is_worse(cause: str, episode: _Episode, condition: Any, day: pd.Timestamp) -> bool:
    """More severe, rising again after a pause or in a new sample, or half as high again. Hovering is no news."""
    rises_again = cause in (ACETYLENE, GASSING) and (day - episode.raised_on).days > MEMORY_DAYS
    rises_again |= pd.notna(condition.rose_on) and not condition.rose_on <= episode.rose_on
    return bool(
        condition.severity > episode.severity or rises_again or condition.excess > WORSE_MULTIPLE * episode.excess
    )


def _condition(cause: str, episodes: dict[str, _Episode], found: dict[str, Any]) -> Any:
    """What keeps an episode open today, if anything. A rise that has left a high level keeps its alarm."""
    left_high = found.get(HIGH_GAS) if cause == GASSING and HIGH_GAS not in episodes else None
    return max(filter(None, [found.get(cause), left_high]), key=lambda each: each.severity, default=None)


def _remember(episodes: dict[str, _Episode], found: dict[str, Any], day: pd.Timestamp) -> None:
    for cause, episode in episodes.items():
        if day >= episode.opened_on and (condition := _condition(cause, episodes, found)):
            until = day + pd.Timedelta(days=condition.lingers_days)
            episode.open_until = max(episode.open_until, until)
            if condition.severity == ACT:
                episode.act_until = max(episode.act_until, until)
            if cause in found and found[cause].severity:
                episode.raised_on = day
