"""Early warning against its rivals: how soon each finds a simulated fault, and how often it cries wolf."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, is_gas
from dga_platform.monitoring.conditions import GAS_LINGERS_DAYS
from dga_platform.monitoring.monitor_trends import MONITOR_DAYS
from dga_platform.series.history import Panel
from dga_platform.series.onset import LEAST_NOISE_PPM, SCORE_FOR_FALSE_ALARMS, SIZE_PPM, Watched, find_onsets, score_for
from dga_platform.simulation.stretches import BEFORE_DAYS, Stretches
from dga_platform.standards import ieee
from dga_platform.standards.limits import limits_for
from dga_platform.standards.trends import YEAR_DAYS, monthly_medians, noise_floor

OURS = "onset rule"
ROWS_PER_PASS = 500
RATE_DAYS = 7
CUSUM_USUAL_DAYS, CUSUM_SLACK = 30, 1.0
# A fault that is never found counts as found at this size.
MISSED_SIZE = 1
# A real rise is listed if this size is added within so many days of its alarm.
REAL_RISE_SIZE, REAL_RISE_DAYS = 0.15, 30


class Detector(NamedTuple):
    signal: Callable[[Panel, range], np.ndarray]  # [units, days]
    settings: dict[str, float]  # the signal that raises an alarm, by its name


def onset_scores(panel: Panel, days: range) -> np.ndarray:
    units, step = len(panel.unit_ids), max(ROWS_PER_PASS // len(panel.unit_ids), 1)
    parts = [np.array(days[at : at + step]) for at in range(0, len(days), step)]
    watched = (
        Watched.of(panel, np.tile(np.arange(units), len(part)), part.repeat(units), MONITOR_DAYS) for part in parts
    )
    return np.concatenate([find_onsets(each).score.reshape(-1, units) for each in watched]).T


def _ieee_status(panel: Panel, days: range) -> np.ndarray:
    """Counted only where it is above the status that the stretch began with."""
    limits = limits_for(pd.DataFrame({"unit_id": panel.unit_ids}))

    def status(day: int) -> np.ndarray:
        so_far = panel.ppm[:, : day + 1]
        level = nan_median(so_far[:, -3:], axis=1)
        return ieee.monitor_status(
            *monthly_medians(so_far), limits, noise_floor(so_far[:, -60:]), level
        ).status.to_numpy()

    statuses = np.column_stack([status(day) for day in days])
    return np.where(statuses > np.nan_to_num(status(days[0] - 1), nan=1)[:, None], statuses, 0)


def _weekly_rise(panel: Panel, days: range) -> np.ndarray:
    size = panel.ppm[..., is_gas(*FAULT_GASES)] / SIZE_PPM.to_numpy()
    return np.fmax.reduce(size[:, days] - size[:, np.array(days) - RATE_DAYS], axis=2)


def _cusum(panel: Panel, days: range) -> np.ndarray:
    """Each gas on its own, in standard deviations of the month before."""
    ppm, total, sums = panel.ppm[..., is_gas(*FAULT_GASES)], np.zeros(1), []
    for day in days:
        month = ppm[:, day - CUSUM_USUAL_DAYS : day]
        usual = nan_median(month, axis=1)
        spread = np.fmax(1.4826 * nan_median(np.abs(month - usual[:, None]), axis=1), LEAST_NOISE_PPM.to_numpy())
        total = (total + np.nan_to_num((ppm[:, day] - usual) / spread - CUSUM_SLACK)).clip(min=0)
        sums.append(total.max(axis=1))
    return np.column_stack(sums)


DETECTORS = {
    OURS: Detector(onset_scores, {f"{rate:g} a year": score_for(rate) for rate in SCORE_FOR_FALSE_ALARMS}),
    "IEEE C57.104": Detector(_ieee_status, {"status 3": 2.5, "status 2": 1.5}),
    "fixed rate": Detector(_weekly_rise, {f"{size:.0%} a week": size for size in (0.4, 0.2, 0.15, 0.1, 0.07)}),
    "CUSUM": Detector(_cusum, {f"h = {limit}": limit for limit in (120, 80, 50, 30, 15)}),
}


def openings(is_on: np.ndarray) -> np.ndarray:
    """[units, days]: the days on which an alarm would open."""
    lately = pd.DataFrame(is_on.T).rolling(GAS_LINGERS_DAYS, min_periods=1).max().shift(fill_value=0).to_numpy().T
    return is_on & (lately == 0)


def delays_and_false_alarms(stretches: Stretches) -> pd.DataFrame:
    """A row for each method and setting."""
    days, faulty = range(BEFORE_DAYS, len(stretches.calm.days)), list(stretches.faults)
    ends = np.array(days) + 1.0
    sizes = np.stack([fault.size(ends) for fault in stretches.faults.values()])
    since = ends - np.array([fault.onset for fault in stretches.faults.values()])[:, None]
    years = (stretches.calm.counts[stretches.is_calm][:, days] > 0).sum() / YEAR_DAYS
    rows = []
    for method, detector in DETECTORS.items():
        calm, faulted = (detector.signal(panel, days) for panel in (stretches.calm, stretches.faulted))
        for setting, threshold in detector.settings.items():
            found = (faulted[faulty] > threshold) & (sizes > 0)
            is_found, first = found.any(axis=1), (np.arange(len(faulty)), found.argmax(axis=1))
            size = np.where(is_found, sizes[first], MISSED_SIZE)
            rows.append(
                {
                    "method": method,
                    "setting": setting,
                    "false_alarms_per_year": openings(calm[stretches.is_calm] > threshold).sum() / years,
                    "size_at_alarm": np.exp(np.log(size).mean()),
                    "median_days": np.median(np.where(is_found, since[first], np.inf)),
                    "missed": 1 - is_found.mean(),
                }
            )
    return pd.DataFrame(rows)


def real_rises(panel: Panel, alarm_score: float) -> tuple[pd.DataFrame, int]:
    """The alarms on the history as measured that a real rise followed, and how many alarms there were in all."""
    ppm, rises = panel.ppm[..., is_gas(*FAULT_GASES)], []
    opened = np.argwhere(openings(onset_scores(panel, range(len(panel.days))) > alarm_score))
    for unit, day in opened:
        before = nan_median(ppm[unit, max(day - REAL_RISE_DAYS, 0) : day], axis=0)
        peak = np.fmax.reduce(ppm[unit, day : day + REAL_RISE_DAYS], axis=0)
        size = np.nan_to_num((peak - before) / SIZE_PPM.to_numpy())
        if size[gas := size.argmax()] >= REAL_RISE_SIZE:
            at_alarm = np.fmax(ppm[unit, day, gas], panel.latest[unit, day, is_gas(*FAULT_GASES)][gas])
            rises.append((panel.unit_ids[unit], panel.days[day], FAULT_GASES[gas], before[gas], at_alarm, peak[gas]))
    columns = ["unit_id", "alarm_on", "gas", "before_ppm", "at_alarm_ppm", "peak_ppm"]
    return pd.DataFrame(rises, columns=columns), len(opened)
