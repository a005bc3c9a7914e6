"""Tells degassing from a failing monitor, day by day, against the levels that each unit had before.

Degassing strips every gas, CO2 included. A monitor whose extraction fails loses CO and hydrocarbons but keeps its CO2.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import GAS_NAMES, GASES, ppm_columns
from dga_platform.series.faulty import C2H2, CH4, CO, CO2

COLLAPSED_CO, SAGGING, SURVIVING_CO2 = 0.45, 0.8, 0.55
DEGASSED_CO, DEGASSED_CO2, DEGASSED_OTHERS = 0.6, 0.7, 0.4
# Below these levels a fall says nothing.
TELLING_PPM = np.array([20, 10, 10, 10, 10, 20, 200])
# A value this far above twice its reference is kept even from a failing monitor.
UNMISTAKABLE_RISE_PPM = np.array([50, 30, 30, 20, 5, np.inf, np.inf])
STEADY_DAYS, STEADY_WITHIN = 10, 1.5
DAILY_WEIGHT = 0.25
DETECTED = "detected degassing"


@dataclass(frozen=True)
class Baselines:
    dead: np.ndarray  # [readings, gases]: values lost to a failing monitor
    references: pd.DataFrame  # unit, day, a column per gas, low_since
    starts: pd.DataFrame  # unit, day, known_on, reason


def track_baselines(
    unit: np.ndarray,
    day: np.ndarray,
    ppm: np.ndarray,
    air: np.ndarray,
    before: pd.DataFrame,
    logged: pd.DataFrame,
    first_day: int,
    *,
    is_monitor: bool,
) -> Baselines:
    """Walk through the days from `first_day`. Units are numbers, days are day numbers.

    `air` marks readings already known to be dead. `before` has a row per unit number: its last row of `references`
    before `first_day`, or NaN. `logged` holds the `unit` and `day` of maintenance. Earlier readings only show
    steadiness.
    """
    reference, low_since = before[ppm_columns()].to_numpy(float, copy=True), before.low_since.to_numpy(float, copy=True)
    dead = np.zeros(ppm.shape, dtype=bool)
    steady = _steady_days(unit, day, np.where(air, np.nan, ppm[:, CO]), len(before))
    logged = logged[logged.day > before.day.fillna(-np.inf).to_numpy()[logged.unit.to_numpy(int)]]
    maintained, rows_on = logged.groupby("day").unit.unique(), pd.Series(day).groupby(day).indices
    references, starts = [np.empty((0, len(GASES) + 3))], []
    for today in sorted({*maintained.index, *(each for each in rows_on if each >= first_day)}):
        if today in maintained.index:
            reference[maintained[today]], low_since[maintained[today]] = np.nan, np.nan
        if today < first_day or today not in rows_on:
            continue
        rows = rows_on[today]
        own, values = reference[unit[rows]], ppm[rows]
        collapsed = _collapsed(unit[rows], values, own) & is_monitor
        # A low level that holds steady is no failure: the oil was changed or treated in some other way.
        accepted = collapsed & ~air[rows] & steady[unit[rows], today - day.min()]
        dead[rows] = _lost_values(values, own, collapsed & ~accepted, air[rows])

        units, median, usable = _medians(unit[rows], np.where(dead[rows], np.nan, values), dead[rows].sum(axis=1) > 1)
        fell = usable & (_degassed(median, reference[units]) | np.isin(units, unit[rows][accepted]))
        confirmed = fell & (~np.isnan(low_since[units]) | (not is_monitor))
        for at in np.flatnonzero(confirmed):
            began = int(np.fmin(low_since[units[at]], today))
            starts.append((units[at], began, today, _describe(reference[units[at]], median[at])))
        weight = np.select([confirmed, fell | ~usable], [1, 0], DAILY_WEIGHT if is_monitor else 1)[:, None]
        moved = reference[units] + weight * np.nan_to_num(median - reference[units])
        reference[units] = np.where(np.isnan(moved) & usable[:, None], median, moved)
        low_since[units] = np.where(usable, np.where(fell & ~confirmed, today, np.nan), low_since[units])
        references.append(np.column_stack([units, np.full(len(units), today), reference[units], low_since[units]]))
    return Baselines(
        dead,
        pd.DataFrame(np.concatenate(references), columns=["unit", "day", *ppm_columns(), "low_since"]),
        pd.DataFrame(starts, columns=["unit", "day", "known_on", "reason"]),
    )


def _collapsed(unit: np.ndarray, values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """On a day with a collapse, the same unit's half-way readings have failed too."""
    kept_co2 = (reference[:, CO] > TELLING_PPM[CO]) & (values[:, CO2] > SURVIVING_CO2 * reference[:, CO2])
    collapsed = kept_co2 & (values[:, CO] < COLLAPSED_CO * reference[:, CO])
    sagging = (values[:, CO] < SAGGING * reference[:, CO]) | _hydrocarbons_sag(values, reference)
    return collapsed | (sagging & np.isin(unit, unit[collapsed]) & kept_co2)


