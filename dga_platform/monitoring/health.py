"""The state of each monitor on each day, apart from the state of its transformer."""

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.series.days import day_numbers, numbered_days

HEALTH_DAYS = 100
FEWEST_SILENT_DAYS, MOST_SILENT_DAYS = 3, 31
FAILING_SHARE, NOISY_SHARE, NOISY_READINGS = 0.5, 0.2, 4
SCATTERED = "Its values scatter widely from day to day, which can hide a rise"
# State, the flags that count towards it, and what they mean.
FAULTS = (
    ("clock", ["clock"], "have an impossible time stamp"),
    ("invalid", ["quality"], "are marked invalid, test or substituted by the device"),
    ("stuck", ["stuck"], "repeat a gas exactly, as a hung sensor or one at the top of its range does"),
    ("dead", ["dead", "sentinel"], "hold no result, or a gas that cannot be from the oil"),
    ("noisy", ["dead", "sentinel", "spike"], "are spikes or drop-outs"),
)


def monitor_states(
    unit_ids: list[str],
    days: pd.DatetimeIndex,
    received: pd.DataFrame,
    flags: pd.DataFrame,
    failed_polls: pd.DataFrame,
) -> pd.DataFrame:
    """A row per day and unit, in that order: `state`, `reason`, `last_reading_on`, and `patience`, the days for which
    a reading stays recent.

    `received` (unit_id, day, received) and `flags` (unit_id, known_on, flag) reach HEALTH_DAYS before the first day;
    `received` also holds each unit's last day before that.
    """
    units, start = pd.Index(unit_ids), int(day_numbers(days[0])) - HEALTH_DAYS
    shape = (len(units), HEALTH_DAYS + len(days))

    def per_day(rows: pd.DataFrame, when: pd.Series, counts: pd.Series | int = 1) -> np.ndarray:
        grid = np.zeros(shape, dtype=int)
        np.add.at(grid, (units.get_indexer(rows.unit_id), (day_numbers(when) - start).clip(min=0)), counts)
        return grid

    def flagged(names: list[str]) -> np.ndarray:
        rows = flags[flags.flag.isin(names)]
        return per_day(rows, rows.known_on)

    readings = per_day(received, received.day, received.received) + flagged(["clock"])
    heard = np.maximum.accumulate(np.where(readings > 0, np.arange(shape[1]), -1), axis=1)
    patience = _patience(heard)
    today = np.arange(HEALTH_DAYS, shape[1])

    def recently(grid: np.ndarray) -> np.ndarray:
        total = grid.cumsum(axis=1)
        return (total[:, today] - np.take_along_axis(total, today - patience, axis=1)).T.ravel()

    earliest = day_numbers(
        received[received.day <= days[0] - pd.Timedelta(days=HEALTH_DAYS)].groupby("unit_id").day.max().reindex(units),
        float,
    )
    last = np.where(heard[:, today] > 0, heard[:, today] + start, earliest[:, None]).T.ravel()
    states = pd.DataFrame(
        {
            "day": days.repeat(len(units)),
            "unit_id": np.tile(units, len(days)),
            "state": "ok",
            "reason": "Reporting normally",
        }
    ).assign(last_reading_on=numbered_days(last), patience=patience.T.ravel())

    count, count_today = recently(readings), readings[:, today].T.ravel()
    for state, names, meaning in reversed(FAULTS):
        grid = flagged(names)
        bad, bad_today = np.minimum(recently(grid), count), grid[:, today].T.ravel()
        among = count
        if state == "clock":
            found = bad > 0
        elif state == "noisy":
            found = (bad >= NOISY_READINGS) & (bad >= NOISY_SHARE * count)
        else:
            # A day on which most readings failed is enough, however well the days before it went.
            failed_today = (bad_today >= 2) & (bad_today > FAILING_SHARE * count_today)
            found = (bad > FAILING_SHARE * count) | failed_today
            bad, among = np.where(failed_today, bad_today, bad), np.where(failed_today, count_today, count)
        states.loc[found, "state"] = state
        states.loc[found, "reason"] = [
            f"{n} of the last {of} readings {meaning}" for n, of in zip(bad[found], among[found], strict=True)
        ]
    silent = count == 0
    states.loc[silent, "state"] = "silent"
    states.loc[silent, "reason"] = "No reading since " + states.last_reading_on[silent].dt.strftime("%F")
    mistimed = silent & (np.take_along_axis(flagged(["clock"]), heard[:, today].clip(min=0), axis=1).T.ravel() > 0)
    states.loc[mistimed, "state"] = "clock"
    states.loc[mistimed, "reason"] += " has had a possible time stamp"
    states.loc[states.last_reading_on.isna(), ["state", "reason"]] = (
        "no monitor",
        "No monitor has reported for this unit",
    )
    problem = states[["day", "unit_id"]].merge(failed_polls.drop_duplicates(["day", "unit_id"]), how="left").problem
    return states.assign(state=states.state.mask(problem.notna(), "unreachable"), reason=problem.fillna(states.reason))


def _patience(heard: np.ndarray) -> np.ndarray:
    """[units, days]: twice the monitor's usual spacing and a day, so that a weekly monitor is not silent midweek."""
    today = np.arange(HEALTH_DAYS, heard.shape[1])
    at, gaps = heard[:, today], []
    for _ in range(5):
        before = np.take_along_axis(heard, (at - 1).clip(min=0), axis=1)
        gaps.append(np.where(before > today - HEALTH_DAYS, at - before, np.nan))
        at = before
    spacing = np.nan_to_num(nan_median(np.stack(gaps), axis=0))
    return (2 * spacing + 1).clip(FEWEST_SILENT_DAYS, MOST_SILENT_DAYS).astype(int)
