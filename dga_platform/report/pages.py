"""The report's pages: one per unit, the plan, the summary and the fleet."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import pandas as pd

from dga_platform.equipment import TANKS
from dga_platform.fluids import AS_MINERAL
from dga_platform.gases import FAULT_GASES, FAULT_NAMES, GAS_NAMES, GASES, HYDROCARBONS
from dga_platform.monitoring.wording import span
from dga_platform.quantities import QUANTITIES
from dga_platform.report import fleet, plot_data
from dga_platform.report.content import Edition, Period, Plan, UnitRecords, UnitSeries
from dga_platform.report.duval_figures import FIGURES, POINT_KINDS
from dga_platform.report.folder import STATIC, Draft, Page, Staging
from dga_platform.report.oil import GRADE_TONES
from dga_platform.report.plan import NO_SITE
from dga_platform.report.rendering import fingerprint, render
from dga_platform.report.samples import measured, result_in_words, shown_results
from dga_platform.report.story import Story, stories
from dga_platform.report.summary import summary
from dga_platform.report.values import Row, by_unit, records
from dga_platform.standards import compartments
from dga_platform.standards.verdicts import METHOD_NAMES
from dga_platform.units import transformer_of

FLEET_PAGE, PLAN_PAGE, SUMMARY_PAGE = "index.html", "plan.html", "summary.html"
UNIT_FOLDER = "units"
# These move though nothing has happened to the unit. Its page takes them from edition.js, or not at all.
NOT_ON_UNIT_PAGE = ("day", "rank", "risk", "outlook_on")

_WORDS = {
    "faults": FAULT_NAMES,
    "fault_gases": FAULT_GASES,
    "gas_names": GAS_NAMES,
    "formulas": {
        "h2": "H₂", "ch4": "CH₄", "c2h6": "C₂H₆", "c2h4": "C₂H₄", "c2h2": "C₂H₂", "co": "CO", "co2": "CO₂",
        "o2": "O₂", "n2": "N₂", "h2o": "H₂O",
    },
    "tones": fleet.TONES,
    "statuses": {3: "Act", 2: "Watch", 1: "Routine", None: "No data"},
    "alarm_states": fleet.ALARM_STATES,
    "no_site": NO_SITE,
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
    "type_methods": METHOD_NAMES | compartments.METHOD_NAMES,
    "quantities": QUANTITIES,
    "grade_tones": GRADE_TONES,
    "figure_names": list(FIGURES),
    "unit_folder": UNIT_FOLDER,
    "result_in_words": result_in_words,
    "shown_results": shown_results,
    "span": span,
    "transformer_of": transformer_of,
}  # fmt: skip


def unit_file(unit_id: str) -> str:
    """A name that is the same every day and is safe on any file system, whatever the id holds."""
    readable = re.sub(r"[^a-z0-9]+", "-", unit_id.lower())[:40].strip("-") or "unit"
    return f"{readable}-{hashlib.sha256(unit_id.encode()).hexdigest()[:12]}.html"


class Chunk(NamedTuple):
    """Some units, among them all of each one's transformer."""

    edition: Edition
    ranking: pd.DataFrame
    open_alarms: pd.DataFrame
    found: UnitRecords
    series: UnitSeries
    staging: Staging


def unit_pages(chunk: Chunk) -> tuple[list[Page], list[Row]]:
    """The pages, built, and each unit as the lists show it."""
    units = (row | {"file": unit_file(row["unit_id"])} for row in records(chunk.ranking))
    told = list(stories(units, by_unit(chunk.open_alarms), chunk.found))
    drawn = plot_data.series_of(chunk.series, chunk.found.methods.merge(chunk.ranking[["unit_id", "sampled_on"]]))
    of_transformer, beside = defaultdict(list), plot_data.measured_beside(chunk.series.measured)
    for story in sorted(told, key=lambda story: story.unit["unit_id"].split("/")):
        of_transformer[transformer_of(story.unit["unit_id"])].append(story.unit)
    pages: list[Page] = []
    for story in told:
        unit_id = story.unit["unit_id"]
        name, draft = _unit_page(chunk.edition, story, drawn, beside[unit_id], of_transformer[transformer_of(unit_id)])
        pages.append((name, chunk.staging.build(name, draft)))
    return pages, [_listed(story, drawn) for story in told]


