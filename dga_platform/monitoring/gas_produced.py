"""How much gas each unit has made, counted across losses, and the spells in which it made it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, GASES, by_gas, is_gas, ppm_columns
from dga_platform.monitoring.lab_evidence import increment_between
from dga_platform.monitoring.lab_history import LabHistories
from dga_platform.monitoring.lab_rates import last_interval_rate, long_run_rate
from dga_platform.series.lab_error import error_of_change
from dga_platform.standards.limits import Limits

# Normalised energy intensity: each hydrocarbon's heat of formation from oil in kJ/mol, over a mole's 22,400 mL.
ENERGY_PER_PPM = by_gas(0, ch4=77.7, c2h6=93.5, c2h4=104.1, c2h2=278.3) / 22_400
# A rise makes an event from this share of the gas's serious level.
EVENT_SHARE = 0.2
# A rise begins after the last sample that was within this share of the level.
STILL_SHARE = 0.03


class Production(NamedTuple):
    """[samples, gases]"""

    made: np.ndarray  # what each sample shows to be new; all of it, for a unit's first
    since_row: np.ndarray  # the sample that it is new since; -1 for the first of a baseline


def production(lab: LabHistories, detection: np.ndarray) -> Production:
    """A level is followed up once it has risen by more than the lab's error, and down once two samples are that far
    under it. So scatter adds up to nothing, and slow growth is counted in the end."""
    made, since_row = np.zeros(lab.ppm.shape), np.full(lab.ppm.shape, -1)
    level_row, gases = np.full((lab.baseline.max(initial=0) + 1, len(GASES)), -1), np.arange(len(GASES))
    still_row = level_row.copy()
    is_first_baseline = lab.baseline == pd.Series(lab.baseline).groupby(lab.samples.history).transform("first")
    ppm = np.where(lab.is_trusted[:, None], lab.ppm, np.nan)
    for rows in lab.samples.groupby(lab.samples.groupby(lab.baseline).cumcount()).indices.values():
        at, now, least = level_row[lab.baseline[rows]], ppm[rows], detection[rows]
        level, previous = np.where(at >= 0, ppm[at, gases], np.nan), lab.earlier_gases.values[rows, 0]
        higher = np.maximum(now, previous)
        was_lost = level - higher > error_of_change(level, higher, least)
        at, level = np.where(was_lost, lab.earlier_gases.row[rows, 0], at), np.where(was_lost, previous, level)
        rose, begins = now - level > error_of_change(level, now, least), (at < 0) & ~np.isnan(now)
        made[rows] = np.select([rose, begins & is_first_baseline.to_numpy()[rows, None]], [now - level, now], 0)
        since_row[rows] = np.where(rose, np.maximum(at, still_row[lab.baseline[rows]]), -1)
        is_still = now <= level * (1 + STILL_SHARE) + least
        still_row[lab.baseline[rows]] = np.where(is_still, rows[:, None], still_row[lab.baseline[rows]])
        level_row[lab.baseline[rows]] = np.where(rose | begins, rows[:, None], at)
    return Production(made, since_row)


def lab_trends(lab: LabHistories, produced: Production, limits: Limits) -> pd.DataFrame:
    """Rows of `lab_trends`."""
    last, long_run = (rate(lab, limits.lab_detection) for rate in (last_interval_rate, long_run_rate))
    figures = {
        "ppm": lab.ppm,
        "last_rate_ppm_per_year": last.per_year,
        "last_rate_error_ppm_per_year": last.error,
        "rate_ppm_per_year": long_run.per_year,
        "rate_error_ppm_per_year": long_run.error,
        "produced_ppm": pd.DataFrame(produced.made).groupby(lab.samples.history).cumsum().to_numpy(),
    }
    sample, gas = np.nonzero(~np.isnan(lab.ppm))
    rows = lab.samples.loc[sample, ["unit_id", "day", "is_suspect"]].reset_index(drop=True)
    return rows.assign(gas=np.array(GASES)[gas], **{name: each[sample, gas].round(3) for name, each in figures.items()})


def gassing_events(lab: LabHistories, produced: Production, limits: Limits) -> pd.DataFrame:
    """Rows of `gassing_events`, short of the fault: the runs of samples over which some fault gas was being made."""
    is_notable = (
        is_gas(*FAULT_GASES) & (produced.since_row >= 0) & (produced.made >= EVENT_SHARE * limits.serious_level)
    )
    last, gas = np.nonzero(is_notable)
    steps = pd.DataFrame({"first": produced.since_row[last, gas], "last": last}).sort_values("first")
    event = (steps["first"] > steps["last"].cummax().shift(fill_value=-1)).cumsum()
    first, last = steps["first"].groupby(event).min().to_numpy(), steps["last"].groupby(event).max().to_numpy()
    increment = increment_between(lab.ppm[first], lab.ppm[last], limits.lab_detection[last]).round(3)
    samples = lab.samples
    newest_trusted = samples.day.where(lab.is_trusted).groupby(samples.history).transform("max")
    return pd.DataFrame(increment, columns=ppm_columns()).assign(
        unit_id=samples.unit_id.array[last],
        started_on=samples.day.array[first],
        ended_on=samples.day.array[last],
        is_ongoing=(samples.day == newest_trusted).to_numpy()[last],
        energy_kj_per_kl=(np.nan_to_num(increment) @ ENERGY_PER_PPM).round(4),
    )
