"""What, on one day, would open an alarm or keep one open. A gas alarm's cause and severity come from a rule."""

import numpy as np
import pandas as pd

from dga_platform.events import RETIRED
from dga_platform.monitoring.rules import ACETYLENE, CARBON_OXIDES, GASSING, HIGH_GAS, TAP_CHANGER, WATCH, of_rule

KEY = ["day", "unit_id"]
REVIEWED = "reviewed"
HOLDING = 0
# Hysteresis: a monitor's gas alarm holds until a level, or a rise, is under this share of its limit.
LEVEL_HOLDS, RISE_HOLDS = 0.8, 0.6
# And for this long after that. A lab's alarm, or one that rests on a single day, closes with its cause.
GAS_LINGERS_DAYS, MONITOR_LINGERS_DAYS = 21, 7
# An arc makes hydrogen and hydrocarbons too; they belong to its alarm unless they outgrow it this many times.
OUTGROWS_AN_ARC = 2
MONITOR_CAUSES = {
    "silent": "monitor silent",
    "unreachable": "monitor silent",
    "clock": "monitor clock",
    **dict.fromkeys(["dead", "stuck", "invalid", "noisy"], "monitor fault"),
}
COLUMNS = [*KEY, "cause", "severity", "excess", "message", "lingers_days", "rose_on"]


def alarm_conditions(findings: pd.DataFrame, states: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """`findings` are as `verdicts.worded` gives them; `states` are the monitors'; `reviews` are those of these days."""
    reviewed = reviews[KEY].assign(cause=REVIEWED, severity=HOLDING, excess=0.0, lingers_days=0)
    found = pd.concat(
        [_by_rules(findings), _by_hysteresis(findings), _of_monitors(states), reviewed], ignore_index=True
    )
    found = found.sort_values("severity", ascending=False, kind="stable")
    most = found[found.severity == found.groupby([*KEY, "cause"]).severity.transform("max")].groupby([*KEY, "cause"])
    return most.agg(
        {"severity": "first", "excess": "max", "message": "first", "lingers_days": "max", "rose_on": "max"}
    ).reset_index()


def retirements(retired: pd.DataFrame) -> pd.DataFrame:
    """For units and days out of service: every alarm closes at once."""
    return retired[KEY].assign(cause=RETIRED, severity=HOLDING, excess=0.0, lingers_days=0)


def _by_rules(findings: pd.DataFrame) -> pd.DataFrame:
    gas = findings.assign(cause=of_rule(findings.finding, "alarm")).dropna(subset="cause")
    is_jump = of_rule(gas.finding, "compares") == "jump"
    gassing = gas.gassing.mask(is_jump, (gas.jump_ppm - gas.jumped_from_ppm) / gas.jump_limit_ppm)
    arcing = (
        gassing.where(gas.is_acetylene & (gassing > 1) & ~gas.is_lapsed)
        .groupby([gas.day, gas.unit_id])
        .transform("max")
    )
    joins_arc = (gas.cause == GASSING) & (gassing < OUTGROWS_AN_ARC * arcing)
    excess = (gas.ppm.mask(is_jump, gas.jump_ppm) / gas.upper_ppm.clip(lower=0.1)).fillna(gassing)
    excess = excess.mask(gas.switches_in_oil, gas.severity)
    is_lasting = gas.by_monitor & ~gas.is_held & ~gas.is_lapsed & ~is_jump & ~(gas.is_rising & (gas.rise_days <= 1))
    is_lasting &= ~((of_rule(gas.finding, "compares") == "onset") & gas.onset_is_brief)
    return gas.assign(
        cause=gas.cause.mask(joins_arc, ACETYLENE),
        severity=gas.status.mask(gas.is_lapsed, HOLDING),
        excess=excess.mask(joins_arc | gas.is_lapsed, 0),
        message=gas.words.mask(gas.is_lapsed),
        rose_on=gas.sampled_on.where(gas.by_lab & gas.is_rising & gas.rose_last & ~gas.is_lapsed),
        lingers_days=np.where(is_lasting, GAS_LINGERS_DAYS, 0),
    )[COLUMNS]


def _by_hysteresis(findings: pd.DataFrame) -> pd.DataFrame:
    gas = findings[findings.by_monitor & ~findings.is_held & ~findings.is_lapsed & ~findings.is_accepted]
    still_rising, still_high = (
        ((gas.gassing > RISE_HOLDS) & ~gas.is_slow) | (gas.onset_strength > RISE_HOLDS),
        gas.severity > LEVEL_HOLDS,
    )
    others = gas.is_fault_gas & ~gas.is_acetylene & ~gas.switches_in_oil
    holds = {
        ACETYLENE: gas.is_acetylene & (still_rising | still_high),
        GASSING: others & still_rising,
        HIGH_GAS: others & still_high,
        TAP_CHANGER: gas.switches_in_oil & (gas.ratio > LEVEL_HOLDS * gas.watch_ratio),
        CARBON_OXIDES: gas.is_carbon_oxide & (gas.ppm > LEVEL_HOLDS * gas.lower_ppm),
    }
    found = pd.concat(gas.loc[which, KEY].assign(cause=cause) for cause, which in holds.items())
    return found.assign(severity=HOLDING, excess=0.0, lingers_days=GAS_LINGERS_DAYS)


def _of_monitors(states: pd.DataFrame) -> pd.DataFrame:
    faults = states.assign(cause=states.state.map(MONITOR_CAUSES)).dropna(subset="cause")
    message = faults.state + ": " + faults.reason
    return faults.assign(severity=WATCH, excess=1.0, message=message, lingers_days=MONITOR_LINGERS_DAYS).filter(COLUMNS)
