"""The columns that say how long there is, and the one way in which they are put in words."""

from collections.abc import Mapping
from typing import Any

# The gases whose upper limit can put a unit at act.
ACTING_GASES = ("h2", "ch4", "c2h4", "c2h2")
NEXT_LIMIT_DAYS = ("days_to_limit_earliest", "days_to_limit", "days_to_limit_latest")
UPPER_LIMIT_DAYS = ("days_to_upper_limit_earliest", "days_to_upper_limit", "days_to_upper_limit_latest")
CHANCE_DAYS = {f"chance_in_{days}_days": days for days in (7, 30, 90)}


def days_in_words(unit: Mapping[str, Any], columns: tuple[str, ...]) -> str | None:
    """For a row of `fleet_ranking` with None for nulls, as in "12 (8 to 20)"."""
    earliest, likely, latest = (unit[name] for name in columns)
    if earliest is None:
        return None
    if likely is None:
        return f"{earliest:.0f} or more"
    if likely == 0:
        return "over"
    return f"{likely:.0f} ({earliest:.0f} {'or more' if latest is None else f'to {latest:.0f}'})"


def chances_in_words(unit: Mapping[str, Any]) -> str | None:
    chances = [unit[name] for name in CHANCE_DAYS]
    return None if None in chances else " / ".join(f"{chance:.0%}" for chance in chances)
