"""Calm stretches of a fleet's own history, with simulated faults added to test on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, is_gas
from dga_platform.series.history import Panel
from dga_platform.series.onset import SIZE_PPM
from dga_platform.simulation.faults import Fault, with_faults
from dga_platform.units import family_of

BEFORE_DAYS, TESTED_DAYS = 182, 91
STRETCH_EVERY_DAYS, LATEST_ONSET_DAYS = 45, 14
# A calm stretch is measured on this share of its days, and no gas's weekly median moves by this size.
MEASURED_SHARE, CALM_SIZE = 0.7, 0.25
# It must have been watched for this long before, in the same baseline.
WATCHED_DAYS = 42


@dataclass(frozen=True)
class Stretches:
    """Both panels hold the same stretches, side by side on one calendar. A stretch's sister phases come with it."""

    calm: Panel
    is_calm: np.ndarray  # [units]: a sister may not be
    faulted: Panel
    faults: dict[int, Fault]  # by the unit's position; one for each stretch


def calm_stretches(panel: Panel, most: int, seed: int = 0) -> Stretches:
    rng, length = np.random.default_rng(seed), BEFORE_DAYS + TESTED_DAYS
    families = pd.Series(panel.unit_ids, dtype="str").groupby([family_of(name) for name in panel.unit_ids]).indices
    found = []
    for end in range(len(panel.days), TESTED_DAYS + WATCHED_DAYS - 1, -STRETCH_EVERY_DAYS):
        is_calm = _is_calm(panel, slice(end - TESTED_DAYS - WATCHED_DAYS, end))
        found += [(end, units, is_calm[units]) for units in families.values() if is_calm[units].any()]
    chosen = [found[at] for at in sorted(rng.permutation(len(found))[:most])]

    unit_ids: list[str] = []
    faults = {}
    for number, (_, units, is_calm) in enumerate(chosen):
        onset = BEFORE_DAYS + rng.uniform(1, LATEST_ONSET_DAYS)
        faults[len(unit_ids) + int(rng.choice(np.flatnonzero(is_calm)))] = Fault.random(rng, onset)
        unit_ids += [f"{number}/{panel.unit_ids[unit]}" for unit in units]
    unit = np.array([each for _, units, _ in chosen for each in units], dtype=int)
    day = np.array([end for end, units, _ in chosen for _ in units], dtype=int)[:, None] + np.arange(-length, 0)

    def cut(values: np.ndarray, nothing: float) -> np.ndarray:
        part = values[unit[:, None], day.clip(min=0)]
        part[day < 0] = nothing
        return part

    gases = {name: cut(getattr(panel, name), np.nan) for name in ("ppm", "latest", "extras", "filled")}
    days = pd.date_range(end=panel.days[-1], periods=length)
    calm = Panel(unit_ids, days, counts=cut(panel.counts, 0), restarts=cut(panel.restarts, False), **gases)
    is_calm = np.array([each for *_, own in chosen for each in own], dtype=bool)
    return Stretches(calm, is_calm, with_faults(calm, faults, rng), faults)


def _is_calm(panel: Panel, days: slice) -> np.ndarray:
    size = panel.ppm[:, days][..., is_gas(*FAULT_GASES)] / SIZE_PPM.to_numpy()
    weekly = nan_median(size.reshape(len(size), size.shape[1] // 7, 7, len(FAULT_GASES)), axis=2)
    moved = np.fmax.reduce(weekly, axis=1) - np.fmin.reduce(weekly, axis=1)
    is_measured = (~np.isnan(size)).all(axis=2).mean(axis=1) >= MEASURED_SHARE
    return is_measured & (moved < CALM_SIZE).all(axis=1) & ~panel.restarts[:, days].any(axis=1)
