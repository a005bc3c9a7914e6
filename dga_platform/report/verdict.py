"""A unit's verdict in words: the rule, what would clear it, and what is doubtful about it."""

from dga_platform.gases import FAULT_GASES, GAS_NAMES
from dga_platform.monitoring.due_dates import AT_ACT_SINCE
from dga_platform.monitoring.lab_evidence import SETTLING_DAYS
from dga_platform.monitoring.rules import ACT, NO_DATA, RULES, WATCH
from dga_platform.outlook import NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS, chances_in_words, days_in_words
from dga_platform.report.rendering import number, sentence
from dga_platform.report.values import Row

WELL_MONITORED = ("ok", "no monitor")
LIKELY = 0.5
OLD_SAMPLE_DAYS = 365


def verdict_in_words(unit: Row, gases: list[Row], methods: list[Row], samples: list[Row]) -> Row:
    """`unit` is a row of the ranking with its diagnosis, and `gases` and `methods` are the working behind it."""
    finding, _, clearing = unit["reason"].partition(AT_ACT_SINCE)
    rule = RULES.get(unit["rule"])
    return {
        "finding": finding,
        "rule_meaning": rule and rule.meaning,
        "advice": rule.action if rule else unit["action"],
        "cleared_by": sentence(clearing.partition("cleared by ")[2]) if clearing else _what_ends(unit, gases),
        "doubts": _doubts(unit, gases, methods, samples),
        "to_upper": days_in_words(unit, UPPER_LIMIT_DAYS),
        "to_next": days_in_words(unit, NEXT_LIMIT_DAYS),
        "chances": chances_in_words(unit),
    }


def _what_ends(unit: Row, gases: list[Row]) -> str | None:
    """Short of act, a status lasts only while its rule is met."""
    if unit["status"] is NO_DATA:
        return "A trustworthy reading, or a lab sample."
    if unit["status"] != WATCH:
        return None
    if unit["is_unconfirmed"]:
        return "A next reading that is back at the earlier level."
    watched = [gas for gas in gases if gas["status"] in (WATCH, ACT)]
    ends = [
        f"{GAS_NAMES[gas['gas']]} back at or under {number(gas['watch_ppm'])} ppm"
        for gas in watched
        if gas["watch_ppm"] is not None and gas["ppm"] > gas["watch_ppm"]
    ]
    if any(gas["rule"] in RULES and RULES[gas["rule"]].compares != "level" for gas in watched) or not ends:
        by_lab = f"two lab samples over {SETTLING_DAYS} days that show no more gas"
        ends.append(by_lab if unit["source"] == "lab" else "the rise coming to an end")
    return sentence(", and ".join(ends)) + "."


def _doubts(unit: Row, gases: list[Row], methods: list[Row], samples: list[Row]) -> list[str]:
    """A few words for each thing that should make a reader look twice."""
    is_named, fault = unit["fault"] not in (None, "N"), unit["fault"]
    others = [each for each in (unit["fault_set"] or "").split("|") if each and each != fault]
    unmeasured = set(FAULT_GASES) - {gas["gas"] for gas in gases}
    judged = [sample for sample in samples if sample["day"] <= unit["day"]]
    has_status = unit["status"] is not NO_DATA
    age_days = (unit["day"] - unit["sampled_on"]).days if has_status and unit["sampled_on"] else 0
    doubts = {
        "unconfirmed jump": unit["is_unconfirmed"],
        "suspect sample": judged and judged[-1]["is_suspect"],
        f"monitor {unit['monitor_state']}": unit["monitor_state"] not in WELL_MONITORED,
        "held from an earlier reading": unit["rule"] == "not cleared",
        "reading over a year old": age_days > OLD_SAMPLE_DAYS,
        "gases missing": has_status and gases and unmeasured,
        f"could be {' or '.join(others)}": is_named and others,
        "fault type unsure": is_named and not others and _is_unsure(unit, methods),
    }
    return [words for words, holds in doubts.items() if holds]


def _is_unsure(unit: Row, methods: list[Row]) -> bool:
    if unit["probability"] is not None:
        return unit["probability"] < LIKELY
    basis = "increment" if unit["increment_fault"] else "total"
    return any(row["basis"] == basis and (row["note"] or "").startswith("low confidence") for row in methods)
