"""What is issued on a day: each unit's selected inputs, its forecasts and its outlook."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dga_platform.forecasting import pearson
from dga_platform.forecasting.baselines import steady_climb
from dga_platform.forecasting.blend import Blend
from dga_platform.forecasting.countdown import countdowns
from dga_platform.forecasting.gassing import Gassing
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


@dataclass(frozen=True)
class Forecasters:
    blend: Blend
    tuned: Forecaster | None = None  # answers in the blend's place where it has an answer
    gassing_widening: float = 1


def issue(
    panel: Panel, silent_after_days: int, forecasters: Forecasters, selected: pd.DataFrame, gases: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows of `forecasts` and `outlooks` for the panel's last day, from its rows of `selected_features` and
    `gas_assessments`."""
    origins = current_origins(panel, silent_after_days)
    if not len(origins):
        return pd.DataFrame(), pd.DataFrame()
    origins = replace(origins, selection=_selection(panel, selected)[origins.unit])
    calm, names = forecasters.blend.predict(origins), forecasters.blend.names(origins)
    if tuned := forecasters.tuned:
        own = tuned.predict(origins)
        # It cannot follow a level that it has not seen, so a climb is left to the blend.
        answered = ~np.isnan(own).any(axis=(2, 3)) & (steady_climb(origins)[1] < 0.5)
        calm, names = np.where(answered[..., None, None], own, calm), np.where(answered, tuned.name, names)
    gassing = Gassing.of(origins, forecasters.gassing_widening)
    forecast, share = gassing.over(calm), gassing.shares(len(origins))
    names = np.where(share > 0.5, "fault_paths", names)

    today = np.full(len(origins), len(panel.days) - 1)
    last, age = newest(windows(with_total(panel.ppm), panel.restarts, origins.unit, today))
    origin, gas = np.nonzero(~np.isnan(last) & (age < silent_after_days))
    ppm = _postponed(forecast[origin, gas], age[origin, gas]).clip(0, MAX_PPM).round(3)
    unit_ids = np.array(panel.unit_ids)[origins.unit]
    series = {"unit_id": unit_ids[origin], "gas": np.array(TARGETS)[gas], "origin": origin, "age": age[origin, gas]}
    outlooks = countdowns(gases.merge(pd.DataFrame(series)), calm, origins.last, gassing).assign(day=panel.days[-1])
    origin, gas, horizon = origin.repeat(len(HORIZONS)), gas.repeat(len(HORIZONS)), np.tile(HORIZONS, len(origin))
    forecasts = pd.DataFrame(
        {
            "issued_on": panel.days[-1],
            "unit_id": unit_ids[origin],
            "gas": np.array(TARGETS)[gas],
            "horizon_days": horizon,
            "target_day": panel.days[-1] + pd.to_timedelta(horizon, unit="D"),
            **dict(zip(QUANTILE_COLUMNS, np.sort(ppm.reshape(-1, 3)).T, strict=True)),
            "last_ppm": origins.last[origin, gas].round(3),
            "model": names[origin, gas],
            "is_gassing": share[origin, gas] > 0,
        }
    )
    return forecasts, outlooks


def _selection(panel: Panel, selected: pd.DataFrame) -> np.ndarray:
    """[units, target, other]: whether the other gas is an input."""
    chosen = np.zeros((len(panel.unit_ids), len(TARGETS), len(TARGETS)), dtype=bool)
    at = pd.Index(panel.unit_ids).get_indexer(selected.unit_id), pd.Index(TARGETS).get_indexer(selected.gas)
    chosen[at] = selected.inputs.str.get_dummies("|").reindex(columns=TARGETS, fill_value=0)
    return chosen


def _postponed(forecast: np.ndarray, age: np.ndarray) -> np.ndarray:
    """forecast[series, horizons, quantiles] read `age` days further on, for values that are that many days old."""
    wanted = HORIZONS + age[:, None]
    below = np.minimum(np.searchsorted(HORIZONS, wanted, side="right") - 1, len(HORIZONS) - 2)
    share = ((wanted - HORIZONS[below]) / np.diff(HORIZONS)[below])[..., None]
    series = np.arange(len(forecast))[:, None]
    return (1 - share) * forecast[series, below] + share * forecast[series, below + 1]
