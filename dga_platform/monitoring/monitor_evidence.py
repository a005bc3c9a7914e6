"""Evidence from monitors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, GASES, is_gas, of_gas
from dga_platform.monitoring.evidence import KEY_GASES, evidence_frame, mixes
from dga_platform.monitoring.gas_limits import ACETYLENE_ALLOWANCE, EQUIPMENT_FACTS, level_limits, likely_limits
from dga_platform.monitoring.monitor_trends import (
    DAY,
    HALF_YEAR,
    MONITOR_DAYS,
    MONTH,
    WINDOWS,
    MonitorDays,
    Trends,
    is_scattered,
    monitor_trends,
)
from dga_platform.monitoring.onset_evidence import onset_evidence
from dga_platform.monitoring.settings import WarningSettings
from dga_platform.monitoring.standards_beside import Readings
from dga_platform.monitoring.tap_changers import switching_evidence
from dga_platform.series.days import day_numbers, numbered_days
from dga_platform.series.history import History
from dga_platform.series.onset import Watched, score_for
from dga_platform.standards.limits import Limits
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.trends import monthly_medians
from dga_platform.units import family_of

KEY = ["day", "unit_id"]
# By the days that a rise took: the share of IEEE's Table 3, and of the level it left, that it must pass.
RISE_DAYS = [1, 7, 30, 180]
SHARE_OF_TABLE_3 = [0.75, 0.75, 1, 1]
SHARE_OF_LEVEL = [0.15, 0.15, 0.2, 0.5]
REBOUND_MULTIPLE = 2.5
# Ethane follows load and stray gassing, and is the gas that monitors measure worst.
ETHANE_MULTIPLE = 2
ACETYLENE_RISE_IN_DETECTION_LIMITS = 4
SMALLEST_RISE_PPM = 0.1
SURGE_DAYS, SURGE_MULTIPLE = 10, 2
# The shortest window is reported unless a longer one is clearly further over its limit.
NEARLY_AS_STRONG = 0.9
FADED_SHARE = 0.9


@dataclass(frozen=True)
class MonitorRecord:
    history: History
    days: pd.DataFrame  # as first known: unit_id, day, n2_ppm, unconfirmed


class MonitorEvidence(NamedTuple):
    gases: pd.DataFrame
    readings: Readings
    is_scattered: np.ndarray


def monitor_evidence(
    record: MonitorRecord,
    cases: pd.DataFrame,
    reviews: pd.DataFrame,
    overrides: LimitSettings,
    warning: WarningSettings,
) -> MonitorEvidence:
    """`cases` has units with their registry entries and `patience`, in order of `day`."""
    days, cases, watched, own = _days_of(record, cases, reviews)
    onset = onset_evidence(
        watched, own, days, day_numbers(cases.day) - days.silent_days, score_for(warning.false_alarms_per_year)
    )
    trends, limits = monitor_trends(days), likely_limits(cases, overrides)
    levels = level_limits(cases, limits, np.fmax(ACETYLENE_ALLOWANCE * limits.monitor_detection, trends.noise))
    rises, rise_limits = trends.now - trends.earlier, _rise_limits(trends, limits, levels["serious_ppm"])
    # A slow rise under the lower limit is ordinary ageing.
    rises[:, HALF_YEAR][~(trends.level > levels["lower_ppm"])] = np.nan
    window = _strongest(rises / rise_limits)
    rise, rise_limit = _in(window, rises), _in(window, rise_limits)
    is_rising = rise > rise_limit
    has_begun = (onset.increment > 0) | (onset.values["onset_strength"] > 1)
    ppm = np.fmax(
        np.select([is_rising, has_begun], [_in(window, trends.now), trends.now[:, DAY]], np.nan), trends.level
    )
    jump = np.where(trends.jump - trends.earlier[:, DAY] > rise_limits[:, DAY], trends.jump, np.nan)
    hydrogen_rose = of_gas(is_rising | (trends.jump > trends.earlier[:, DAY]), "h2")
    has_faded = trends.level < np.fmax(FADED_SHARE * trends.earlier[:, HALF_YEAR], levels["serious_ppm"])

    total, increment = _mixes(trends, window, rise / rise_limit, jump, rise_limits)
    increment = np.where(
        has_begun.any(axis=1, keepdims=True) & np.isnan(jump).all(axis=1, keepdims=True), onset.increment, increment
    )
    # Acetylene within a monitor's wander must not name a discharge.
    is_wander = is_gas("c2h2") & ~(ppm > levels["lower_ppm"]) & ~is_rising & np.isnan(jump)
    gases = evidence_frame(
        cases[[*KEY, *EQUIPMENT_FACTS]].assign(source="monitor"),
        ppm=ppm,
        sustained_ppm=ppm,
        **levels,
        **switching_evidence(trends.level, trends.earlier[:, [MONTH, HALF_YEAR]], limits, limits.monitor_detection),
        **onset.values,
        detection_ppm=limits.monitor_detection,
        sampled_on=numbered_days(day_numbers(cases.day)[:, None] - trends.age_days),
        days_measured=trends.days_measured,
        rise_ppm=rise,
        rise_days=np.where(np.isnan(rise), np.nan, _in(window, trends.days)),
        rise_limit_ppm=np.where(np.isnan(rise), np.nan, rise_limit),
        is_slow=window == HALF_YEAR,
        is_surging=(rises > SURGE_MULTIPLE * rise_limits * np.maximum(trends.days / SURGE_DAYS, 1)).any(axis=1),
        jump_ppm=jump,
        jumped_from_ppm=trends.earlier[:, DAY],
        jump_limit_ppm=rise_limits[:, DAY],
        hydrogen_rose=hydrogen_rose[:, None],
        has_history=trends.has_history[:, None],
        is_old=~is_rising & ~has_begun & (trends.days[:, HALF_YEAR] >= WINDOWS[HALF_YEAR].back.start) & has_faded,
        is_accepted=~is_rising & ~np.isnan(trends.reviewed_ppm),
        **mixes(np.where(is_wander, 0, total), increment),
    )
    month_ago = trends.earlier[:, MONTH], trends.days[:, MONTH].max(axis=1)
    readings = Readings(
        "monitor", cases, total, increment, monthly_medians(days.since_restart()), month_ago, trends.noise
    )
    return MonitorEvidence(gases, readings, is_scattered(days.daily))


def _days_of(
    record: MonitorRecord, cases: pd.DataFrame, reviews: pd.DataFrame
) -> tuple[MonitorDays, pd.DataFrame, Watched, np.ndarray]:
    """Then the cases with their oxygen and nitrogen, and the cases with their sisters and each case's row there."""
    units, parts, watched, own_rows = pd.Index(record.history.unit_ids), [], [], []
    transformer, rows_so_far = pd.factorize(units.map(family_of))[0], 0
    for day, own in cases.groupby("day").unit_id if len(cases) else [(pd.Timestamp(0), cases.unit_id)]:
        panel, at = record.history.panel(day, MONITOR_DAYS), units.get_indexer(own)
        parts.append([each[at] for each in (panel.ppm, panel.latest, panel.counts, panel.restarts, panel.oxygen)])
        family = np.flatnonzero(np.isin(transformer, transformer[at]))
        newest_at = MONITOR_DAYS - 1 - (~np.isnan(panel.ppm[family]).all(axis=2))[:, ::-1].argmax(axis=1)
        of_day = Watched.of(panel, family, newest_at, MONITOR_DAYS)
        watched.append(of_day._replace(family=rows_so_far + pd.factorize(of_day.family)[0]))
        own_rows.append(rows_so_far + np.searchsorted(family, at))
        rows_so_far += len(family)
    daily, latest, counts, restarts, oxygen = map(np.concatenate, zip(*parts, strict=True))
    newest, review = (
        pd.merge_asof(cases[KEY], rows.sort_values("day"), on="day", by="unit_id") for rows in (record.days, reviews)
    )
    jumps = newest.unconfirmed.fillna("").str.get_dummies().reindex(columns=GASES, fill_value=0).to_numpy(bool)
    reviewed = MONITOR_DAYS - 1 - (review.day - review.through).dt.days.fillna(MONITOR_DAYS).to_numpy(int)
    days = MonitorDays(daily, latest, counts, restarts, jumps, cases.patience.to_numpy(), reviewed)
    # The median keeps a unit from flipping between IEEE's columns from day to day.
    cases = cases.reset_index(drop=True).assign(o2_ppm=nan_median(oxygen, axis=1), n2_ppm=newest.n2_ppm)
    return days, cases, Watched(*map(np.concatenate, zip(*watched, strict=True))), np.concatenate(own_rows)


