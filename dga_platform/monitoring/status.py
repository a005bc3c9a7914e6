"""The platform's own status, gas by gas: a rise matters more than a level, and acetylene most of all."""

from dataclasses import dataclass

import numpy as np

from dga_platform.gases import FAULT_GASES, GASES
from dga_platform.monitoring.trends import IS_ACETYLENE, Trends
from dga_platform.standards.limits import Limits

IS_FAULT_GAS = np.isin(GASES, FAULT_GASES)
ROUTINE, WATCH, ACT = 1, 2, 3

# By the days that a rise took: the share of IEEE's Table 3, and of the level it left, that it must pass.
RISE_DAYS = [1, 7, 30, 180]
SHARE_OF_TABLE_3 = [0.75, 0.75, 1, 1]
SHARE_OF_LEVEL = [0.15, 0.15, 0.2, 0.5]
REBOUND_MULTIPLE = 2.5
# Ethane follows load and stray gassing, and is the gas that monitors measure worst.
IS_ETHANE, ETHANE_MULTIPLE = np.array(GASES) == "c2h6", 2
SURGE_DAYS, SURGE_MULTIPLE = 10, 2
# A monitor's acetylene wanders by a few detection limits, which is as much as IEEE's laboratory limits.
ACETYLENE_ALLOWANCE, ACETYLENE_RISE = 3, 4


@dataclass(frozen=True)
class Judgement:
    """Arrays are [rows, gases]; NaN where a gas is not measured or has no such limit."""

    status: np.ndarray
    level: np.ndarray
    watch: np.ndarray
    act: np.ndarray
    rise: np.ndarray
    rise_days: np.ndarray
    rise_limit: np.ndarray
    is_slow: np.ndarray
    is_unconfirmed: np.ndarray
    increment: np.ndarray  # every gas's rise over the window in which a fault gas rose most

    @property
    def gassing(self) -> np.ndarray:
        return np.maximum(self.rise / self.rise_limit, 0)

    @property
    def severity(self) -> np.ndarray:
        return self.level / np.maximum(self.act, 0.1)

    @property
    def overall(self) -> np.ndarray:
        """[rows]. Carbon oxides alone cannot show that all is well."""
        worst = np.fmax.reduce(self.status, axis=1)
        return np.where(np.isnan(self.status[:, IS_FAULT_GAS]).all(axis=1) & (worst == ROUTINE), np.nan, worst)

    @property
    def leading_gas(self) -> np.ndarray:
        """[rows]: the worst gas; among equals a fault gas, then a rising one, then the furthest over its limit."""
        excess = np.where(
            self.gassing > 1, 1e3 + self.gassing, np.nan_to_num(self.level / np.maximum(self.watch, 0.1)).clip(max=999)
        )
        return np.lexsort((excess, np.broadcast_to(IS_FAULT_GAS, excess.shape), np.nan_to_num(self.status)))[:, -1]