def fleet_pages(edition: Edition, listed: Iterable[Row], plan: Plan | None, period: Period) -> Iterator[Page]:
    """Those that link to the units' pages."""
    ranked = sorted(listed, key=itemgetter("rank"))
    units = {unit["unit_id"]: unit for unit in ranked}
    shared = vars(edition) | _WORDS | fleet.fleet_overview(ranked) | {"units": ranked, "unit_named": units}
    yield f"{STATIC}/edition.js", _edition_script(edition, ranked)
    if plan:
        samples = records(plan.samples)
        states = Counter(sample["state"] for sample in samples)
        yield PLAN_PAGE, render("plan.html", **shared, plan=plan, samples=samples, states=states)
    yield SUMMARY_PAGE, render("summary.html", **shared | summary(period, ranked))
    yield FLEET_PAGE, render("fleet.html", **shared)


def _listed(story: Story, drawn: dict[str, plot_data.Series]) -> Row:
    """The unit as the lists show it."""
    unit: Row = story.unit | {"alarms": story.alarms}
    gases = plot_data.measured_gases(drawn, unit["unit_id"]) or [row["gas"] for row in story.gases]
    unit["trend_gas"] = unit["gas"] or unit["limit_gas"] or next(iter(gases), "h2")
    unit["sparkline"] = plot_data.sparkline(drawn["monitor"].of(unit["unit_id"]), unit["trend_gas"])
    results = (sample[unit["trend_gas"]] for sample in story.samples)
    unit["last_results"] = [each for each in results if each is not None][-plot_data.LISTED_RESULTS :]
    unit["tags"] = fleet.tags_of(unit)
    unit["facets"] = fleet.facets_of(unit)
    return unit


def _unit_page(
    edition: Edition, story: Story, drawn: dict[str, plot_data.Series], beside: Row, of_transformer: list[Row]
) -> Page:
    unit_id, columns = story.unit["unit_id"], measured(story.samples)
    has_values = {*plot_data.measured_gases(drawn, unit_id), *columns}
    plotted = [gas for gas in GASES if gas in has_values]
    unit = {name: value for name, value in story.unit.items() if name not in NOT_ON_UNIT_PAGE}
    context = vars(edition) | vars(story)
    context |= {
        "day": None,
        "root": "../",
        "unit": unit | {"is_overdue": unit["resample_by"] < edition.day},
        "compartments": [
            {name: other[name] for name in ("unit_id", "file", "status", "fault", "finding")}
            for other in of_transformer
            if other is not story.unit
        ],
        "plotted": [*plotted, "thc"] if set(HYDROCARBONS) <= has_values else plotted,
        "present": [name for name, each in drawn.items() if len(each.of(unit_id))] + ["lab"] * bool(story.samples),
        "sample_columns": columns,
        "is_mineral_tank": unit["kind"] in TANKS and unit["fluid"] in AS_MINERAL,
        "plots": {
            "series": {name: each.packed(unit_id, edition.day) for name, each in drawn.items()},
            "beside": beside,
            "samples": plot_data.lab_points(story.samples),
            "limits": {row["gas"]: [row["watch_ppm"], row["act_ppm"]] for row in story.gases},
            "events": [{"day": f"{row['day']:%F}", "label": row["event"]} for row in story.maintenance],
        },
    }
    return f"{UNIT_FOLDER}/{unit['file']}", Draft(
        fingerprint(context), partial(render, "unit.html", **_WORDS, **context)
    )


def _edition_script(edition: Edition, ranked: list[Row]) -> str:
    """What all the units' pages share."""
    shared = {
        "day": f"{edition.day:%F}",
        "ranking": [unit["file"] for unit in ranked],
        "gases": plot_data.PLOTTED_GASES,
        "flags": plot_data.FLAGS,
        "figures": FIGURES,
        "kinds": POINT_KINDS,
    }
    return f"const edition = {json.dumps(shared)};\n"
