"""How long there is until a gas reaches its next limit."""

import numpy as np
import pandas as pd

from dga_platform.monitoring.rules import ACT
from dga_platform.series.lab_error import SURE
from dga_platform.standards.trends import YEAR_DAYS

LONGEST_OUTLOOK_DAYS, LONGEST_LAB_OUTLOOK_DAYS = 365, 3650
QUANTILES = {"days_to_limit_earliest": "p90_ppm", "days_to_limit": "p50_ppm", "days_to_limit_latest": "p10_ppm"}
# The same 80% range for a lab's rate, in standard deviations.
RATE_RANGE = {"days_to_limit_earliest": 1.28, "days_to_limit": 0, "days_to_limit_latest": -1.28}
KEY = ["day", "unit_id"]


def outlook(gases: pd.DataFrame, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Per day and unit, the gas forecast to reach its next limit first, and the days until it does: none, if a gas
    that calls for action is over its upper limit already.

    `gases` has rows of `gas_assessments`; `forecasts` has day, unit_id, gas, horizon_days and the three quantiles.
    """
    limit = gases.watch_ppm.where(gases.ppm <= gases.watch_ppm, gases.act_ppm.where(gases.ppm <= gases.act_ppm))
    ahead = gases.assign(next_limit_ppm=limit).dropna(subset="next_limit_ppm").set_index([*KEY, "gas"])
    paths = forecasts.pivot(index=[*KEY, "gas"], columns="horizon_days", values=list(QUANTILES.values()))
    by_lab, ahead = ahead[ahead.source == "lab"], ahead[(ahead.source == "monitor") & ahead.index.isin(paths.index)]
    for name, quantile in QUANTILES.items():
        ahead[name] = _days_to_reach(ahead, paths[quantile].reindex(ahead.index)) if len(ahead) else np.nan
    # Past the last horizon the straight lines may cross; the range must still hold the median.
    ahead["days_to_limit_earliest"] = np.fmin(ahead.days_to_limit_earliest, ahead.days_to_limit)
    ahead["days_to_limit_latest"] = np.maximum(ahead.days_to_limit_latest, ahead.days_to_limit)
    over = gases[(gases.status == ACT) & (gases.ppm > gases.act_ppm)].set_index([*KEY, "gas"])
    ahead = pd.concat(
        [over.assign(next_limit_ppm=over.act_ppm, **dict.fromkeys(QUANTILES, 0)), ahead, _by_lab_trend(by_lab)]
    )
    first = (
        ahead.dropna(subset="days_to_limit_earliest")
        .reset_index()
        .sort_values(["days_to_limit", "days_to_limit_earliest", "gas"])
    )
    return first.drop_duplicates(KEY).rename(columns={"gas": "limit_gas"})[
        [*KEY, "limit_gas", "next_limit_ppm", *QUANTILES]
    ]


def _days_to_reach(gases: pd.DataFrame, path: pd.DataFrame) -> np.ndarray:
    """By straight lines between horizons. Only a gas that is rising is followed past the last horizon."""
    level, limit = gases.ppm.to_numpy(), gases.next_limit_ppm.to_numpy()
    horizons = path.columns.to_numpy(float)
    last = path.iloc[:, -1].to_numpy()
    rising = (gases.rise_ppm > gases.rise_limit_ppm / 2).to_numpy()
    far = np.where(rising, level + (last - level) * LONGEST_OUTLOOK_DAYS / horizons[-1], np.nan)
    ppm, days = np.column_stack([level, path, far]), np.array([0, *horizons, LONGEST_OUTLOOK_DAYS])
    over = ppm > limit[:, None]
    rows, at = np.flatnonzero(over.any(axis=1)), over.argmax(axis=1)[over.any(axis=1)]
    share = (limit[rows] - ppm[rows, at - 1]) / (ppm[rows, at] - ppm[rows, at - 1])
    reached = np.full(len(level), np.nan)
    reached[rows] = np.ceil(days[at - 1] + share * (days[at] - days[at - 1]))
    return reached


def _by_lab_trend(gases: pd.DataFrame) -> pd.DataFrame:
    """Along the long-run rate from the newest sample, for the gases whose growth is sure."""
    gases = gases[gases.rate_ppm_per_year > gases.rate_error_ppm_per_year]
    age = (gases.index.get_level_values("day") - gases.sampled_on).dt.days
    for name, deviations in RATE_RANGE.items():
        rate = gases.rate_ppm_per_year + deviations * gases.rate_error_ppm_per_year / SURE
        # Only a sample can show that a limit has been passed, so the count stops at 1.
        days = (np.ceil(YEAR_DAYS * (gases.next_limit_ppm - gases.ppm) / rate) - age).clip(lower=1)
        gases = gases.assign(**{name: days.where(days <= LONGEST_LAB_OUTLOOK_DAYS)})
    return gases