def judge(
    trends: Trends, limits: Limits, is_mineral: np.ndarray, shares_tap_changer_oil: np.ndarray, *, is_monitor: bool
) -> Judgement:
    watch, act = _level_limits(trends, limits, is_mineral, shares_tap_changer_oil, is_monitor)
    rise_limits = _rise_limits(trends, limits, is_monitor)
    rises = trends.now - trends.earlier
    # A slow rise under the lower limit is ordinary ageing.
    rises[:, -1][~(trends.level > watch)] = np.nan
    window = np.nan_to_num(rises / rise_limits, nan=-np.inf).argmax(axis=1)
    # Name the recent rise where there is one, even if the slow one is further over its limit.
    recent = np.nan_to_num(rises[:, :-1] / rise_limits[:, :-1], nan=-np.inf)
    strongest = recent.max(axis=1, keepdims=True)
    shortest = (recent > np.maximum(1, 0.9 * strongest)).argmax(axis=1)
    window = np.where(strongest[:, 0] > 1, shortest, window)
    rise, days, rise_limit, now = (_in(window, each) for each in (rises, trends.days, rise_limits, trends.now))
    rising = rise > rise_limit
    level = np.where(rising, np.fmax(now, trends.level), trends.level)

    surging = ((rises > SURGE_MULTIPLE * rise_limits) & (trends.days <= SURGE_DAYS)).any(axis=1) & IS_FAULT_GAS
    never_steady = IS_ACETYLENE | (IS_FAULT_GAS & ~trends.has_history[:, None])
    urgent = ((level > act) & (rising | never_steady)) | (surging & ~(level <= watch))
    status = np.select(
        [urgent, (level > watch) | (rising & IS_FAULT_GAS), ~np.isnan(level)], [ACT, WATCH, ROUTINE], np.nan
    )

    jump = trends.jump - trends.earlier[:, 0]
    jumped = (jump > rise_limits[:, 0]) & IS_FAULT_GAS
    # Hydrogen that rises with the acetylene confirms it as well as a second reading would.
    arc = jumped & IS_ACETYLENE & ~(trends.jump <= act) & (rising[:, :1] | (trends.jump > trends.earlier[:, 0])[:, :1])
    shown = (jumped & ~rising & ~(status == ACT)) | (arc & ~(status == ACT))
    status = np.where(shown, np.where(arc, ACT, WATCH), status)
    window = np.where(shown, 0, window)
    rise, days = np.where(shown, jump, rise), np.where(shown, trends.days[:, 0], days)
    rise_limit, level = np.where(shown, rise_limits[:, 0], rise_limit), np.where(shown, trends.jump, level)

    gassing = np.where(IS_FAULT_GAS & (rise > rise_limit), rise / rise_limit, 0)
    leading = np.take_along_axis(window, gassing.argmax(axis=1)[:, None], axis=1)
    newest = np.where(
        shown.any(axis=1, keepdims=True), np.fmax(_in(leading, trends.now), trends.jump), _in(leading, trends.now)
    )
    increment = newest - _in(leading, trends.earlier)
    increment[(increment < trends.noise) | (IS_ACETYLENE & (increment < rise_limit))] = 0
    # Duval's triangle has no ethane, so a rise in ethane alone would be named from the noise in other gases.
    increment[~gassing[:, ~IS_ETHANE].any(axis=1)] = np.nan
    is_slow = window == rises.shape[1] - 1
    return Judgement(status, level, watch, act, rise, days, rise_limit, is_slow, shown & ~arc, increment)


def _level_limits(
    trends: Trends, limits: Limits, is_mineral: np.ndarray, shares_tap_changer_oil: np.ndarray, is_monitor: bool
) -> list[np.ndarray]:
    """IEEE's Tables 1 and 2. They hold for mineral oil only; a user's own limits hold as given."""
    allowance = IS_ACETYLENE * is_monitor * np.fmax(ACETYLENE_ALLOWANCE * limits.monitor_detection, trends.noise)
    both = []
    for name in ("ieee_table_1", "ieee_table_2"):
        table = getattr(limits, name)
        published = np.where(IS_ACETYLENE & shares_tap_changer_oil[:, None], limits.iec_level, table + allowance)
        both.append(np.where(limits.overridden[name], table, np.where(is_mineral[:, None], published, np.nan)))
    return both


def _rise_limits(trends: Trends, limits: Limits, is_monitor: bool) -> np.ndarray:
    detection = limits.monitor_detection if is_monitor else limits.lab_detection
    table = np.fmax(limits.ieee_table_3, detection * np.where(IS_ACETYLENE & is_monitor, ACETYLENE_RISE, 1))[:, None]
    table = table * np.where(IS_ACETYLENE, 1, np.interp(trends.days, RISE_DAYS, SHARE_OF_TABLE_3))
    table = table * np.where(
        trends.rebounding[..., None] & (trends.days > SURGE_DAYS) & ~IS_ACETYLENE, REBOUND_MULTIPLE, 1
    )
    relative = trends.earlier * np.interp(trends.days, RISE_DAYS, SHARE_OF_LEVEL) * is_monitor
    lenience = np.where(IS_ETHANE & is_monitor & ~limits.overridden["ieee_table_3"], ETHANE_MULTIPLE, 1)[:, None]
    return np.fmax(lenience * np.fmax(table, relative), np.fmax(trends.uncertainty, 0.1)) + trends.wander


def _in(window: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, window[:, None], axis=1)[:, 0]
