"""Each standard's own verdict, published beside the platform's status."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.gases import GAS_NAMES, ppm_columns
from dga_platform.monitoring.gas_limits import EQUIPMENT_FACTS, measured_ratio
from dga_platform.monitoring.lab_history import LabHistories
from dga_platform.monitoring.rules import ROUTINE
from dga_platform.monitoring.wording import amount
from dga_platform.standards import dlt, iec, ieee
from dga_platform.standards.compartments import compartment_verdicts
from dga_platform.standards.limits import limits_for
from dga_platform.standards.samples import Samples
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.trends import newest_last, yearly_rate
from dga_platform.standards.verdicts import METHOD_NAMES, method_verdicts, rule_verdict

KEY = ["day", "unit_id"]
INDICATORS = ["co2_co", "c2h2_h2", "o2_n2"]
FAULT_METHODS = [name for name in METHOD_NAMES if name not in INDICATORS]
NOT_APPLICABLE = "method not applicable"
IEEE_SAMPLES = 7


class Readings(NamedTuple):
    """What the standards are given, for each of the cases. Gases are the last axis."""

    source: str
    cases: pd.DataFrame  # day, unit_id, the registry's entry, o2_ppm and n2_ppm
    total: np.ndarray
    increment: np.ndarray
    series: tuple[np.ndarray, np.ndarray]  # a lab's samples or a monitor's monthly medians, with their days
    before: tuple[np.ndarray, np.ndarray]  # the last sample or the last month, and the days since
    noise: np.ndarray


def lab_readings(lab: LabHistories, increment: np.ndarray, cases: pd.DataFrame) -> Readings:
    """The newest sample of each of the asked `cases` that has one, and the trusted ones before it."""
    samples = lab.samples[["history", "day", "o2_ppm", "n2_ppm"]].reset_index(names="sample").sort_values("day")
    cases = pd.merge_asof(cases.merge(lab.asked), samples, on="day", by="history").dropna(subset="sample")
    at, trusted = cases["sample"].to_numpy(int), lab.earlier(np.ones((len(lab.day), 1)), IEEE_SAMPLES - 1)
    rows = np.column_stack([trusted.row[at, ::-1, 0], at])
    ppm, days = np.where(rows[..., None] >= 0, lab.ppm[rows], np.nan), np.where(rows >= 0, lab.day[rows], np.nan)
    before = ppm[:, -2], trusted.days_before[at, 0, 0]
    total = lab.ppm[at]
    return Readings(
        "lab", cases.reset_index(drop=True), total, increment[at], (ppm, days), before, np.zeros_like(total)
    )


def standards_verdicts(readings: Readings, verdicts: pd.DataFrame, overrides: LimitSettings) -> pd.DataFrame:
    """Rows of `method_verdicts`, for the `verdicts` that this source decided and has a reading for."""
    rows = readings.cases.merge(verdicts.loc[verdicts.source == readings.source, [*KEY, "status"]], how="left")
    limits, is_monitor = limits_for(rows.assign(o2_n2=measured_ratio(rows)), overrides), readings.source == "monitor"
    detection = limits.monitor_detection if is_monitor else limits.lab_detection
    total = rows[["o2_ppm", "n2_ppm"]].assign(**dict(zip(ppm_columns(), readings.total.T, strict=True)))
    rules = rule_verdict(total, detection)
    status = (
        ieee.monitor_status(*readings.series, limits, readings.noise, readings.total)
        if is_monitor
        else ieee.lab_status(*readings.series, limits)
    )
    rate, _ = yearly_rate(*newest_last(*readings.series))
    floor = np.fmax(readings.noise, detection)
    levels = {
        "ieee_status": status,
        "iec_typical": iec.typical_values(
            readings.total, np.where(rate > 2 * floor, rate, np.nan), limits, rules.fault.to_numpy()
        ),
        "dlt_attention": dlt.attention(readings.total, *readings.before, limits, floor),
    }
    gate_is_open = (rows.status > ROUTINE) | ((status.status > ROUTINE) & rows.is_mineral_tank)
    totals = _methods(total, detection, rules).assign(
        basis="total", **{name: _in_words(each) for name, each in levels.items()}
    )
    totals.loc[~gate_is_open, FAULT_METHODS] = None
    totals.loc[~gate_is_open, "note"] = "no limit is passed, so no fault type is named"

    rose = ~np.isnan(readings.increment).all(axis=1)
    increment = pd.DataFrame(readings.increment, rows.index, ppm_columns())[rose]
    increments = _methods(increment, detection[rose], rule_verdict(increment, detection[rose])).assign(
        basis="increment"
    )
    is_shown = rows.status.notna() & ~np.isnan(readings.total).all(axis=1)
    methods = pd.concat([totals, increments]).join(rows.loc[is_shown, [*KEY, *EQUIPMENT_FACTS]], how="inner")
    detection, is_open = detection[methods.index], gate_is_open[methods.index].to_numpy()
    methods = methods.reset_index(drop=True)
    is_other = ~methods.is_mineral_tank
    methods.loc[is_other, [*levels, *METHOD_NAMES]] = NOT_APPLICABLE
    methods.loc[is_other, "note"] = "the usual methods hold for a tank of mineral oil; this unit has its own"
    own = compartment_verdicts(methods[is_other], detection[is_other]).reindex(methods.index)
    own.loc[~is_open, ["duval_triangle_3", "iec_simplified"]] = None
    own.loc[methods.basis == "increment", "thresholds"] = None
    return methods.join(own)[~(methods.switches_in_oil & (methods.basis == "increment"))]


def _methods(samples: pd.DataFrame, detection: np.ndarray, rules: pd.DataFrame) -> pd.DataFrame:
    doubt = "low confidence: the methods differ, or gases are near their detection limits"
    verdicts = method_verdicts(samples, detection)
    arcs_on_noise = Samples.from_frame(samples, detection).acetylene_is_noise & (verdicts.dlt_code.fillna("0") >= "1")
    doubtful = (rules.low_confidence & rules.fault.notna()) | arcs_on_noise
    return samples.join(verdicts).assign(note=pd.Series(doubt, samples.index, dtype=object).where(doubtful))


def _in_words(findings: pd.DataFrame) -> list[str | None]:
    return [
        f"{row.verdict}: {GAS_NAMES[row.gas]} {amount(row.value)} against {row.limit:g} "
        f"({row.test}{', from dga.toml' * row.overridden})"
        if row.gas
        else row.verdict
        for row in findings.itertuples()
    ]
