"""How the forecasts do while a fault grows. Real faults are too few, so simulated ones are added to calm history."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dga_platform.forecasting import scores
from dga_platform.forecasting.baselines import SmoothedTrend
from dga_platform.forecasting.gassing import Gassing
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.windows import HORIZONS, QUANTILES, with_total
from dga_platform.simulation.stretches import Stretches

GROWING_SIZES = (0.2, 1)
ORIGINS_PER_FAULT, LINE_DAYS = 6, 7
MOST_WIDENING = 3
# The widening counts for half with this many faults behind it.
FAULTS_FOR_HALF = 20


@dataclass(frozen=True)
class Calibration:
    widening: float
    metrics: dict[str, Any]


def calibrate(stretches: Stretches) -> Calibration:
    """The factor on the band's upper half with which a growing fault passes p90 on a tenth of the days. It is never
    under 1, since the simulated faults are no proof that real ones are tame."""
    rows = growing_outcomes(stretches)
    if rows.empty:
        return Calibration(1, {"reason": "no calm stretch is long enough to backtest on"})
    needed = ((rows.actual - rows.p50) / (rows.p90 - rows.p50).clip(lower=1e-9)).quantile(QUANTILES[-1])
    faults = rows.unit_id.nunique()
    widening = round(float(np.clip(needed, 1, MOST_WIDENING) ** (faults / (faults + FAULTS_FOR_HALF))), 3)
    reason = f"{faults} simulated faults on the fleet's calm history, before the widening"
    backtest = against_a_line(rows, "horizon_days").round(3).to_dict()
    return Calibration(widening, {"reason": reason, "band_widening": widening, "backtest": backtest})


def growing_outcomes(stretches: Stretches) -> pd.DataFrame:
    """For each fault's leading gas, on some of the days when it is growing."""
    panel = stretches.faulted
    wanted = np.zeros(panel.counts.shape, dtype=bool)
    for unit, fault in stretches.faults.items():
        size = fault.size(np.arange(len(panel.days)) + 1.0)
        days = np.flatnonzero((size >= GROWING_SIZES[0]) & (size < GROWING_SIZES[1]) & (np.diff(size, prepend=0) > 0))
        wanted[unit, days[:: len(days) // ORIGINS_PER_FAULT + 1]] = True
    faults = pd.DataFrame(
        [(panel.unit_ids[unit], fault.leading_gas, fault.shape) for unit, fault in stretches.faults.items()],
        columns=["unit_id", "gas", "shape"],
    )
    return outcomes_beside_a_line(Origins.where(panel, wanted)).merge(faults) if wanted.any() else pd.DataFrame()


def outcomes_beside_a_line(origins: Origins) -> pd.DataFrame:
    """`scores.outcomes`, with the forecast of a least-squares line through the last week."""
    forecast = Gassing.of(origins).over(SmoothedTrend().predict(origins))
    week = origins.windows(with_total(origins.panel.ppm))[..., :LINE_DAYS].astype(float)
    known = ~np.isnan(week)
    count = known.sum(axis=-1, keepdims=True).clip(min=1)
    mean_day, mean = (
        (each * known).sum(-1, keepdims=True) / count for each in (-np.arange(LINE_DAYS), np.nan_to_num(week))
    )
    day = (-np.arange(LINE_DAYS) - mean_day) * known
    slope = (day * np.nan_to_num(week)).sum(-1, keepdims=True) / (day**2).sum(-1, keepdims=True).clip(min=1e-9)
    line = (mean + slope * (HORIZONS - mean_day))[..., None] + 0 * forecast
    rows = scores.outcomes(origins, forecast).assign(line=scores.outcomes(origins, line).p50)
    return rows.astype({"unit_id": "str", "gas": "str"})


def against_a_line(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """Each fault counts once."""
    each = (
        rows.assign(
            ours=(rows.p50 - rows.actual).abs(),
            line=(rows.line - rows.actual).abs(),
            in_band=rows.actual.between(rows.p10, rows.p90),
            over_p90=rows.actual > rows.p90,
        )
        .groupby([by, "unit_id"])[["ours", "line", "in_band", "over_p90"]]
        .mean()
    )
    grouped = each.assign(error_over_line=np.log(each.ours.clip(lower=1e-3) / each.line.clip(lower=1e-3))).groupby(by)
    pooled = grouped[["error_over_line", "in_band", "over_p90"]].mean()
    return pooled.assign(error_over_line=np.exp(pooled.error_over_line), faults=grouped.size())
