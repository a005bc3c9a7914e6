"""From the findings on each gas to one verdict per unit and day."""

import itertools
from operator import attrgetter

import numpy as np
import pandas as pd

from dga_platform.monitoring import wording
from dga_platform.monitoring.evidence import INCREMENT_COLUMNS, ONSET_DAYS, TOTAL_COLUMNS
from dga_platform.monitoring.rules import ACT, ROUTINE, RULES, of_rule, unit_rule

KEY = ["day", "unit_id"]
# Where a monitor is fitted, an old routine lab sample must not hide its silence.
LAB_STANDS_IN_DAYS = 31
# Carbon oxides count half: they age paper over years, and the other gases can end a transformer in days.
CARBON_OXIDE_WEIGHT = 0.5
# What each gas adds to the risk, at its serious level.
RISK_WEIGHTS = {"h2": 0.3, "ch4": 1, "c2h6": 0.3, "c2h4": 1, "c2h2": 0.5, "co": 0, "co2": 0}
GROWTH_WEIGHT = 2
SWITCHES_NORMALLY = "the gases are those of normal switching"
LEADING_COLUMNS = [
    "source", "gas", "finding", "status", "is_held", "is_fault_gas", "sampled_on", "act_since",
    *TOTAL_COLUMNS, *INCREMENT_COLUMNS,
]  # fmt: skip


def worded(findings: pd.DataFrame) -> pd.DataFrame:
    """The findings that count most first, the abnormal ones with their `words`."""
    excess = findings.gassing.where(findings.is_rising, findings.ppm / findings.lower_ppm.clip(lower=0.1))
    findings = findings.assign(excess=excess).sort_values(
        [*KEY, "status", "is_held", "place", "by_lab", "excess", "sampled_on", "gas"],
        ascending=[True, True, False, True, True, True, False, False, True],
        ignore_index=True,
    )
    abnormal = findings[findings.status > ROUTINE]
    return findings.assign(words=pd.Series(map(wording.finding_words, abnormal.itertuples()), abnormal.index, "str"))


def deciding_gases(findings: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """Of `worded` findings, the first for each gas from the source that decides, the leading gas first."""
    findings = findings[~findings.is_lapsed].merge(units[[*KEY, "has_monitor"]])
    is_routine = findings.status == ROUTINE
    is_old = (findings.day - findings.sampled_on).dt.days > LAB_STANDS_IN_DAYS
    # Carbon oxides alone cannot show that all is well.
    can_lead = ~is_routine | findings.is_fault_gas & ~(findings.by_lab & findings.has_monitor & is_old)
    leading = findings[can_lead].drop_duplicates(KEY)
    same_source = findings.drop(leading.index).merge(leading[[*KEY, "source"]])
    return pd.concat([leading, same_source], ignore_index=True).drop_duplicates([*KEY, "gas"])


def unit_verdicts(gases: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """`gases` are the `deciding_gases`. `units` has a row per unit and day, with the state of its monitor and lab."""
    leading = gases.drop_duplicates(KEY)
    abnormal = leading[leading.status > ROUTINE]
    passed = pd.DataFrame(
        map(wording.limit_passed, abnormal.itertuples()), abnormal.index, ["value_ppm", "limit_ppm", "standard"]
    )
    verdicts = units.merge(leading[[*KEY, *LEADING_COLUMNS]].join(passed), how="left").join(_totals(gases), on=KEY)
    verdicts = verdicts.assign(
        is_held=verdicts.is_held.eq(True), is_unconfirmed=verdicts.finding.isin(["jump", "acetylene jump"])
    )
    verdicts = verdicts.merge(_onsets(gases), how="left", on=KEY)
    verdicts["rule"] = unit_rule(verdicts)
    verdicts["words"] = verdicts.words.fillna(
        verdicts.switches_in_oil.map({True: SWITCHES_NORMALLY, False: RULES["routine"].says})
    )
    return verdicts.assign(
        status=of_rule(verdicts.rule, "status").astype(float),
        reason=pd.array([wording.reason(unit) for unit in verdicts.itertuples()], "str"),
        gas=verdicts.gas.where(verdicts.status > ROUTINE),
    )


def _onsets(gases: pd.DataFrame) -> pd.DataFrame:
    begun = gases[gases.has_onset].drop_duplicates(KEY)
    rates = begun[["rate_ppm_per_day", "rate_error_ppm_per_day"]].round(3)
    return begun[[*KEY, *ONSET_DAYS]].assign(onset_gas=begun.gas, **rates)


def _totals(gases: pd.DataFrame) -> pd.DataFrame:
    """By day and unit, what all its gases add up to."""
    weight = np.where(gases.is_fault_gas, 1, CARBON_OXIDE_WEIGHT * (gases.status > ROUTINE))
    jumped = (gases.jump_ppm - gases.jumped_from_ppm) / gases.jump_limit_ppm
    gassing = np.fmax(gases.gassing, jumped) * weight
    is_gassing_now = (gases.by_monitor | (gases.status == ACT)) & (gassing > 1)
    load = gases.gas.map(RISK_WEIGHTS).astype(float) * np.sqrt(gases.sustained_ppm / gases.serious_ppm)
    by_unit = (
        gases[KEY]
        .assign(
            gassing=gassing,
            severity=gases.severity * weight,
            load=load.mask(gases.switches_in_oil, np.sqrt(gases.severity)),
            growth=gassing.where(is_gassing_now),
            measured=(gases.gas + " ").where(gases.is_fault_gas, "").astype(object),
        )
        .groupby(KEY)
    )
    abnormal = gases[gases.status > ROUTINE].sort_values(KEY, kind="stable")
    words = {
        key: wording.findings_words(list(own))
        for key, own in itertools.groupby(abnormal.itertuples(), attrgetter(*KEY))
    }
    totals = by_unit[["gassing", "severity"]].max()
    return totals.assign(
        risk=by_unit.load.sum() + GROWTH_WEIGHT * np.log2(1 + by_unit.growth.max().fillna(0)),
        measured=by_unit.measured.sum().map(str.split),
        words=pd.array([words.get(key) for key in totals.index], "str"),
    )
