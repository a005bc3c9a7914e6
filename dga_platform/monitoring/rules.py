"""The rules that set a status. Each gas takes the first of GAS_RULES that it meets, and the unit the first that any
of its gases took. UNIT_RULES then speak for what no reading of today shows.

`evidence.py` explains each word that the conditions use: & is "and", | is "or" and ~ is "not".
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from dga_platform.equipment import TANKS
from dga_platform.fluids import AS_MINERAL
from dga_platform.gases import GAS_NAMES

NO_DATA, ROUTINE, WATCH, ACT = None, 1, 2, 3
ACETYLENE, GASSING, HIGH_GAS, CARBON_OXIDES = "acetylene", "gassing", "high gas", "carbon oxides"
STRAY_GASSING, TAP_CHANGER = "stray gassing", "tap changer"

# As multiples of the gas's serious level. Hydrogen and methane need more, since sound oil gives them off too.
SERIOUS_RISE = {"h2": 1, "ch4": 0.7, "c2h4": 0.5}
VERY_HIGH = 2
# As multiples of a tap changer's own usual C2H4/C2H2.
RATIO_GREW, RATIO_DOUBLED = 1.5, 2


@dataclass(frozen=True)
class Rule:
    name: str
    status: int | None
    meaning: str
    when: Callable[[pd.DataFrame], pd.Series]
    says: str
    action: str
    sample_every: int  # days from one lab sample to the next
    sample_within: int | None = None  # days to the first, when a monitor meets the rule
    alarm: str | None = None
    compares: Literal["level", "rise", "jump", "onset", "ratio"] = "level"
    is_urgent: bool = False  # gas is being made now, so the unit ranks before others of its status


def is_serious_rise(gas: pd.DataFrame) -> pd.Series:
    return gas.rise_ppm >= gas.serious_ppm * gas.gas.map(SERIOUS_RISE).astype(float)


ROSE = "{gas} rose {rise} ppm in {span} to {ppm} ppm, {against}"
JUMPED = "{gas} jumped from {jumped_from} to {jump} ppm in the newest reading"
BEGAN = "{gas} has risen to {ppm} ppm, beyond this unit's own noise"
IS_AT = "{gas} is {ppm} ppm, {against}"
RATIO_IS = "ethylene is {ratio} times the acetylene{usually}, in zone {zone} of Duval's triangle 2"
TAKE_OUT = "Tell the control room now, and consider taking the unit out of service."
INSPECT = "Consider less load, and plan an inspection."
FIND_SOURCE = "Find where the gas came from."
CHECK_NEXT = "Check the next reading."
COMPARE_LOAD = "Compare the rise with the load."
KEEP = "Keep in service."
CHECK_PAPER = "Keep in service. Check the cooling, and test the oil for furans."

GAS_RULES = (
    Rule(
        "hot contacts",
        ACT,
        "In a tap changer that switches in oil, ethylene is over its serious level and C2H4/C2H2 over the limit for "
        f"act; unless the ratio is usually over it, and has not grown {RATIO_GREW} times",
        lambda gas: (
            gas.switches_in_oil & (gas.ppm > gas.serious_ppm) & (gas.ratio > gas.act_ratio) & ~gas.is_accepted
            & ~((gas.usual_ratio > gas.act_ratio) & (gas.ratio <= RATIO_GREW * gas.usual_ratio))
        ),
        says=RATIO_IS, action="Limit tap changes, and inspect the contacts for coking.",
        sample_within=2, sample_every=14, alarm=TAP_CHANGER, compares="ratio",
        is_urgent=True,
    ),
    Rule(
        "acetylene rising",
        ACT,
        "Acetylene is rising, and is over its upper limit or surging over its lower one",
        lambda gas: (
            gas.is_acetylene & gas.is_rising
            & (gas.over_upper | (gas.is_surging & gas.over_lower))
        ),
        says=ROSE, action=TAKE_OUT, sample_within=0, sample_every=7, alarm=ACETYLENE, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "arc",
        ACT,
        "Acetylene jumped over its upper limit in one reading, and hydrogen rose with it",
        lambda gas: gas.is_acetylene & gas.has_jumped & gas.hydrogen_rose & (gas.jump_ppm > gas.upper_ppm),
        says=JUMPED + ", and hydrogen rose with it",
        action=TAKE_OUT, sample_within=0, sample_every=7, alarm=ACETYLENE, compares="jump",
        is_urgent=True,
    ),
    Rule(
        "arc in another fluid",
        ACT,
        "In ester or silicone, acetylene rose by its serious level, or on a monitor is surging",
        lambda gas: (
            gas.is_acetylene & ~gas.fluid.isin(AS_MINERAL) & gas.kind.isin(TANKS) & ~gas.shares_tap_changer_oil
            & gas.is_rising & (gas.is_surging | (gas.rise_ppm >= gas.serious_ppm))
        ),
        says=ROSE, action=TAKE_OUT, sample_within=0, sample_every=7, alarm=ACETYLENE, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "sealed part gassing",
        ACT,
        "In a bushing or an instrument transformer, acetylene or a key gas is rising and over its lower limit",
        lambda gas: gas.is_sealed_part & (gas.is_acetylene | gas.is_key_gas) & gas.is_rising & gas.over_lower,
        says=ROSE, action="Keep people clear of it, and take it out of service for electrical tests.",
        sample_within=1, sample_every=14, alarm=GASSING, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "surge",
        ACT,
        "On a monitor, a key gas is surging and over its lower limit",
        lambda gas: gas.is_key_gas & gas.is_surging & gas.over_lower,
        says=ROSE, action=INSPECT, sample_within=1, sample_every=7, alarm=GASSING, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "high and rising",
        ACT,
        "On a monitor, a key gas is over its upper limit and rising",
        lambda gas: gas.by_monitor & gas.is_key_gas & gas.over_upper & gas.is_rising,
        says=ROSE, action=INSPECT, sample_within=1, sample_every=14, alarm=GASSING, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "much gas made",
        ACT,
        "In lab samples, a key gas is over its upper limit and rose by a share of its serious level: "
        + ", ".join(f"{GAS_NAMES[gas]} {share:.0%}" for gas, share in SERIOUS_RISE.items()),
        lambda gas: gas.by_lab & gas.is_key_gas & gas.over_upper & gas.is_rising & is_serious_rise(gas),
        says=ROSE, action=INSPECT, sample_every=14, alarm=GASSING, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "acetylene high",
        ACT,
        "Acetylene is over its upper limit, and is neither old nor accepted",
        lambda gas: gas.is_acetylene & gas.over_upper & ~gas.is_old & ~gas.is_accepted,
        says=IS_AT, action=FIND_SOURCE, sample_within=7, sample_every=30, alarm=ACETYLENE,
    ),
    Rule(
        "high with no history",
        ACT,
        "A key gas is over its upper limit, with too little history to show that it is steady. In a lab sample it "
        f"must also be {VERY_HIGH} times its serious level",
        lambda gas: (
            gas.is_key_gas & gas.over_upper & ~gas.has_history & ~gas.is_accepted
            & (gas.by_monitor | (gas.ppm >= VERY_HIGH * gas.serious_ppm))
        ),
        says=IS_AT + ", with too little history to show that it is steady",
        action=FIND_SOURCE, sample_within=7, sample_every=30, alarm=HIGH_GAS,
    ),
    Rule(
        "warm contacts",
        WATCH,
        "In a tap changer that switches in oil, C2H4/C2H2 is over the limit for watch, or "
        f"{RATIO_DOUBLED} times what is usual for it",
        lambda gas: (
            gas.switches_in_oil & ((gas.ratio > gas.watch_ratio) | (gas.ratio > RATIO_DOUBLED * gas.usual_ratio))
        ),
        says=RATIO_IS, action="Compare with tap changers of the same model, and check the count of operations.",
        sample_within=7, sample_every=91, alarm=TAP_CHANGER, compares="ratio",
    ),
    Rule(
        "unusual switching",
        WATCH,
        "In such a tap changer, the mix is outside the normal zone of triangle 2, and you have set no ratio for it",
        lambda gas: gas.switches_in_oil & gas.is_ethylene & (gas.zone != "N") & ~gas.ratio_is_users,
        says="the gases are in zone {zone} of Duval's triangle 2, outside the normal one",
        action="Compare with tap changers of the same model.", sample_every=182, compares="ratio",
    ),
    Rule(
        "switching not judged",
        WATCH,
        "In such a tap changer, ethylene or acetylene was not measured",
        lambda gas: gas.switches_in_oil & gas.is_fault_gas & gas.lacks_ratio,
        says="a tap changer cannot be judged without both ethylene and acetylene",
        action="Measure both.", sample_every=30, compares="ratio",
    ),
    Rule(
        "rise in a suspect sample",
        WATCH,
        "A fault gas is rising, but the lab sample is suspect",
        lambda gas: gas.is_fault_gas & gas.is_rising & gas.is_suspect,
        says=ROSE, action="Confirm the rise.", sample_every=30, compares="rise",
    ),
    Rule(
        "acetylene appearing",
        WATCH,
        "Acetylene is rising",
        lambda gas: gas.is_acetylene & gas.is_rising & ~(gas.by_monitor & gas.is_slow),
        says=ROSE, action=FIND_SOURCE, sample_within=2, sample_every=30, alarm=ACETYLENE, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "acetylene jump",
        WATCH,
        "Acetylene jumped in one reading",
        lambda gas: gas.is_acetylene & gas.has_jumped,
        says=JUMPED + ", unconfirmed",
        action=CHECK_NEXT, sample_within=2, sample_every=30, alarm=ACETYLENE, compares="jump",
        is_urgent=True,
    ),
    Rule(
        "rising",
        WATCH,
        "On a monitor, a key gas rose within 30 days",
        lambda gas: gas.by_monitor & gas.is_key_gas & gas.is_rising & ~gas.is_slow,
        says=ROSE, action=COMPARE_LOAD, sample_within=7, sample_every=30, alarm=GASSING, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "acetylene onset",
        WATCH,
        "On a monitor, the fault gases have left the unit's own noise, and acetylene leads",
        lambda gas: gas.is_acetylene & gas.has_onset,
        says=BEGAN, action=FIND_SOURCE, sample_within=2, sample_every=30, alarm=ACETYLENE, compares="onset",
        is_urgent=True,
    ),
    Rule(
        "onset",
        WATCH,
        "The same, led by another gas",
        lambda gas: gas.has_onset,
        says=BEGAN, action=COMPARE_LOAD, sample_within=7, sample_every=30, alarm=GASSING, compares="onset",
        is_urgent=True,
    ),
    Rule(
        "ethane high and rising",
        WATCH,
        "On a monitor, ethane is over its upper limit and rising",
        lambda gas: gas.by_monitor & gas.is_ethane & gas.over_upper & gas.is_rising,
        says=ROSE, action=COMPARE_LOAD, sample_within=30, sample_every=91, alarm=GASSING, compares="rise",
        is_urgent=True,
    ),
    Rule(
        "jump",
        WATCH,
        "Another fault gas jumped in one reading",
        lambda gas: gas.is_fault_gas & gas.has_jumped,
        says=JUMPED + ", unconfirmed", action=CHECK_NEXT, sample_within=7, sample_every=30, compares="jump",
        is_urgent=True,
    ),
    Rule(
        STRAY_GASSING,
        WATCH,
        "In lab samples, hydrogen, methane or ethane is rising, in the mix of stray gassing",
        lambda gas: gas.gas.isin(["h2", "ch4", "c2h6"]) & gas.is_rising & gas.is_stray,
        says=ROSE, action=KEEP, sample_every=182, compares="rise",
    ),
    Rule(
        "gas made",
        WATCH,
        "In lab samples, a key gas is rising and over its lower limit",
        lambda gas: gas.by_lab & gas.is_key_gas & gas.is_rising & gas.over_lower,
        says=ROSE, action=COMPARE_LOAD, sample_every=91, alarm=GASSING, compares="rise",
    ),
    Rule(
        "accepted level",
        WATCH,
        "A gas is over its upper limit, at a level that a repair or a person has dealt with",
        lambda gas: gas.over_upper & gas.is_accepted,
        says=IS_AT + ", and has not risen since it was cleared", action=KEEP, sample_every=91,
    ),
    Rule(
        "old acetylene",
        WATCH,
        "Acetylene is over its upper limit, but old",
        lambda gas: gas.is_acetylene & gas.over_upper,
        says=IS_AT + ", but none has been made for half a year", action=KEEP, sample_every=91, alarm=ACETYLENE,
    ),
    Rule(
        "high gas",
        WATCH,
        "Another fault gas is over its upper limit",
        lambda gas: gas.is_fault_gas & gas.over_upper,
        says=IS_AT + "{trend}", action=KEEP, sample_every=182, alarm=HIGH_GAS,
    ),
    Rule(
        "lesser rise",
        WATCH,
        "Any other rise of a fault gas: slow, of ethane, or in lab samples under the lower limit",
        lambda gas: gas.is_fault_gas & gas.is_rising,
        says=ROSE, action=KEEP, sample_every=182, compares="rise",
    ),
    Rule(
        "raised gas",
        WATCH,
        "A fault gas is over its lower limit; but not the ethane that a natural ester makes, once no gas is rising",
        lambda gas: (
            gas.is_fault_gas & gas.over_lower & ~((gas.ppm <= gas.usual_ppm) & gas.has_history & ~gas.is_unit_rising)
        ),
        says=IS_AT + "{trend}", action=KEEP, sample_every=182,
    ),
    Rule(
        "carbon oxides high",
        WATCH,
        "CO or CO2 is over its upper limit, or over its lower one and rising",
        lambda gas: gas.is_carbon_oxide & (gas.over_upper | (gas.over_lower & gas.is_rising)),
        says=IS_AT + "{trend}", action=CHECK_PAPER, sample_every=182, alarm=CARBON_OXIDES,
    ),
    Rule(
        "carbon oxides raised",
        WATCH,
        "CO or CO2 is over its lower limit",
        lambda gas: gas.is_carbon_oxide & gas.over_lower,
        says=IS_AT + "{trend}", action=KEEP, sample_every=182,
    ),
    Rule(
        "routine",
        ROUTINE,
        "None of the above",
        lambda gas: gas.ppm.notna(),
        says="no gas is over a level or rate limit", action=KEEP, sample_every=365,
    ),
)  # fmt: skip

UNIT_RULES = (
    Rule(
        "not cleared",
        ACT,
        "An earlier reading met a rule for act, and nothing has cleared it",
        lambda unit: unit.is_held,
        says="On {found_on}, {finding}",
        action="Treat the fault as still there.", sample_every=30,
    ),
    Rule(
        "monitor out",
        NO_DATA,
        "The monitor gives no trustworthy fault gas, and no lab sample of the last 31 days stands in",
        lambda unit: unit.status.isna() & unit.has_monitor,
        says="No trustworthy recent reading. {monitor}", action="Repair the monitor.",
        sample_within=14, sample_every=38,
    ),
    Rule(
        "only suspect samples",
        NO_DATA,
        "The only recent lab samples are suspect",
        lambda unit: unit.status.isna() & unit.has_suspect_sample,
        says="No trustworthy recent reading", action="Do not rely on the last sample.", sample_every=30,
    ),
    Rule(
        "no recent sample",
        NO_DATA,
        "There is no monitor and no recent lab sample",
        lambda unit: unit.status.isna(),
        says="No trustworthy recent reading. There is no monitor, and no lab sample from the last 18 months or since "
        "the last oil treatment",
        action="The condition is unknown.", sample_every=365,
    ),
    Rule(
        "monitor at fault",
        ROUTINE,
        "The gases that can be trusted are routine, but the monitor is not well",
        lambda unit: (unit.status == ROUTINE) & unit.has_monitor & (unit.monitor_state != "ok"),
        says="{finding}", action="Check the monitor.", sample_every=365,
    ),
    Rule(
        "suspect sample",
        ROUTINE,
        "The gases that can be trusted are routine, but the newest lab sample is suspect",
        lambda unit: (unit.status == ROUTINE) & unit.has_suspect_sample,
        says="{finding}", action="Do not rely on the last sample.", sample_every=30,
    ),
)  # fmt: skip

RULES = {rule.name: rule for rule in (*GAS_RULES, *UNIT_RULES)}


def judge(evidence: pd.DataFrame) -> pd.DataFrame:
    """Each gas with the name of the rule that it met as `finding`, that rule's `place` in the table, and its status."""
    place = np.select([rule.when(evidence) for rule in GAS_RULES], list(range(len(GAS_RULES))))
    names, statuses = zip(*((rule.name, rule.status) for rule in GAS_RULES), strict=True)
    return evidence.assign(finding=pd.array(names, "str").take(place), place=place, status=np.array(statuses)[place])


def unit_rule(units: pd.DataFrame) -> pd.Series:
    """The name of the rule that each unit publishes: the first of UNIT_RULES that it meets, else its leading gas's."""
    return units.finding.case_when([(rule.when(units), rule.name) for rule in UNIT_RULES])


def of_rule(names: pd.Series, attribute: str) -> pd.Series:
    return names.map({name: getattr(rule, attribute) for name, rule in RULES.items()})
