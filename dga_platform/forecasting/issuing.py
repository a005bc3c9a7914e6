"""What is published on a day: each unit's selected inputs and its forecasts."""

import numpy as np
import pandas as pd

from dga_platform.forecasting import pearson
from dga_platform.forecasting.blend import Blend
from dga_platform.forecasting.origins import Forecaster, Origins, measured_days
from dga_platform.forecasting.windows import HORIZONS, TARGETS, WINDOW, completed, newest, windows, with_total
from dga_platform.gases import MAX_PPM
from dga_platform.series.history import Panel

QUANTILE_COLUMNS = ["p10_ppm", "p50_ppm", "p90_ppm"]


def days_needed(silent_after_days: int) -> int:
    return WINDOW + silent_after_days - 1


def current_origins(panel: Panel, silent_after_days: int) -> Origins:
    """Each unit's newest measured day, unless it has been silent since or a new baseline has begun."""
    measured, day = measured_days(panel), np.arange(len(panel.days))
    newest_event = np.where(measured | panel.restarts, day, -1).max(axis=1, keepdims=True)
    return Origins.where(panel, (day == newest_event) & (day >= len(day) - silent_after_days))


def selection_rows(panel: Panel, silent_after_days: int) -> pd.DataFrame:
    """One row per unit and target gas, for the panel's last day."""
    origins = current_origins(panel, silent_after_days)
    series = origins.windows(completed(panel))
    days = (~np.isnan(series)).sum(axis=2)
    origin, gas = np.nonzero(days)
    chosen = pearson.selected(series)[origin, gas]
    patterns, pattern = np.unique((chosen != 0) @ (1 << np.arange(len(TARGETS))), return_inverse=True)
    names = ["|".join(name for at, name in enumerate(TARGETS) if bits >> at & 1) for bits in patterns]
    weakest = np.where(chosen != 0, np.abs(chosen), np.inf).min(axis=1)
    return pd.DataFrame(
        {
            "day": panel.days[-1],
            "unit_id": np.array(panel.unit_ids)[origins.unit[origin]],
            "gas": np.array(TARGETS)[gas],
            "inputs": np.array([name or None for name in names], dtype=object)[pattern],
            "weakest_r": np.where(np.isinf(weakest), np.nan, weakest.round(3)),
            "days_used": days[origin, gas],
        }
    )


def forecast_rows(panel: Panel, silent_after_days: int, blend: Blend, tuned: Forecaster | None = None) -> pd.DataFrame:
    """One row per unit, gas and horizon, issued on the panel's last day. `tuned` publishes where it has an answer."""
    origins = current_origins(panel, silent_after_days)
    if not len(origins):
        return pd.DataFrame()
    forecast, names = blend.predict(origins), blend.names(origins)
    if tuned:
        own = tuned.predict(origins)
        answered = ~np.isnan(own).any(axis=(2, 3))
        forecast, names = np.where(answered[..., None, None], own, forecast), np.where(answered, tuned.name, names)

    today = np.full(len(origins), len(panel.days) - 1)
    last, age = newest(windows(with_total(panel.ppm), panel.restarts, origins.unit, today))
    origin, gas = np.nonzero(~np.isnan(last) & (age < silent_after_days))
    ppm = _postponed(forecast[origin, gas], age[origin, gas]).clip(0, MAX_PPM).round(3)
    origin, gas, horizon = origin.repeat(len(HORIZONS)), gas.repeat(len(HORIZONS)), np.tile(HORIZONS, len(origin))
    return pd.DataFrame(
        {
            "issued_on": panel.days[-1],
            "unit_id": np.array(panel.unit_ids)[origins.unit[origin]],
            "gas": np.array(TARGETS)[gas],
            "horizon_days": horizon,
            "target_day": panel.days[-1] + pd.to_timedelta(horizon, unit="D"),
            **dict(zip(QUANTILE_COLUMNS, np.sort(ppm.reshape(-1, 3)).T, strict=True)),
            "last_ppm": origins.last[origin, gas].round(3),
            "model": names[origin, gas],
        }
    )


def _postponed(forecast: np.ndarray, age: np.ndarray) -> np.ndarray:
    """forecast[series, horizons, quantiles] read `age` days further on, for values that are that many days old."""
    wanted = HORIZONS + age[:, None]
    below = np.minimum(np.searchsorted(HORIZONS, wanted, side="right") - 1, len(HORIZONS) - 2)
    share = ((wanted - HORIZONS[below]) / np.diff(HORIZONS)[below])[..., None]
    series = np.arange(len(forecast))[:, None]
    return (1 - share) * forecast[series, below] + share * forecast[series, below + 1]
