"""Assesses some units on some days: status, reasons, evidence and alarm conditions, from monitor and lab apart."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import GASES, ppm_columns
from dga_platform.monitoring import trends as trend
from dga_platform.monitoring.conditions import gas_conditions, monitor_conditions
from dga_platform.monitoring.health import SCATTERED, monitor_states
from dga_platform.monitoring.source_verdict import SourceVerdict, source_verdict
from dga_platform.monitoring.status import ROUTINE
from dga_platform.series.days import day_numbers
from dga_platform.series.history import History
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.trends import monthly_medians

KEY = ["day", "unit_id"]
LAB_VALID_DAYS, LAB_HISTORY_DAYS = 548, 5 * 365
# Where a monitor is fitted, an old routine lab sample must not hide its silence.
LAB_STANDS_IN_DAYS = 31


@dataclass(frozen=True)
class Inputs:
    """What is known of some units. Frames are rows of the warehouse tables of the same meaning."""

    days: pd.DatetimeIndex
    history: History
    monitor_days: pd.DataFrame  # as first known: unit_id, day, received, n2_ppm, unconfirmed
    flags: pd.DataFrame
    failed_polls: pd.DataFrame
    lab_days: pd.DataFrame
    treatments: pd.DataFrame  # baseline starts that also restart the lab's series
    units: pd.DataFrame  # the registry, and `known_from`
    limits: LimitSettings


class Assessment(NamedTuple):
    diagnoses: pd.DataFrame  # all but the fault: `total_*` and `increment_*` hold the gases to name it from
    gases: pd.DataFrame
    methods: pd.DataFrame
    conditions: pd.DataFrame
    monitors: pd.DataFrame


def assess(inputs: Inputs) -> Assessment:
    states = monitor_states(
        inputs.history.unit_ids, inputs.days, inputs.monitor_days, inputs.flags, inputs.failed_polls
    )
    rows = states.merge(inputs.units, on="unit_id", how="left")
    rows["age_years"] = (rows.day - rows.commissioned_on).dt.days / 365.25
    rows["is_mineral"] = rows.fluid.isna() | (rows.fluid == "mineral")
    monitor, scattered = _by_monitor(inputs, rows)
    states.loc[scattered & (states.state == "ok"), ["state", "reason"]] = "noisy", SCATTERED
    lab = _by_lab(inputs, rows)

    known = rows.day >= rows.known_from
    verdicts = pd.concat([monitor.diagnoses, lab.diagnoses], ignore_index=True).dropna(subset="status")
    verdicts = verdicts.merge(states[[*KEY, "state"]])
    too_old = (verdicts.day - verdicts.sampled_on).dt.days > LAB_STANDS_IN_DAYS
    verdicts = verdicts[~(too_old & (verdicts.status == ROUTINE) & (verdicts.state != "no monitor"))]
    chosen = verdicts.sort_values("status", ascending=False, kind="stable").drop_duplicates(KEY).drop(columns="state")
    diagnoses = states.loc[known, KEY].merge(chosen, how="left").set_index(states.index[known])
    blind = diagnoses.status.isna()
    diagnoses.loc[blind, "reason"] = _why_blind(states[known][blind])
    diagnoses["is_unconfirmed"] = diagnoses.is_unconfirmed.eq(True)

    def of_chosen(*frames: pd.DataFrame) -> pd.DataFrame:
        return pd.concat(frames).merge(chosen[[*KEY, "source"]])

    # An alarm that a monitor opened is not cleared by a lab sample standing in for it.
    monitor_is_out = (diagnoses.source != "monitor") & ~states.state[known].isin(["ok", "no monitor"])
    conditions = pd.concat(
        [
            *(gas_conditions(each.rows, each.judged) for each in (monitor, lab)),
            monitor_conditions(states[known], diagnoses[blind | monitor_is_out]),
        ]
    )
    conditions = conditions.sort_values(["severity", "excess"], ascending=False).drop_duplicates([*KEY, "cause"])
    gases, methods = of_chosen(monitor.gases, lab.gases), of_chosen(monitor.methods, lab.methods)
    return Assessment(diagnoses, gases, methods, conditions, states[known])


def _by_monitor(inputs: Inputs, rows: pd.DataFrame) -> tuple[SourceVerdict, np.ndarray]:
    panels = [inputs.history.panel(day, trend.MONITOR_DAYS) for day in inputs.days]
    daily, latest, counts, restarts, extras = (
        np.concatenate([getattr(panel, name) for panel in panels])
        for name in ("ppm", "latest", "counts", "restarts", "extras")
    )
    newest = pd.merge_asof(rows[KEY], inputs.monitor_days.sort_values("day"), on="day", by="unit_id")
    jumps = newest.unconfirmed.fillna("").str.get_dummies().reindex(columns=GASES, fill_value=0).to_numpy(bool)
    trends = trend.monitor_trends(daily, latest, counts, restarts, jumps, rows.patience.to_numpy())
    # The median keeps a unit from flipping between IEEE's columns from day to day.
    rows = rows.assign(o2_ppm=nan_median(extras[..., 0], axis=1), n2_ppm=newest.n2_ppm)
    months = monthly_medians(trend.since_restart(daily, restarts))
    return source_verdict(rows, trends, months, inputs.limits, "monitor"), trend.is_scattered(daily)


def _by_lab(inputs: Inputs, rows: pd.DataFrame) -> SourceVerdict:
    samples = inputs.lab_days.dropna(subset=ppm_columns(), how="all").sort_values(["unit_id", "day"], ignore_index=True)
    positions = samples[KEY].assign(position=samples.index).sort_values("day")
    newest = pd.merge_asof(
        rows[KEY], positions, on="day", by="unit_id", tolerance=pd.Timedelta(days=LAB_VALID_DAYS)
    ).position
    rows, newest = rows[newest.notna()].reset_index(drop=True), newest.dropna().to_numpy(int)
    starts = inputs.treatments.rename(columns={"day": "start", "known_on": "day"}).sort_values(["day", "start"])
    start = day_numbers(pd.merge_asof(rows[KEY], starts, on="day", by="unit_id").start, float)

    at = newest[:, None] - np.arange(trend.LAB_SAMPLES)[::-1]
    unit, sampled = pd.factorize(samples.unit_id)[0], day_numbers(samples.day)[at.clip(min=0)]
    ago = sampled - day_numbers(rows.day)[:, None]
    own = (
        (at >= 0)
        & (unit[at.clip(min=0)] == unit[newest, None])
        & ~(sampled < start[:, None])
        & (ago > -LAB_HISTORY_DAYS)
    )
    ppm = np.where(own[..., None], samples[ppm_columns()].to_numpy(float)[at.clip(min=0)], np.nan)
    days = np.where(own, ago, np.nan)
    rows = rows.assign(**{name: samples[name].to_numpy(float)[newest] for name in ("o2_ppm", "n2_ppm")})
    return source_verdict(rows, trend.lab_trends(ppm, days), (ppm, days), inputs.limits, "lab")


def _why_blind(states: pd.DataFrame) -> pd.Series:
    because = (
        "The monitor is "
        + states.state.replace({"clock": "badly clocked", "invalid": "distrusted"})
        + ". "
        + states.reason
        + "."
    )
    because[states.state == "ok"] = "No fault gas has been measured since the last maintenance, or none is measured."
    because[states.state == "no monitor"] = (
        "There is no monitor, and no lab sample from the last 18 months or since the last oil treatment."
    )
    return "No trustworthy recent reading. " + because
