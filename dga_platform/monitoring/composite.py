"""Composite-gas monitors. Their one figure is mostly hydrogen and carbon monoxide: it can warn, but never clear."""

import numpy as np
import pandas as pd

from dga_platform.gases import ppm_columns
from dga_platform.monitoring.conditions import GAS_LINGERS_DAYS
from dga_platform.monitoring.rules import WATCH
from dga_platform.monitoring.wording import amount
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings

KEY = ["unit_id", "day"]
COMPOSITE_RISING = "composite gas"
# The instrument is good to this share of its reading, and this many ppm.
ERROR_SHARE, ERROR_PPM = 0.1, 25
# A day is compared with the median of the last so many days, however long ago they were.
USUAL_DAYS = 90


def expected_reading(ppm: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What the monitor should show for the gases [rows, GASES]. NaN if one that it answers to was not measured."""
    return np.where(weights > 0, ppm * weights, 0).sum(axis=1)


def composite_alarms(
    readings: pd.DataFrame, lab_samples: pd.DataFrame, asked: pd.DataFrame, overrides: LimitSettings
) -> pd.DataFrame:
    """Rows of `alarm_conditions`. `readings` has unit_id, day and value. A rise stands while the monitor is silent."""
    if readings.empty:
        return pd.DataFrame()
    days = readings.groupby(KEY, as_index=False).value.median()
    usual = days.groupby("unit_id").value.transform(lambda own: own.shift().rolling(USUAL_DAYS, 1).median())
    days = days.assign(usual=usual, excess=(days.value - usual) / (ERROR_SHARE * usual + ERROR_PPM), read_on=days.day)
    newest = pd.merge_asof(asked[KEY].sort_values("day"), days.sort_values("day"), on="day", by="unit_id")
    risen = pd.merge_asof(newest[newest.excess > 1], lab_samples.sort_values("day"), on="day", by="unit_id")
    by_lab = expected_reading(risen[ppm_columns()].to_numpy(float), limits_for(risen, overrides).composite_weights)
    message = [
        f"composite gas rose from {amount(day.usual)} to {amount(day.value)} ppm by {day.read_on:%F}"
        + ("" if np.isnan(explained) else f", and the last lab sample accounts for {amount(explained)}")
        + ": take a lab sample"
        for day, explained in zip(risen.itertuples(), by_lab, strict=True)
    ]
    return risen[[*KEY, "excess"]].assign(
        cause=COMPOSITE_RISING, severity=WATCH, message=pd.array(message, "str"), lingers_days=GAS_LINGERS_DAYS
    )
