"""How the fleet page counts, filters and groups its units."""

from collections import Counter
from typing import Any

import pandas as pd

from dga_platform.report.plan import NO_SITE
from dga_platform.report.values import Row
from dga_platform.report.verdict import WELL_MONITORED
from dga_platform.units import transformer_of

TONES = {3: "act", 2: "watch", 1: "routine", None: "unknown"}
ALARM_STATES = {"new": "Unanswered", "acknowledged": "Acknowledged", "shelved": "Shelved", "none": "No open alarm"}
# A unit's first verdict is news only if it raises an alarm, or a first run would list the whole fleet.
NEWS = ("worse", "new fault", "no data", "better", "data again")
WEEK = pd.Timedelta(days=7)


def tags_of(unit: Row) -> list[str]:
    """The groups that the tiles count, the status first. `unit` has its `alarms` and `doubts`."""
    groups = {
        TONES[unit["status"]]: True,
        "worse": unit["change"] in ("worse", "new fault"),
        "changed": unit["change"] in NEWS,
        "unanswered": any(alarm["state"] == "new" for alarm in unit["alarms"]),
        "doubt": bool(unit["doubts"]),
        "overdue": unit["resample_by"] < unit["day"],
        "due": unit["resample_by"] <= unit["day"] + WEEK,
        "monitor": unit["monitor_state"] not in WELL_MONITORED,
    }
    return [tag for tag, belongs in groups.items() if belongs]


def facets_of(unit: Row) -> dict[str, list[str]]:
    """The values by which each filter finds the unit, under the filter's name in the address."""
    return {
        "site": [unit["site"] or NO_SITE],
        "kind": [unit["kind"]],
        "status": [TONES[unit["status"]]],
        "alarm": sorted({alarm["state"] for alarm in unit["alarms"]}) or ["none"],
        "only": unit["tags"][1:],
    }


def fleet_overview(units: list[Row]) -> dict[str, Any]:
    return {
        "counts": Counter(tag for unit in units for tag in unit["tags"]),
        "sites": sorted({unit["site"] or NO_SITE for unit in units}, key=str.casefold),
        "kinds": sorted({unit["kind"] for unit in units}),
        "news": [unit for unit in units if {"unanswered", "changed"} & set(unit["tags"])],
        "has_compartments": any(transformer_of(unit["unit_id"]) != unit["unit_id"] for unit in units),
    }
