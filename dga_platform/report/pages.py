"""The fleet page and a page per unit."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from dga_platform.gases import FAULT_NAMES, GAS_NAMES, HYDROCARBONS
from dga_platform.outlook import NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS, chances_in_words, days_in_words
from dga_platform.report import plot_data
from dga_platform.report.content import Edition, UnitDetails
from dga_platform.report.duval_figures import FIGURES, POINT_KINDS
from dga_platform.report.rendering import records, render
from dga_platform.standards.verdicts import METHOD_NAMES

FLEET_PAGE = "index.html"
UNIT_FOLDER = "units"

Row = dict[str, Any]

_TONES = {3: "act", 2: "watch", 1: "routine", None: "unknown"}
_WORDS = {
    "faults": FAULT_NAMES,
    "gas_names": GAS_NAMES,
    "tones": _TONES,
    "statuses": {3: "Act", 2: "Watch", 1: "Routine", None: "No data"},
    "zones": FAULT_NAMES
    | {
        "S": "stray gassing",
        "O": "overheating below 250 °C",
        "C": "possible carbonisation of paper",
        "T3-H": "above 700 °C, in oil only",
        "D1|D2": "discharge of low or high energy",
        "ND": "not determined",
    },
    "level_methods": {
        "ieee_status": "IEEE C57.104-2019",
        "iec_typical": "IEC 60599 typical values",
        "dlt_attention": "DL/T 722-2014",
    },
    "type_methods": METHOD_NAMES,
}


def unit_file(unit_id: str) -> str:
    """A name that is the same every day and is safe on any file system, whatever the id holds."""
    readable = re.sub(r"[^a-z0-9]+", "-", unit_id.lower())[:40].strip("-") or "unit"
    return f"{readable}-{hashlib.sha256(unit_id.encode()).hexdigest()[:12]}.html"


def report_pages(
    edition: Edition,
    fleet: pd.DataFrame,
    open_alarms: pd.DataFrame,
    chunks: Iterable[tuple[Sequence[str], UnitDetails]],
) -> Iterator[tuple[str, str]]:
    """(path, HTML) for each unit, a chunk at a time, and last for the fleet. `fleet` is in rank order."""
    alarms = _by_unit(open_alarms)
    units = {row["unit_id"]: row for row in records(fleet)}
    for unit_id, unit in units.items():
        unit.update(file=unit_file(unit_id), alarms=alarms[unit_id])
        unit.update(to_upper=days_in_words(unit, UPPER_LIMIT_DAYS), to_next=days_in_words(unit, NEXT_LIMIT_DAYS))
        unit["chances"] = chances_in_words(unit)
        unit["tags"] = _tags(unit, edition.day)
    ranked = list(units.values())
    for before, unit, after in zip([None, *ranked], ranked, [*ranked[1:], None], strict=False):
        unit.update(before=before, after=after)
    shared = vars(edition) | _WORDS | {"unit_count": len(ranked), "unit_folder": UNIT_FOLDER}

    for unit_ids, details in chunks:
        series = plot_data.series_of(details)
        gases, methods, events, log = map(_by_unit, (details.gases, details.methods, details.events, details.alarm_log))
        for unit_id in unit_ids:
            unit = units[unit_id]
            measured = plot_data.measured_gases(series, unit_id)
            unit["trend_gas"] = unit["gas"] or unit["limit_gas"] or next(iter(measured), "h2")
            unit["sparkline"] = plot_data.sparkline(series["monitor"].of(unit_id), unit["trend_gas"])
            assessed = {row["gas"]: row for row in gases[unit_id]}
            present = {name for name, each in series.items() if len(each.of(unit_id))}
            plots = {
                "day": f"{edition.day:%F}",
                "gases": plot_data.PLOTTED_GASES,
                "flags": plot_data.FLAGS,
                "series": {name: each.packed(unit_id) for name, each in series.items()},
                "limits": {gas: [row["watch_ppm"], row["act_ppm"]] for gas, row in assessed.items()},
                "events": [{"ago": row["ago"], "label": row["event"]} for row in events[unit_id]],
                "figures": FIGURES,
                "kinds": POINT_KINDS,
            }
            html = render(
                "unit.html",
                **shared,
                root="../",
                unit=unit,
                plotted=[*measured, "thc"] if set(HYDROCARBONS) <= set(measured) else measured,
                present=present,
                assessed=assessed,
                verdicts={row["basis"]: row for row in methods[unit_id]},
                events=events[unit_id],
                alarm_log=log[unit_id],
                plots=plots,
            )
            yield f"{UNIT_FOLDER}/{unit['file']}", html

    counts = Counter(tag for unit in ranked for tag in unit["tags"])
    yield FLEET_PAGE, render("fleet.html", **shared, units=ranked, counts=counts)


def _tags(unit: Row, day: pd.Timestamp) -> list[str]:
    """The groups that the fleet page counts and filters by."""
    groups = {
        _TONES[unit["status"]]: True,
        "worse": unit["change"] in ("worse", "new fault"),
        "alarm": bool(unit["alarms"]),
        "due": unit["resample_by"] <= day + pd.Timedelta(days=7),
        "monitor": unit["monitor_state"] not in ("ok", "no monitor"),
    }
    return [tag for tag, belongs in groups.items() if belongs]


def _by_unit(frame: pd.DataFrame) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in records(frame):
        rows[row["unit_id"]].append(row)
    return rows