def _rise_limits(trends: Trends, limits: Limits, serious: np.ndarray) -> np.ndarray:
    is_acetylene = is_gas("c2h2")
    detectable = limits.monitor_detection * np.where(is_acetylene, ACETYLENE_RISE_IN_DETECTION_LIMITS, 1)
    share = np.where(is_acetylene, 1, np.interp(trends.days, RISE_DAYS, SHARE_OF_TABLE_3))
    is_rebound = trends.rebounding[..., None] & (trends.days > SURGE_DAYS) & ~is_acetylene
    by_table = np.fmax(limits.ieee_table_3, detectable)[:, None] * share * np.where(is_rebound, REBOUND_MULTIPLE, 1)
    # However high the level, it excuses no rise of a serious amount.
    ceiling = np.where(is_gas(*KEY_GASES, "c2h2"), serious, np.inf)[:, None]
    by_level = np.minimum(trends.earlier * np.interp(trends.days, RISE_DAYS, SHARE_OF_LEVEL), ceiling)
    lenience = np.where(is_gas("c2h6") & ~limits.overridden["ieee_table_3"], ETHANE_MULTIPLE, 1)[:, None]
    by_noise = np.fmax(trends.uncertainty, SMALLEST_RISE_PPM)
    return np.fmax(lenience * np.fmax(by_table, by_level), by_noise) + trends.wander


