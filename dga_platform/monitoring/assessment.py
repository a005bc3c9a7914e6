"""Assesses some units on some days: evidence, then rules, then what still stands, then one verdict per unit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.events import TREATMENTS
from dga_platform.monitoring import holds
from dga_platform.monitoring.alarms import MEMORY_DAYS
from dga_platform.monitoring.composite import composite_alarms
from dga_platform.monitoring.conditions import alarm_conditions, retirements
from dga_platform.monitoring.gas_limits import EQUIPMENT_FACTS, with_equipment_facts
from dga_platform.monitoring.health import SCATTERED, monitor_states
from dga_platform.monitoring.lab_evidence import lab_evidence
from dga_platform.monitoring.lab_history import LabHistories, LabRecord
from dga_platform.monitoring.monitor_evidence import MonitorRecord, monitor_evidence
from dga_platform.monitoring.oil_condition import OilRecord, oil_alarms
from dga_platform.monitoring.rules import ROUTINE, judge
from dga_platform.monitoring.service import age_years, retired_on
from dga_platform.monitoring.settings import WarningSettings
from dga_platform.monitoring.standards_beside import Readings, lab_readings, standards_verdicts
from dga_platform.monitoring.verdicts import deciding_gases, unit_verdicts, worded
from dga_platform.standards.indicators import TAP_CHANGER_GAS
from dga_platform.standards.settings import LimitSettings

KEY = ["day", "unit_id"]


@dataclass(frozen=True)
class Inputs:
    """What is known of some units. Frames are rows of the warehouse tables of the same meaning."""

    days: pd.DatetimeIndex
    units: pd.DataFrame  # the registry, `known_from` and `watched_from`
    monitors: MonitorRecord  # its `days` also have `received`, and each unit's last day before them
    flags: pd.DataFrame
    failed_polls: pd.DataFrame
    interruptions: pd.DataFrame
    before_interruptions: list[tuple[MonitorRecord, pd.DataFrame]]  # each with the units and days that it serves
    lab: LabRecord
    reviews: pd.DataFrame  # repairs and clearings: unit_id, day, and the day `through` which they deal with the gas
    events: pd.DataFrame  # all of them: unit_id, day, event
    oil_results: pd.DataFrame  # as in an OilRecord
    composite: pd.DataFrame  # unit_id, day, value
    limits: LimitSettings
    warning: WarningSettings


class Assessment(NamedTuple):
    diagnoses: pd.DataFrame  # all but the fault and the due date
    gases: pd.DataFrame
    methods: pd.DataFrame
    conditions: pd.DataFrame
    monitors: pd.DataFrame


class _Judged(NamedTuple):
    verdicts: pd.DataFrame
    gases: pd.DataFrame
    findings: pd.DataFrame
    states: pd.DataFrame
    readings: list[Readings]
    lately_retired: pd.DataFrame


def assess(inputs: Inputs) -> Assessment:
    judged = _judge(inputs)
    methods = pd.concat(standards_verdicts(each, judged.verdicts, inputs.limits) for each in judged.readings)
    leaks = pd.MultiIndex.from_frame(
        methods.loc[(methods.basis == "total") & (methods.c2h2_h2 == TAP_CHANGER_GAS), KEY]
    )
    verdicts = judged.verdicts
    may_leak = pd.MultiIndex.from_frame(verdicts[KEY]).isin(leaks) & (verdicts.status > ROUTINE)
    verdicts.loc[may_leak, "reason"] += " Acetylene is over twice the hydrogen, so it may come from the tap changer."
    conditions = alarm_conditions(judged.findings, judged.states, inputs.reviews.merge(judged.states[KEY]))
    oil, units = OilRecord(inputs.oil_results, inputs.events), inputs.units.set_index("unit_id")
    others = [
        oil_alarms(oil, units, judged.states, inputs.limits),
        composite_alarms(inputs.composite, inputs.lab.samples, judged.states, inputs.limits),
        retirements(judged.lately_retired),
    ]
    conditions = pd.concat([conditions, *filter(len, others)], ignore_index=True)
    return Assessment(verdicts, _gas_rows(judged.gases), methods, conditions, judged.states)


def verdicts_only(inputs: Inputs) -> pd.DataFrame:
    return _judge(inputs).verdicts


def _judge(inputs: Inputs) -> _Judged:
    units = with_equipment_facts(inputs.units.set_index("unit_id"))

    def as_cases(rows: pd.DataFrame) -> pd.DataFrame:
        cases = rows.join(units, on="unit_id")
        return cases.assign(age_years=age_years(cases, inputs.events))

    states = monitor_states(list(units.index), inputs.days, inputs.monitors.days, inputs.flags, inputs.failed_polls)
    days_retired = (states.day - retired_on(states, inputs.events)).dt.days
    lately_retired = states.loc[days_retired <= MEMORY_DAYS, KEY]
    states = states[(states.day >= as_cases(states).known_from) & days_retired.isna()].reset_index(drop=True)
    cases = as_cases(states[[*KEY, "patience"]])
    monitored = states.index[states.last_reading_on.notna()]
    monitor = monitor_evidence(inputs.monitors, cases.loc[monitored], inputs.reviews, inputs.limits, inputs.warning)
    is_noisy = states.index.isin(monitored[monitor.is_scattered]) & (states.state == "ok")
    states.loc[is_noisy, ["state", "reason"]] = "noisy", SCATTERED
    earlier = [
        monitor_evidence(record, as_cases(rows).assign(patience=1), inputs.reviews, inputs.limits, inputs.warning).gases
        for record, rows in inputs.before_interruptions
    ]
    by_monitor, by_monitor_earlier = judge(monitor.gases), judge(pd.concat([monitor.gases[:0], *earlier]))

    histories = LabHistories(inputs.lab, inputs.reviews, states)
    lab = lab_evidence(histories, units, inputs.events, inputs.limits)
    by_lab = judge(lab.gases)
    parts = [
        by_monitor.assign(is_held=False, is_lapsed=False),
        holds.monitor_holds(by_monitor_earlier, inputs.interruptions, inputs.days, by_lab, histories.asked),
        holds.lab_findings(by_lab, histories.asked),
    ]
    everything = pd.concat(parts, ignore_index=True)
    everything = everything[pd.MultiIndex.from_frame(everything[KEY]).isin(pd.MultiIndex.from_frame(states[KEY]))]
    findings = worded(holds.still_standing(everything, pd.concat([by_monitor, by_monitor_earlier]), inputs.reviews))

    situations = _situations(inputs, states, histories).join(cases[["watched_from", *EQUIPMENT_FACTS]])
    gases = deciding_gases(findings, situations)
    readings = [monitor.readings, lab_readings(histories, lab.increment, cases)]
    return _Judged(unit_verdicts(gases, situations), gases, findings, states, readings, lately_retired)


def _situations(inputs: Inputs, states: pd.DataFrame, lab: LabHistories) -> pd.DataFrame:
    """For each unit and day, how its monitor and its lab samples stand."""

    def newest(rows: pd.DataFrame, name: str) -> pd.Series:
        dated = rows[KEY].assign(**{name: rows.day}).sort_values("day")
        return pd.merge_asof(states[KEY], dated, on="day", by="unit_id")[name]

    samples = lab.samples[["history", "day", "doubt"]].assign(last_lab_on=lab.samples.day).sort_values("day")
    sample = pd.merge_asof(lab.asked, samples, on="day", by="history")
    starts = inputs.lab.starts
    return states[KEY].assign(
        monitor_state=states.state,
        monitor_reason=states.reason,
        has_monitor=states.state != "no monitor",
        last_trusted_on=newest(inputs.interruptions.rename(columns={"found_on": "day"}), "last_trusted_on"),
        treated_on=newest(starts[starts.cause.isin(TREATMENTS)], "treated_on"),
        last_lab_on=sample.last_lab_on,
        doubt=sample.doubt,
        has_suspect_sample=sample.doubt.notna(),
    )


def _gas_rows(gases: pd.DataFrame) -> pd.DataFrame:
    """Rows of `gas_assessments`. A jump shows in place of the level that it left."""
    jumps = gases[gases.finding.isin(["arc", "acetylene jump", "jump"])]
    gases = gases.assign(rise_limit_ppm=gases.rise_limit_ppm.where(gases.rise_ppm.notna()))
    gases.loc[jumps.index, ["ppm", "rise_ppm", "rise_days", "rise_limit_ppm"]] = np.column_stack(
        [jumps.jump_ppm, jumps.jump_ppm - jumps.jumped_from_ppm, np.ones(len(jumps)), jumps.jump_limit_ppm]
    )
    figures = ["ppm", "lower_ppm", "upper_ppm", "rise_ppm", "rise_days", "rise_limit_ppm"]
    rows = gases[[*KEY, "gas", "status", "finding"]].join(gases[[*figures, *gases.filter(like="_per_year")]].round(3))
    return rows.rename(columns={"lower_ppm": "watch_ppm", "upper_ppm": "act_ppm", "finding": "rule"})
