"""The morning's order of attention: what changed, what to do, and how long there is."""

import numpy as np
import pandas as pd

from dga_platform.monitoring.status import ACT, ROUTINE, WATCH

USUAL_CRITICALITY = 3
LONGEST_OUTLOOK_DAYS = 365
QUANTILES = {"days_to_limit_earliest": "p90_ppm", "days_to_limit": "p50_ppm", "days_to_limit_latest": "p10_ppm"}
KEY = ["day", "unit_id"]


def rank_fleet(today: pd.DataFrame) -> pd.DataFrame:
    """Rows of `fleet_ranking`, short of the outlook.

    `today` has rows of `diagnoses` with `criticality`, `monitor_state`, `last_lab_on`, and from the day before:
    `previous_status`, `previous_fault` and `was_known`.
    """
    status, gassing = today.status, today.gassing > 1
    # Gassing leads within a status, and no data comes before routine, since it must not read as normal.
    tier = np.select(
        [(status == ACT) & gassing, status == ACT, (status == WATCH) & gassing, status == WATCH, status.isna()],
        range(5),
        5,
    )
    weight = 1 + 0.15 * (today.criticality.fillna(USUAL_CRITICALITY) - USUAL_CRITICALITY)
    score = weight * (1 + 2 * np.log2(1 + today.gassing.fillna(0)) + np.log2(1 + today.severity.fillna(0)))
    action, days = _advice(today, gassing)
    since = today.sampled_on.where(days < 30, today.last_lab_on).fillna(today.day)
    ranked = today.assign(
        tier=tier,
        score=-score,
        change=_change(today),
        action=action,
        resample_by=(since + pd.to_timedelta(days, "D")).clip(lower=today.day),
    ).sort_values(["day", "tier", "score", "unit_id"])
    return ranked.assign(rank=ranked.groupby("day").cumcount() + 1)


def _change(today: pd.DataFrame) -> pd.Series:
    now, before = today.status, today.previous_status
    changes = {
        "new": ~today.was_known,
        "worse": (now > before) | (before.isna() & (now == ACT)),
        "better": now < before,
        "no data": now.isna() & before.notna(),
        "data again": now.notna() & before.isna(),
        "new fault": today.fault.notna() & today.previous_fault.notna() & (today.fault != today.previous_fault),
    }
    return pd.Series(np.select(list(changes.values()), list(changes), ""), today.index).replace("", None)


def _advice(today: pd.DataFrame, gassing: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The action, and the days until a lab sample is due."""
    status, arcing = today.status, today.fault.isin(["D1", "D2", "DT"]) | (today.gas == "c2h2")
    advice = [
        (status.isna() & (today.monitor_state == "no monitor"), "Take a lab sample.", 7),
        (status.isna(), "Repair the monitor. Take a lab sample while it is out.", 7),
        (
            (status == ACT) & arcing & gassing,
            "Tell the control room now. Take a lab sample today, and consider taking the unit out of service.",
            0,
        ),
        ((status == ACT) & gassing, "Take a lab sample within a day. Consider less load, and plan an inspection.", 1),
        (status == ACT, "Confirm with a lab sample within a week, and find where the gas came from.", 7),
        (today.is_unconfirmed, "Check the next reading. Take a lab sample if it holds.", 2),
        ((status == WATCH) & gassing, "Take a lab sample within a week, and compare the rise with the load.", 7),
        (status == WATCH, "Keep in service. Take lab samples every six months.", 182),
        ((status == ROUTINE) & ~today.monitor_state.isin(["ok", "no monitor"]), "Check the monitor.", 365),
    ]
    conditions, actions, days = zip(*advice, strict=True)
    return np.select(conditions, actions, "None beyond the yearly lab sample."), np.select(conditions, days, 365)


def outlook(gases: pd.DataFrame, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Per day and unit, the gas forecast to reach its next limit first, and the days until it does: none, if a gas
    that calls for action is over its upper limit already.

    `gases` has rows of `gas_assessments`; `forecasts` has day, unit_id, gas, horizon_days and the three quantiles.
    """
    limit = gases.watch_ppm.where(gases.ppm <= gases.watch_ppm, gases.act_ppm.where(gases.ppm <= gases.act_ppm))
    ahead = gases.assign(next_limit_ppm=limit).dropna(subset="next_limit_ppm").set_index([*KEY, "gas"])
    paths = forecasts.pivot(index=[*KEY, "gas"], columns="horizon_days", values=list(QUANTILES.values()))
    ahead = ahead[ahead.index.isin(paths.index)]
    for name, quantile in QUANTILES.items():
        ahead[name] = _days_to_reach(ahead, paths[quantile].reindex(ahead.index)) if len(ahead) else np.nan
    # Past the last horizon the straight lines may cross; the range must still hold the median.
    ahead["days_to_limit_earliest"] = np.fmin(ahead.days_to_limit_earliest, ahead.days_to_limit)
    ahead["days_to_limit_latest"] = np.maximum(ahead.days_to_limit_latest, ahead.days_to_limit)
    over = gases[(gases.status == ACT) & (gases.ppm > gases.act_ppm)].set_index([*KEY, "gas"])
    ahead = pd.concat([over.assign(next_limit_ppm=over.act_ppm, **dict.fromkeys(QUANTILES, 0)), ahead])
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
