"""Trials of the filling methods: measured values are hidden, filled and compared with what was hidden."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.gases import GASES
from dga_platform.imputation.filling import fill_panel
from dga_platform.imputation.rivals import RIVALS, STRAIGHT_LINE, Fill
from dga_platform.series.history import Panel
from dga_platform.units import family_of

TEMPORAL = "temporal BPMF"


class Cut(NamedTuple):
    """Days to hide in every transformer of a panel."""

    name: str
    first: int
    length: int
    one_gas: bool = False
    one_phase: bool = False


# For a panel of 295 days. The paper's two gaps were 8 and 33 days long.
CUTS = (
    Cut("outage of 8 days", 60, 8),
    Cut("outage of 33 days", 100, 33),
    Cut("one gas for 33 days", 175, 33, one_gas=True),
    Cut("one phase for 33 days", 250, 33, one_phase=True),
)


def hide(panel: Panel, cuts: Iterable[Cut], turn: int = 0) -> tuple[Panel, dict[str, np.ndarray]]:
    """Each unit's newest baseline less the cuts, and the cells[units, days, gases] that each cut covers.

    `turn` picks the gas and the phase that are lost.
    """
    family = pd.Series(pd.factorize(pd.Index(panel.unit_ids).map(family_of), sort=True)[0])
    phases = family.map(family.value_counts())
    lost_phase = ((family.groupby(family).cumcount() == turn % phases) & (phases > 1)).to_numpy()
    lost_gas = (family.to_numpy()[:, None] + turn) % len(GASES) == np.arange(len(GASES))
    cells = {}
    for cut in cuts:
        cells[cut.name] = np.zeros(panel.ppm.shape, dtype=bool)
        units = lost_phase[:, None, None] if cut.one_phase else True
        cells[cut.name][:, cut.first : cut.first + cut.length] = units & (lost_gas[:, None] if cut.one_gas else True)
    # The rivals know nothing of degassing, so what came before it is kept from every method.
    earlier = panel.restarts.cumsum(axis=1) < panel.restarts.sum(axis=1, keepdims=True)
    hidden = np.any(list(cells.values()), axis=0) | earlier[..., None]
    silent = hidden.all(axis=2)
    cut_panel = replace(
        panel,
        ppm=np.where(hidden, np.nan, panel.ppm),
        latest=np.where(hidden, np.nan, panel.latest),
        counts=np.where(silent, 0, panel.counts),
        extras=np.where(silent[..., None], np.nan, panel.extras),
        filled=np.full(panel.ppm.shape, np.nan),
    )
    return cut_panel, cells


def estimates(panel: Panel, rivals: Mapping[str, Fill] = RIVALS) -> dict[str, np.ndarray]:
    """Each method's [(estimate, p10, p90), units, days, gases], in the gaps that the platform fills.

    The rivals see oxygen and moisture too. They have no band.
    """
    found = {TEMPORAL: fill_panel(panel)}
    wanted = ~np.isnan(found[TEMPORAL][0])
    units = wanted.any(axis=(1, 2))
    matrices = np.concatenate([panel.ppm, panel.extras], axis=2)[units]
    for name, fill in rivals.items():
        found[name] = np.full(found[TEMPORAL].shape, np.nan)
        found[name][0, wanted] = fill(matrices)[..., : len(GASES)][wanted[units]]
    return found


def hidden_values(panel: Panel, turn: int, rivals: Mapping[str, Fill] = RIVALS) -> pd.DataFrame:
    """One row per hidden value and method, with the straight line's estimate as its `reference`."""
    cut_panel, cells = hide(panel, CUTS, turn)
    found, frames = estimates(cut_panel, rivals), []
    line = found[STRAIGHT_LINE][0]
    for test, covered in cells.items():
        unit, day, gas = at = np.nonzero(covered & ~np.isnan(panel.ppm + line))
        known = {
            "test": test,
            "unit_id": np.array(panel.unit_ids)[unit],
            "day": panel.days[day],
            "gas": np.array(GASES)[gas],
            "actual": panel.ppm[at],
            "reference": line[at],
        }
        for method, (best, low, high) in found.items():
            frames.append(pd.DataFrame({"method": method, **known, "p10": low[at], "p50": best[at], "p90": high[at]}))
    return pd.concat(frames, ignore_index=True)


def _temporal(ppm: np.ndarray) -> np.ndarray:
    """Temporal BPMF on a bare ppm[days, 7]. What is no closed gap, as at either end, is left to a straight line."""
    days, gases = pd.date_range("2000-01-01", periods=len(ppm)), ppm[None]
    extras, never = np.empty((1, len(ppm), 0)), np.zeros((1, len(ppm)), dtype=bool)
    panel = Panel([""], days, gases, latest=gases, counts=~never, extras=extras, filled=gases, restarts=never)
    return RIVALS[STRAIGHT_LINE](np.where(np.isnan(ppm), fill_panel(panel)[0, 0], ppm))


FILLS: dict[str, Fill] = {TEMPORAL: _temporal, **RIVALS}