def _strongest(gassing: np.ndarray) -> np.ndarray:
    """[rows, gases]: the window to report. A recent rise comes first, however strong the slow one."""
    gassing = np.nan_to_num(gassing, nan=-np.inf)
    recent = gassing[:, :HALF_YEAR]
    best = recent.max(axis=1)
    shortest = (recent > np.maximum(1, NEARLY_AS_STRONG * best[:, None])).argmax(axis=1)
    return np.where(best > 1, shortest, gassing.argmax(axis=1))


def _mixes(
    trends: Trends, window: np.ndarray, gassing: np.ndarray, jump: np.ndarray, rise_limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every gas at one moment, and its rise over the window in which a fault gas rose most."""
    jumped = (jump - trends.earlier[:, DAY]) / rise_limits[:, DAY]
    window, gassing = np.where(jumped > np.nan_to_num(gassing), DAY, window), np.fmax(gassing, jumped)
    gassing = np.where(is_gas(*FAULT_GASES) & (gassing > 1), gassing, 0)
    has_risen = gassing.any(axis=1, keepdims=True)
    leading = np.take_along_axis(window, gassing.argmax(axis=1)[:, None], axis=1)
    total = np.where(has_risen, np.where(leading == DAY, trends.last_reading, trends.today), trends.level)
    increment = total - _in(leading, trends.earlier)
    increment[increment < np.where(is_gas("c2h2"), _in(leading, rise_limits), trends.noise)] = 0
    return total, np.where(has_risen, increment, np.nan)


def _in(window: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, window[:, None], axis=1)[:, 0]
