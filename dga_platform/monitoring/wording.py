"""Findings in plain words."""

import math
from typing import Any

import pandas as pd

from dga_platform.equipment import KINDS
from dga_platform.fluids import FLUIDS
from dga_platform.gases import FAULT_GASES, GAS_NAMES
from dga_platform.monitoring.interruptions import CONFIRMING_DAYS, DOUBTFUL_DAYS
from dga_platform.monitoring.rules import ACT, ROUTINE, RULES
from dga_platform.standards.compartments import threshold_standard

IEEE = "IEEE C57.104-2019"
MOST_FINDINGS_TOLD = 3
YEARS_FROM_DAYS = 730
CLEARED_BY = {
    "lab": "two lab samples that show {gas} gone, or no more of it for half a year",
    "monitor": f"{CONFIRMING_DAYS} days of readings that meet no rule for act ({DOUBTFUL_DAYS} after an unexplained "
    "fall), two lab samples that show {gas} gone",
}


def amount(ppm: float) -> str:
    return f"{ppm:,.0f}" if abs(ppm) >= 20 else f"{ppm:.1f}".removesuffix(".0")


def rate(ppm: float) -> str:
    return amount(ppm) if ppm >= 1 else f"{ppm:.2g}"


def span(days: float) -> str:
    return "a day" if days == 1 else f"{days / 365.25:.1f} years" if days >= YEARS_FROM_DAYS else f"{days:.0f} days"


def finding_words(gas: Any) -> str:
    """For a row of judged evidence."""
    if gas.over_lower:
        which, limit = ("upper", gas.upper_ppm) if gas.over_upper else ("lower", gas.lower_ppm)
        against = f"over its {which} limit of {amount(limit)}"
    else:
        against = f"where a rise of {amount(gas.rise_limit_ppm)} is the limit"
    if gas.is_rising:
        trend = f", and rose {amount(gas.rise_ppm)} ppm in {span(gas.rise_days)}"
    else:
        trend = "" if pd.isna(gas.rise_ppm) else ", with no sure rise"
    return RULES[gas.finding].says.format(
        gas=GAS_NAMES[gas.gas],
        ppm=amount(gas.ppm),
        rise=amount(gas.rise_ppm),
        span=span(gas.rise_days),
        jump=amount(gas.jump_ppm),
        jumped_from=amount(gas.jumped_from_ppm),
        against=against,
        trend=trend,
        ratio=f"{gas.ratio:.2f}",
        usually="" if pd.isna(gas.usual_ratio) else f" (usually {gas.usual_ratio:.2f})",
        zone=gas.zone,
    )


def limit_passed(gas: Any) -> tuple[float, float, str]:
    """The value that met a finding's rule, the limit that it passed, and where that comes from."""
    compares = RULES[gas.finding].compares
    if compares == "onset":
        return gas.ppm, math.nan, "the unit's own noise"
    if compares == "ratio":
        return gas.ppm, math.nan, "dga.toml, C2H4/C2H2" if gas.ratio_is_users else "C2H4/C2H2 and Duval's triangle 2"
    if compares == "jump":
        value, limit, table, kind = gas.jump_ppm - gas.jumped_from_ppm, gas.jump_limit_ppm, 3, f"rise in {span(1)}"
    elif gas.over_upper:
        value, limit, table, kind = gas.ppm, gas.upper_ppm, 2, "level"
    elif compares == "rise":
        value, limit, table, kind = gas.rise_ppm, gas.rise_limit_ppm, 3, f"rise in {span(gas.rise_days)}"
    else:
        value, limit, table, kind = gas.ppm, gas.lower_ppm, 1, "level"
    if {1: gas.lower_is_users, 2: gas.upper_is_users, 3: gas.rise_limit_is_users}[table]:
        return value, limit, f"dga.toml, {kind}"
    if kind == "level" and gas.is_acetylene and gas.shares_tap_changer_oil:
        return value, limit, "IEC 60599 typical level with a communicating tap changer"
    if {1: gas.lower_is_own, 2: gas.upper_is_own}.get(table):
        adapted = ", adapted" if table == 2 or (gas.is_acetylene and gas.by_monitor) else ""
        return value, limit, f"{threshold_standard(gas.kind, gas.fluid, gas.gas)}{adapted}, level"
    adapted = ", adapted" if kind != "level" or (gas.is_acetylene and gas.by_monitor) else ""
    return value, limit, f"{IEEE} Table {table}{adapted}, {kind}"


def findings_words(gases: list[Any]) -> str:
    """One unit's abnormal findings, the leading one first. Those of its day at act or rising are told in full."""
    leading, *others = gases
    same_day = [gas for gas in others if gas.sampled_on == leading.sampled_on]
    told = [leading, *(gas for gas in same_day if gas.status == ACT or gas.is_rising)][:MOST_FINDINGS_TOLD]
    rest = [
        GAS_NAMES[gas.gas] for gas in others if gas.gas not in {each.gas for each in told} and not gas.switches_in_oil
    ]
    return "; ".join(gas.words for gas in told) + (f"; also over a limit: {', '.join(rest)}" if rest else "")


def reason(unit: Any) -> str:
    """For a unit with its `rule`, its findings' `words`, the gases `measured`, and its monitor's and lab's state."""
    says = RULES[unit.rule].says if unit.rule != unit.finding else "{finding}"
    found_on = f"{unit.sampled_on:%F}" if unit.is_held else None
    words = says.format(finding=unit.words, found_on=found_on, monitor=_monitor_words(unit))
    sentences = [words[0].upper() + words[1:]]
    if pd.notna(unit.onset_on):
        sentences.append(
            f"It began about {unit.onset_on:%F}; {GAS_NAMES[unit.onset_gas]} has since risen "
            f"{rate(unit.rate_ppm_per_day)} ± {rate(unit.rate_error_ppm_per_day)} ppm a day"
        )
    if unit.is_held and unit.source == "monitor" and unit.monitor_state != "ok":
        sentences.append(_monitor_words(unit))
    elif unit.status >= ROUTINE and not unit.is_held:
        if missing := [GAS_NAMES[gas] for gas in FAULT_GASES if gas not in unit.measured]:
            sentences.append(f"Not measured: {', '.join(missing)}")
        if unit.source == "lab":
            sentences.append(f"From the lab sample of {unit.sampled_on:%F}")
    if unit.has_suspect_sample:
        sentences.append(f"The lab sample of {unit.last_lab_on:%F} is suspect: {unit.doubt}")
    assumed = assumptions(unit.kind, unit.fluid) if unit.status >= ROUTINE else ""
    return f"{'. '.join(sentences)}. {assumed}".rstrip()


def assumptions(kind: str, fluid: str) -> str:
    return f"{KINDS[kind].remark} {FLUIDS[fluid].remark}".strip()


def what_clears(gas: str, source: str) -> str:
    return CLEARED_BY[source].format(gas=GAS_NAMES[gas]) + ", a logged repair, or a person (dga clear)"


def _monitor_words(unit: Any) -> str:
    if unit.monitor_state == "ok":
        return "No fault gas has been measured since the last maintenance, or none is measured"
    state = {"clock": "badly clocked", "invalid": "distrusted"}.get(unit.monitor_state, unit.monitor_state)
    return f"The monitor is {state}. {unit.monitor_reason}"
