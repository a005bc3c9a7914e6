"""Tells degassing from a failing monitor, day by day, against the levels that each unit had before.

Degassing strips every gas, CO2 included. A monitor whose extraction fails loses CO and hydrocarbons but keeps its CO2.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, GAS_NAMES, GASES, by_gas, is_gas, of_gas, ppm_columns

COLLAPSED_CO, SAGGING, SURVIVING_CO2 = 0.45, 0.8, 0.55
DEGASSED_CO, DEGASSED_CO2, DEGASSED_OTHERS = 0.6, 0.7, 0.4
# Below these levels a fall says nothing.
TELLING_PPM = by_gas(h2=20, ch4=10, c2h6=10, c2h4=10, c2h2=10, co=20, co2=200)
TELLING_HYDROCARBONS_PPM = 10
# A value this far above twice its reference is kept even from a failing monitor.
UNMISTAKABLE_RISE_PPM = by_gas(np.inf, h2=50, ch4=30, c2h6=30, c2h4=20, c2h2=5)
# A channel has died when it reads under this share of a level of at least twice TELLING_PPM, and nothing else fell.
DEAD_CHANNEL_SHARE = 0.02
STEADY_DAYS, STEADY_WITHIN = 10, 1.5
DAILY_WEIGHT = 0.25
# In a day the usual level can at most double and gain this much, so that a spike leaves no mark on it.
DAILY_GAIN_PPM = 2
DETECTED = "detected degassing"


@dataclass(frozen=True)
class Baselines:
    dead: np.ndarray  # [readings, gases]: values lost to a failing monitor
    dead_channels: np.ndarray  # the same for one failing sensor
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
) -> Baselines:
    """Walk through the monitors' days from `first_day`. Units are numbers, days are day numbers.

    `air` marks readings already known to be dead. `before` has a row per unit number: its last row of `references`
    before `first_day`, or NaN. `logged` holds the `unit` and `day` of maintenance. Earlier readings only show
    steadiness.
    """
    reference, low_since = before[ppm_columns()].to_numpy(float, copy=True), before.low_since.to_numpy(float, copy=True)
    dead, dead_channels = np.zeros((2, *ppm.shape), dtype=bool)
    steady = _steady_days(unit, day, np.where(air, np.nan, of_gas(ppm, "co")), len(before))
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
        collapsed = _collapsed(unit[rows], values, own)
        # A low level that holds steady is no failure: the oil was changed or treated in some other way.
        accepted = collapsed & ~air[rows] & steady[unit[rows], today - day.min()]
        dead[rows] = _lost_values(values, own, collapsed & ~accepted, air[rows])
        dead_channels[rows] = _dead_channels(values, own) & ~(collapsed | air[rows])[:, None]
        # Unless only CO is low, which says that its sensor has changed and nothing of the oil.
        treated = accepted & ~_hydrocarbons_held(values, own) & ~any_gas_rose(values, own)

        trusted = np.where(dead[rows] | dead_channels[rows], np.nan, values)
        units, median, usable = _medians(unit[rows], trusted, dead[rows].sum(axis=1) > 1)
        fell = usable & (looks_degassed(median, reference[units]) | np.isin(units, unit[rows][treated]))
        confirmed = fell & ~np.isnan(low_since[units])
        for at in np.flatnonzero(confirmed):
            starts.append(
                (units[at], int(low_since[units[at]]), today, describe_fall(reference[units[at]], median[at]))
            )
        weight = np.select([confirmed, fell | ~usable], [1, 0], DAILY_WEIGHT)[:, None]
        moved = reference[units] + weight * np.nan_to_num(median - reference[units])
        moved = np.minimum(moved, 2 * reference[units] + DAILY_GAIN_PPM)
        reference[units] = np.where(np.isnan(moved) & usable[:, None], median, moved)
        low_since[units] = np.where(usable, np.where(fell & ~confirmed, today, np.nan), low_since[units])
        references.append(np.column_stack([units, np.full(len(units), today), reference[units], low_since[units]]))
    return Baselines(
        dead,
        dead_channels,
        pd.DataFrame(np.concatenate(references), columns=["unit", "day", *ppm_columns(), "low_since"]),
        pd.DataFrame(starts, columns=["unit", "day", "known_on", "reason"]),
    )


def looks_degassed(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """For each row of gases: both carbon oxides fell, or every gas that was high enough to tell."""
    share = _share_left(now, before)
    telling = ~np.isnan(share)
    by_oxides = (of_gas(share, "co") < DEGASSED_CO) & (of_gas(share, "co2") < DEGASSED_CO2)
    by_all = telling.any(axis=1) & (share < DEGASSED_OTHERS).all(axis=1, where=telling)
    # Oil treatment raises nothing: a new baseline must not swallow a rise.
    return (by_oxides | by_all) & ~any_gas_rose(now, before)


def any_gas_rose(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    return (now > before + UNMISTAKABLE_RISE_PPM).any(axis=1)


def _share_left(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    return now / np.where(before > TELLING_PPM, before, np.nan)


def _collapsed(unit: np.ndarray, values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """On a day with a collapse, the same unit's half-way readings have failed too."""
    co_left = of_gas(_share_left(values, reference), "co")
    kept_co2 = ~np.isnan(co_left) & (of_gas(values, "co2") > SURVIVING_CO2 * of_gas(reference, "co2"))
    collapsed = kept_co2 & (co_left < COLLAPSED_CO)
    sagging = (co_left < SAGGING) | _hydrocarbons_sag(values, reference)
    return collapsed | (sagging & np.isin(unit, unit[collapsed]) & kept_co2)


def _hydrocarbons(ppm: np.ndarray) -> np.ndarray:
    return ppm[:, is_gas("ch4", "c2h6", "c2h4")].sum(axis=1)


def _hydrocarbons_sag(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    usual = _hydrocarbons(reference)
    return (usual > TELLING_HYDROCARBONS_PPM) & (_hydrocarbons(values) < SAGGING * usual)


def _hydrocarbons_held(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return (_hydrocarbons(values) > TELLING_HYDROCARBONS_PPM) & ~_hydrocarbons_sag(values, reference)


def _lost_values(values: np.ndarray, reference: np.ndarray, collapsed: np.ndarray, air: np.ndarray) -> np.ndarray:
    """Every gas, short of an unmistakable rise; only CO where the hydrocarbons have clearly survived."""
    survived = _hydrocarbons_held(values, reference) & ~air
    lost = (collapsed | air)[:, None] & (~survived[:, None] | is_gas("co"))
    return lost & ~np.isnan(values) & ~(values > 2 * np.nan_to_num(reference) + UNMISTAKABLE_RISE_PPM)


def _dead_channels(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Gas cannot leave oil alone, nor all at once."""
    vanished = is_gas(*FAULT_GASES, "co2") & (reference > 2 * TELLING_PPM) & (values < DEAD_CHANNEL_SHARE * reference)
    co_fell = of_gas(_share_left(values, reference), "co") < DEGASSED_CO
    return vanished & ~(co_fell | looks_degassed(np.where(vanished, np.nan, values), reference))[:, None]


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


def describe_fall(before: np.ndarray, after: np.ndarray) -> str:
    fallen = [
        (gas, old, new) for gas, old, new in zip(GASES, before, after, strict=True) if new < 0.7 * old and old > 5
    ]
    return ", ".join(f"{GAS_NAMES[gas]} {old:.0f} to {new:.0f}" for gas, old, new in fallen) + " ppm"
