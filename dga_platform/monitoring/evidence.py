"""Each standard's own verdict, published beside the platform's status."""

import numpy as np
import pandas as pd

from dga_platform.gases import GAS_NAMES, ppm_columns
from dga_platform.monitoring.status import ROUTINE, Judgement
from dga_platform.monitoring.trends import Trends
from dga_platform.monitoring.wording import amount
from dga_platform.standards import dlt, iec, ieee
from dga_platform.standards.limits import Limits
from dga_platform.standards.samples import Samples
from dga_platform.standards.trends import newest_last, yearly_rate
from dga_platform.standards.verdicts import METHOD_NAMES, method_verdicts, rule_verdict

INDICATORS = ["co2_co", "c2h2_h2", "o2_n2"]
FAULT_METHODS = [name for name in METHOD_NAMES if name not in INDICATORS]
NOT_APPLICABLE = "method not applicable"


def standards_verdicts(
    rows: pd.DataFrame,
    samples: tuple[np.ndarray, np.ndarray],
    trends: Trends,
    judged: Judgement,
    limits: Limits,
    *,
    is_monitor: bool,
) -> pd.DataFrame:
    """Rows of `method_verdicts`. `rows` has day, unit_id, is_mineral, fluid, o2_ppm and n2_ppm; `samples` are a lab's
    samples, or a monitor's monthly medians, with their days."""
    detection = limits.monitor_detection if is_monitor else limits.lab_detection
    total = rows[["o2_ppm", "n2_ppm"]].assign(**dict(zip(ppm_columns(), judged.level.T, strict=True)))
    rules = rule_verdict(total, detection)
    status = (
        ieee.monitor_status(*samples, limits, trends.noise, judged.level)
        if is_monitor
        else ieee.lab_status(*samples, limits)
    )
    rate, _ = yearly_rate(*newest_last(*samples))
    floor = np.fmax(trends.noise, detection)
    levels = {
        "ieee_status": status,
        "iec_typical": iec.typical_values(
            judged.level, np.where(rate > 2 * floor, rate, np.nan), limits, rules.fault.to_numpy()
        ),
        "dlt_attention": dlt.attention(
            judged.level, trends.earlier[:, -2], trends.days[:, -2].max(axis=1), limits, floor
        ),
    }
    gate_is_open = (judged.overall > ROUTINE) | (status.status > ROUTINE).to_numpy()
    totals = _methods(total, detection, rules).assign(
        basis="total", **{name: _in_words(each) for name, each in levels.items()}
    )
    totals.loc[~gate_is_open, FAULT_METHODS] = None
    totals.loc[~gate_is_open, "note"] = "no limit is passed, so no fault type is named"

    rose = ~np.isnan(judged.increment).all(axis=1)
    increment = pd.DataFrame(judged.increment, rows.index, ppm_columns())[rose]
    increments = _methods(increment, detection[rose], rule_verdict(increment, detection[rose])).assign(
        basis="increment"
    )
    verdicts = (
        pd.concat([totals, increments]).join(rows[["day", "unit_id", "is_mineral", "fluid"]]).reset_index(drop=True)
    )
    verdicts.loc[~verdicts.is_mineral, [*levels, *METHOD_NAMES]] = NOT_APPLICABLE
    verdicts.loc[~verdicts.is_mineral, "note"] = (
        "these methods hold for mineral oil, not " + verdicts.fluid[~verdicts.is_mineral]
    )
    return verdicts


def _methods(samples: pd.DataFrame, detection: np.ndarray, rules: pd.DataFrame) -> pd.DataFrame:
    doubt = "low confidence: the methods differ, or gases are near their detection limits"
    verdicts = method_verdicts(samples, detection)
    arcs_on_noise = Samples.from_frame(samples, detection).acetylene_is_noise & (verdicts.dlt_code.fillna("0") >= "1")
    doubtful = (rules.low_confidence & rules.fault.notna()) | arcs_on_noise
    return samples.join(verdicts).assign(note=pd.Series(doubt, samples.index, dtype=object).where(doubtful))


def _in_words(findings: pd.DataFrame) -> list[str | None]:
    return [
        f"{row.verdict}: {GAS_NAMES[row.gas]} {amount(row.value)} against {row.limit:g} ({row.test})"
        if row.gas
        else row.verdict
        for row in findings.itertuples()
    ]
