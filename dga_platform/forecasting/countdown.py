"""How long until a monitor's gases reach their limits, from the first day on which each path does."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dga_platform.forecasting.fault_paths import PATH_DAYS, PATHS, WALKS
from dga_platform.forecasting.gassing import Gassing
from dga_platform.forecasting.windows import HORIZONS, QUANTILES, TARGETS
from dga_platform.outlook import ACTING_GASES, CHANCE_DAYS, NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS

# Calm gas is followed this far. A fault's paths go on for a year.
CALM_DAYS = 90
BAND_IN_DEVIATIONS = ndtri(QUANTILES[-1])
# [PATHS, PATH_DAYS]: each walk in its own standard deviations.
_DEVIATIONS = WALKS / np.sqrt(PATH_DAYS.clip(min=PATH_DAYS[1]))
# From the forecast's horizons to PATH_DAYS: along straight lines, and past the last, on as it ended.
_KNOTS = np.array([0, *(HORIZONS - 0.5)])
_ALONG = np.stack([np.interp(PATH_DAYS, _KNOTS, knot) for knot in np.eye(len(_KNOTS))])
_BEYOND = (PATH_DAYS.clip(_KNOTS[-1], CALM_DAYS) - _KNOTS[-1]) / _KNOTS[-1]


def countdowns(gases: pd.DataFrame, forecast: np.ndarray, last: np.ndarray, gassing: Gassing) -> pd.DataFrame:
    """Rows of `outlooks` for one day, short of the day.

    `gases` has unit_id, gas, ppm, watch_ppm, act_ppm, `age` (the days since it was measured) and `origin`, its place in
    forecast[origins, TARGETS, HORIZONS, QUANTILES] and last[origins, TARGETS].
    """
    gases = gases.dropna(subset="act_ppm").reset_index(drop=True)
    series = gases.origin.to_numpy(), pd.Index(TARGETS).get_indexer(gases.gas)
    gases["share"] = gassing.shares(len(forecast))[series]
    median, below, above = _calm_course(forecast[series], last[series])
    gases["next_limit_ppm"] = gases.watch_ppm.where(gases.ppm <= gases.watch_ppm, gases.act_ppm)
    is_over = gases.ppm > gases.act_ppm
    in_reach = (median + _DEVIATIONS.max() * above).max(axis=1) > gases.next_limit_ppm
    # A gas that is high but steady has no limit ahead of it.
    at = np.flatnonzero(np.where(is_over, gases.share == 1, in_reach | (gases.share > 0)))
    near = gases.iloc[at].reset_index(drop=True)

    paths = median[at, None] + np.where(_DEVIATIONS > 0, above[at, None], below[at, None]) * _DEVIATIONS
    paths[..., PATH_DAYS > CALM_DAYS] = paths[..., PATH_DAYS == CALM_DAYS]
    faulty = np.flatnonzero(near.share > 0)
    own = gassing.paths_of(*(each[at[faulty]] for each in series))
    paths[faulty] += near.share.to_numpy()[faulty, None, None] * (own - paths[faulty])
    to_next, to_upper = (_days_to(paths, near, near[limit].to_numpy()) for limit in ("next_limit_ppm", "act_ppm"))

    units = pd.DataFrame({"unit_id": gases.unit_id.unique()})
    acting = near.gas.isin(ACTING_GASES).to_numpy()
    found = units.merge(_next_limits(near, to_next), how="left").merge(
        _upper_limits(near[acting], to_upper[acting]), how="left"
    )
    has_acting_gas = found.unit_id.isin(gases.unit_id[gases.gas.isin(ACTING_GASES)])
    return found.assign(**{name: found[name].fillna(0).where(has_acting_gas) for name in CHANCE_DAYS})


def _calm_course(forecast: np.ndarray, last: np.ndarray) -> list[np.ndarray]:
    """[series, PATH_DAYS]: the median, and a standard deviation below and above it."""
    low, median, high = (np.column_stack([last, each]) for each in np.moveaxis(forecast, -1, 0))
    spreads = [(each @ _ALONG) * np.sqrt(1 + _BEYOND) / BAND_IN_DEVIATIONS for each in (median - low, high - median)]
    return [median @ _ALONG + np.outer(median[:, -1] - median[:, 1], _BEYOND), *spreads]


def _days_to(paths: np.ndarray, gases: pd.DataFrame, limit: np.ndarray) -> np.ndarray:
    """[series, PATHS]: the first day whose median is over the limit; 0 if it is already, infinite if never."""
    over = paths > limit[:, None, None]
    at = over.argmax(axis=2)[..., None]
    before, after = (np.take_along_axis(paths, each, axis=2)[..., 0] for each in ((at - 1).clip(min=0), at))
    short = (after - limit[:, None]) / np.maximum(after - before, 1e-9)
    time = PATH_DAYS[at[..., 0]] - short * np.diff(PATH_DAYS, prepend=0)[at[..., 0]]
    days = np.where(over.any(axis=2), (np.ceil(time + 0.5) - gases.age.to_numpy()[:, None]).clip(min=1), np.inf)
    return np.where((gases.ppm.to_numpy() > limit)[:, None], 0, days)


def _ranges(days: np.ndarray, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    ordered = np.sort(days, axis=1)[:, (QUANTILES * PATHS).astype(int)]
    return dict(zip(names, np.where(np.isinf(ordered), np.nan, ordered).T, strict=True))


def _next_limits(gases: pd.DataFrame, days: np.ndarray) -> pd.DataFrame:
    """The gas that is likely to be first. One that is over speaks only if no other is likely to reach a limit."""
    earliest, likely, _ = NEXT_LIMIT_DAYS
    ahead = gases.assign(limit_gas=gases.gas, **_ranges(days, NEXT_LIMIT_DAYS)).dropna(subset=earliest)
    ahead["order"] = np.select([ahead[likely] > 0, ahead[likely] == 0], [1, 2], 3)
    first = ahead.sort_values(["order", likely, earliest, "gas"]).drop_duplicates("unit_id")
    return first[["unit_id", "limit_gas", "next_limit_ppm", *NEXT_LIMIT_DAYS]]


def _upper_limits(gases: pd.DataFrame, days: np.ndarray) -> pd.DataFrame:
    """On each path, whichever gas is first. So the count does not jump when another gas takes the lead."""
    unit, unit_ids = pd.factorize(gases.unit_id)
    first = np.full((len(unit_ids), PATHS), np.inf)
    np.minimum.at(first, unit, days)
    wins = ((days == first[unit]) & np.isfinite(days)).sum(axis=1)
    leading = (
        gases.assign(wins=wins)
        .sort_values(["wins", "gas"])
        .drop_duplicates("unit_id", keep="last")
        .set_index("unit_id")
    )
    ranges = _ranges(first, UPPER_LIMIT_DAYS)
    in_sight = ~np.isnan(ranges[UPPER_LIMIT_DAYS[0]])
    return pd.DataFrame(
        {
            "unit_id": unit_ids,
            "upper_gas": leading.gas[unit_ids].where(in_sight).array,
            "upper_limit_ppm": leading.act_ppm[unit_ids].where(in_sight).array,
            **ranges,
            **{name: (first <= within).mean(axis=1).round(2) for name, within in CHANCE_DAYS.items()},
        }
    )
