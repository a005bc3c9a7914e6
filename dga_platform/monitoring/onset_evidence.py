"""The evidence that a fault has begun on a monitor, and since when."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, GASES, is_gas
from dga_platform.monitoring.monitor_trends import READINGS_TO_OUTVOTE_A_JUMP, MonitorDays
from dga_platform.series.days import numbered_days
from dga_platform.series.growth import fit_growth
from dga_platform.series.lab_error import SURE
from dga_platform.series.onset import Watched, find_onsets

# Wider than 10% and 90%, since real noise is wilder than the fit takes it to be. The range then holds about 80%.
ONSET_QUANTILES = {"onset_earliest": 0.97, "onset_on": 0.5, "onset_latest": 0.03}


class OnsetEvidence(NamedTuple):
    values: dict[str, np.ndarray]  # for `evidence_frame`
    increment: np.ndarray  # [cases, GASES]: the gas made since the onset; NaN without one


def onset_evidence(
    watched: Watched, own: np.ndarray, days: MonitorDays, newest_day: np.ndarray, alarm_score: float
) -> OnsetEvidence:
    """`watched` has each case, at the row `own`, and its sister phases. A row ends on its newest measured day, which
    for the cases is the day number `newest_day`."""
    is_fault_gas = is_gas(*FAULT_GASES)
    # An unconfirmed jump has rules of its own, and may yet prove a spike.
    jumped = days.unconfirmed[:, is_fault_gas]
    swayed = jumped & (watched.counts[own, -1:] < READINGS_TO_OUTVOTE_A_JUMP)
    watched.latest[own, -1] = np.where(jumped, np.nan, watched.latest[own, -1])
    watched.daily[own, -1] = np.where(swayed, np.nan, watched.daily[own, -1])
    since = np.zeros(len(watched.family), dtype=int)
    since[own] = days.reviewed + days.silent_days
    onset = find_onsets(watched, since=since)
    strength = onset.score[own] / alarm_score

    found = np.flatnonzero(strength > 1)
    growth = fit_growth(watched.take(own[found]))
    rate, error, increment = np.full((3, len(own), len(GASES)), np.nan)
    cells, made = np.ix_(found, is_fault_gas), growth.mean(growth.made)
    rate[cells], error[cells] = growth.rate_since_onset()
    increment[cells] = np.where(made > SURE * growth.mean(growth.made_error), made, 0) + 0 * growth.level[:, 0]
    dates = {}
    for name, quantile in ONSET_QUANTILES.items():
        age = np.full(len(own), np.nan)
        age[found] = growth.onset_age(quantile)
        dates[name] = numbered_days(np.floor(newest_day + 1 - age))[:, None]
    leads = pd.Index(GASES).get_indexer(FAULT_GASES)[onset.gas[own], None] == np.arange(len(GASES))
    values = {
        "onset_strength": np.where(leads, strength[:, None], np.nan),
        "onset_is_brief": onset.is_brief[own, None],
        "rate_ppm_per_day": rate,
        "rate_error_ppm_per_day": SURE * error,
    }
    return OnsetEvidence(values | dates, increment)
