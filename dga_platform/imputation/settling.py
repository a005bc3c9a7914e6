"""The fills that a run publishes, each from what was known on the day it settles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, HYDROCARBONS, MAX_PPM
from dga_platform.imputation.filling import DECIMALS, ESTIMATES, fill_matrices
from dga_platform.imputation.gaps import SETTLING_DAYS, WINDOW_DAYS, Gap, closings, find_gaps
from dga_platform.imputation.matrices import Matrix, matrices_for
from dga_platform.series.history import History, Panel

SETTLING = pd.Timedelta(days=SETTLING_DAYS)
# A monitor that read wrongly for longer has been repaired or replaced, or else the fall that it showed was real.
# Either way the two sides of its gap may not be one baseline.
MOST_DEAD_DAYS = 7
CELL = ["unit_id", "day", "gas"]
HYDROCARBON_PLACES = [GASES.index(gas) for gas in HYDROCARBONS]


class Unfilled(NamedTuple):
    """A chunk of units to fill."""

    history: History
    starts: pd.Series  # each unit's first day to redo, the same for sister phases
    horizon: pd.Timestamp  # the newest day
    kept: pd.DataFrame  # the rows of `imputed_values` that settled before the starts
    dead_days: dict[str, np.ndarray]  # for some units, the days on which the monitor was flagged dead


def closing_units(history: History, starts: pd.Series, horizon: pd.Timestamp) -> dict[pd.Timestamp, np.ndarray]:
    """For each day through `horizon`, the units that may have a gap to fill from that day's knowledge.

    `starts` gives each unit's first day to redo. The gaps are those that settle on the day and, on `horizon`, those
    that have yet to.
    """
    first_days, found = starts[history.unit_ids].to_numpy(), {}
    for day in pd.date_range(starts.min(), horizon):
        panel = history.panel(day, SETTLING_DAYS + 2)
        closing = closings(panel.ppm[:, : _closing(panel, horizon).stop]).any(axis=(1, 2)) & (first_days <= day)
        if closing.any():
            found[day] = np.flatnonzero(closing)
    return found


def fills_since(work: Unfilled) -> pd.DataFrame:
    """The rows of `imputed_values` that settle on or after each unit's start."""
    history, starts, horizon, kept, dead_days = work
    measured: list[tuple[str, np.datetime64, pd.Timestamp, float, int]] = []

    def matrices() -> Iterator[Matrix]:
        for day, units in closing_units(history, starts, horizon).items():
            panel = history.panel(day, WINDOW_DAYS)
            gaps = [gap for gap in find_gaps(panel, _closing(panel, horizon)) if gap.unit in units]
            gaps = [gap for gap in gaps if not _monitor_failed(panel, gap, dead_days)]
            measured.extend(row for gap in gaps for row in _measured_hydrocarbons(panel, gap))
            yield from matrices_for(panel, gaps)

    rows = fill_matrices(matrices())
    # A late verdict on a reading can lengthen a gap that has settled. What settled first stays.
    rows = pd.concat([kept, rows]) if len(kept) else rows
    rows = rows.sort_values("settled_on", kind="stable").drop_duplicates(CELL)
    if measured:
        known = pd.DataFrame(measured, columns=["unit_id", "day", "settled_on", "measured_ppm", "unmeasured"])
        rows = pd.concat([rows, _totals(rows, known)]).drop_duplicates(CELL)
    return rows[rows.settled_on >= starts[rows.unit_id].to_numpy()].sort_values(CELL, ignore_index=True)


def _closing(panel: Panel, horizon: pd.Timestamp) -> range:
    """The days of a panel on which the gaps close that are filled from it."""
    first = len(panel.days) - SETTLING_DAYS - 1
    return range(first, len(panel.days) if panel.days[-1] == horizon else first + 1)


def _monitor_failed(panel: Panel, gap: Gap, dead_days: dict[str, np.ndarray]) -> bool:
    dead = dead_days.get(panel.unit_ids[gap.unit])
    return dead is not None and np.isin(dead, panel.days[gap.first : gap.closes]).sum() > MOST_DEAD_DAYS


def _measured_hydrocarbons(panel: Panel, gap: Gap) -> Iterator[tuple[str, np.datetime64, pd.Timestamp, float, int]]:
    """For each day of a gap in a hydrocarbon: the sum of those that were measured, and how many were not."""
    if set(gap.gases) & set(HYDROCARBON_PLACES):
        ppm = panel.ppm[gap.unit, gap.first : gap.closes][:, HYDROCARBON_PLACES]
        days, settled_on = panel.days.to_numpy()[gap.first : gap.closes], panel.days[gap.closes] + SETTLING
        for day, total, unmeasured in zip(days, np.nansum(ppm, axis=1), np.isnan(ppm).sum(axis=1), strict=True):
            yield panel.unit_ids[gap.unit], day, settled_on, total, unmeasured


def _totals(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Total hydrocarbons where all four are measured or filled. It settles with the last of them."""
    parts = rows[rows.gas.isin(HYDROCARBONS)]
    totals = (
        parts.assign(below=(parts.ppm - parts.p10_ppm) ** 2, above=(parts.p90_ppm - parts.ppm) ** 2, filled=1)
        .groupby(["unit_id", "day"], as_index=False)
        .agg({"ppm": "sum", "below": "sum", "above": "sum", "filled": "sum", "settled_on": "max"})
        .merge(known)
        .query("filled == unmeasured")
    )
    ppm = totals.ppm + totals.measured_ppm
    # The gases' errors are taken as independent, so the arms of their bands add in quadrature.
    totals = totals.assign(gas="thc", ppm=ppm, p10_ppm=ppm - totals.below**0.5, p90_ppm=ppm + totals.above**0.5)
    totals[ESTIMATES] = totals[ESTIMATES].clip(0, MAX_PPM).round(DECIMALS)
    return totals[rows.columns]
