"""Daily conditions into alarm episodes: one per unit and cause, opened once, updated when it worsens."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dga_platform.monitoring.conditions import ACETYLENE, GASSING, HIGH_GAS, NO_DATA

GAS_QUIET_DAYS, MONITOR_QUIET_DAYS = 21, 7
MEMORY_DAYS = 30
WORSE_MULTIPLE = 1.5
UPDATE_COLUMNS = ["unit_id", "cause", "opened_on", "day", "change", "severity", "excess", "message"]


@dataclass
class _Episode:
    opened_on: pd.Timestamp
    excess: float
    held_on: pd.Timestamp
    severe_on: dict[int, pd.Timestamp] = field(default_factory=dict)

    def recent_severity(self, day: pd.Timestamp) -> int:
        return max((level for level, on in self.severe_on.items() if (day - on).days <= MEMORY_DAYS), default=0)


def alarm_updates(days: pd.DatetimeIndex, conditions: pd.DataFrame, open_before: pd.DataFrame) -> pd.DataFrame:
    """The openings, worsenings and closings on `days`.

    `open_before` has the episodes open before the first day (unit_id, cause, opened_on, and the largest `excess`
    reported). `conditions` starts MEMORY_DAYS before that day, which restores what those episodes remember.
    """
    episodes: dict[str, dict[str, _Episode]] = {}
    for row in open_before.itertuples():
        episodes.setdefault(row.unit_id, {})[row.cause] = _Episode(row.opened_on, row.excess, row.opened_on)
    by_day: dict[pd.Timestamp, dict[str, dict[str, Any]]] = {day: {} for day in days}
    for row in conditions.itertuples():
        by_day.setdefault(row.day, {}).setdefault(row.unit_id, {})[row.cause] = row
    updates = []
    for day, today in sorted(by_day.items()):
        for unit_id in sorted({*today, *(name for name, own in episodes.items() if own)}):
            own, found = episodes.setdefault(unit_id, {}), today.get(unit_id, {})
            if day >= days[0]:
                updates += [(unit_id, *update) for update in _advance(own, found, day)]
            _remember(own, found, day)
    return pd.DataFrame(updates, columns=UPDATE_COLUMNS)


def _advance(episodes: dict[str, _Episode], found: dict[str, Any], day: pd.Timestamp) -> list[tuple]:
    updates: list[tuple] = []
    for cause, episode in list(episodes.items()):
        quiet_days = MONITOR_QUIET_DAYS if cause.startswith("monitor") else GAS_QUIET_DAYS
        if not _holds(cause, episodes, found) and (day - episode.held_on).days >= quiet_days:
            updates.append((cause, episodes.pop(cause).opened_on, day, "closed", None, None, None))
    # In this order a rise opens its alarm before the level that it reached can open another.
    for cause, condition in sorted(found.items()):
        if not condition.severity:
            continue
        if cause not in episodes:
            if cause == HIGH_GAS and episodes.keys() & {ACETYLENE, GASSING}:
                continue
            episodes[cause], change = _Episode(day, condition.excess, day), "opened"
        elif _is_worse(cause, episodes[cause], condition, day):
            episodes[cause].excess, change = max(episodes[cause].excess, condition.excess), "worsened"
        else:
            continue
        updates.append(
            (cause, episodes[cause].opened_on, day, change, condition.severity, condition.excess, condition.message)
        )
    return updates


def _is_worse(cause: str, episode: _Episode, condition: Any, day: pd.Timestamp) -> bool:
    """More severe than lately, or half as high again as last reported. A level that only hovers is no news."""
    before = episode.recent_severity(day) if cause in (ACETYLENE, GASSING) else max(episode.recent_severity(day), 2)
    return bool(condition.severity > before or condition.excess > WORSE_MULTIPLE * episode.excess)


def _holds(cause: str, episodes: dict[str, _Episode], found: dict[str, Any]) -> bool:
    """A rise that has left a high level keeps its alarm, and a day without data clears no gas alarm."""
    left_high = cause == GASSING and HIGH_GAS in found and HIGH_GAS not in episodes
    return cause in found or left_high or (NO_DATA in found and not cause.startswith("monitor"))


def _remember(episodes: dict[str, _Episode], found: dict[str, Any], day: pd.Timestamp) -> None:
    for cause, episode in episodes.items():
        if day >= episode.opened_on and _holds(cause, episodes, found):
            episode.held_on = day
            if cause in found:
                episode.severe_on[found[cause].severity] = day