def _hydrocarbons_sag(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    usual = reference[:, CH4:C2H2].sum(axis=1)
    return (usual > TELLING_PPM[CH4]) & (values[:, CH4:C2H2].sum(axis=1) < SAGGING * usual)


def _lost_values(values: np.ndarray, reference: np.ndarray, collapsed: np.ndarray, air: np.ndarray) -> np.ndarray:
    """Every gas, short of an unmistakable rise; only CO where the hydrocarbons have clearly survived."""
    survived = (values[:, CH4:C2H2].sum(axis=1) > TELLING_PPM[CH4]) & ~_hydrocarbons_sag(values, reference) & ~air
    lost = (collapsed | air)[:, None] & (~survived[:, None] | (np.arange(len(GASES)) == CO))
    return lost & ~np.isnan(values) & ~(values > 2 * np.nan_to_num(reference) + UNMISTAKABLE_RISE_PPM)


def _degassed(median: np.ndarray, reference: np.ndarray) -> np.ndarray:
    telling = (reference > TELLING_PPM) & ~np.isnan(median)
    share = np.where(telling, median, np.nan) / np.where(telling, reference, 1)
    by_oxides = (share[:, CO] < DEGASSED_CO) & (share[:, CO2] < DEGASSED_CO2)
    by_all = telling.any(axis=1) & (share < DEGASSED_OTHERS).all(axis=1, where=telling)
    # Oil treatment raises nothing: a new baseline must not swallow a rise.
    rose = (median > reference + UNMISTAKABLE_RISE_PPM).any(axis=1)
    return (by_oxides | by_all) & ~rose


def _medians(unit: np.ndarray, values: np.ndarray, dead: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The day's units, their medians, and whether most of their readings were alive."""
    units, first, counts = np.unique(unit, return_index=True, return_counts=True)
    slot = np.repeat(np.arange(len(units)), counts)
    alive = np.bincount(slot, ~dead) > counts / 2
    if counts.max() == 1:
        return units, values, alive
    padded = np.full((len(units), counts.max(), len(GASES)), np.nan)
    padded[slot, np.arange(len(unit)) - first[slot]] = values
    return units, nan_median(padded, axis=1), alive


def _steady_days(unit: np.ndarray, day: np.ndarray, co: np.ndarray, units: int) -> np.ndarray:
    """[units, days from the first]: whether CO was read on most of the last days, and stayed within a narrow band."""
    start, span = (day.min(), np.ptp(day) + 1) if len(day) else (0, 1)
    low, high = np.full((2, units, span + STEADY_DAYS - 1), np.nan)
    np.fmin.at(low, (unit, day - start + STEADY_DAYS - 1), co)
    np.fmax.at(high, (unit, day - start + STEADY_DAYS - 1), co)
    low, high = (np.lib.stride_tricks.sliding_window_view(each, STEADY_DAYS, axis=1) for each in (low, high))
    narrow = np.fmax.reduce(high, axis=2) < STEADY_WITHIN * np.fmin.reduce(low, axis=2)
    return narrow & (np.isnan(low).sum(axis=2) <= 2)


def _describe(before: np.ndarray, after: np.ndarray) -> str:
    fallen = [
        (gas, old, new) for gas, old, new in zip(GASES, before, after, strict=True) if new < 0.7 * old and old > 5
    ]
    return ", ".join(f"{GAS_NAMES[gas]} {old:.0f} to {new:.0f}" for gas, old, new in fallen) + " ppm"
