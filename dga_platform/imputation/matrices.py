"""Turns a gap into the matrix that is factorised: the missing gases beside the series that can speak for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dga_platform.imputation.gaps import SETTLING_DAYS, WINDOW_DAYS, Gap
from dga_platform.imputation.temporal import Effort
from dga_platform.series.history import Panel
from dga_platform.units import family_of

# How the columns move together is slow to learn, and worth it only when some of them span a gap of several days.
QUICK = Effort(rows=96, slow_factors=3, fast_factors=2, burn_in=8, sweeps=24)
THOROUGH = Effort(rows=160, slow_factors=6, fast_factors=3, burn_in=20, sweeps=80)
SHORT_GAP_DAYS = 3

# Matrices come in few shapes, so that they can be sampled in batches.
ROW_COUNTS = (2, 4, 8, 16, 32, 64, 96, 128, 160)
EDGE_DAYS = 32  # the fill is conditioned on at least this many days before the gap, and on a multiple of it in all

MOST_SISTERS = 2
ENOUGH_ROWS = 16  # to learn how two series move together, or what a usual change is
LEAP_CHANGES, LEAST_LEAP_PPM = 10, 0.5  # a leap is this many usual daily changes


@dataclass(frozen=True)
class Matrix:
    """All that the fill of some gases depends on. They are the leading columns."""

    unit_id: str
    gases: Sequence[int]
    missing_days: np.ndarray  # datetime64
    rows: np.ndarray  # [count, columns], the newest days on which every column is known
    row_days: np.ndarray  # [count], their positions
    effort: Effort
    around: np.ndarray  # [days, columns], ending SETTLING_DAYS after the gap closes

    @property
    def missing(self) -> tuple[slice, slice]:
        """The cells of `around` to fill."""
        closes = len(self.around) - SETTLING_DAYS - 1
        return slice(closes - len(self.missing_days), closes), slice(len(self.gases))


def matrices_for(panel: Panel, gaps: Iterable[Gap]) -> Iterator[Matrix]:
    families = defaultdict(list)
    for unit, unit_id in sorted(enumerate(panel.unit_ids), key=lambda pair: pair[1]):
        families[family_of(unit_id)].append(unit)
    for gap in gaps:
        own, lost = _baseline(panel, gap.unit, gap), list(gap.gases)
        helpers = [column for column in np.delete(own, lost, axis=1).T if _spans(column, gap)]
        others = (unit for unit in families[family_of(panel.unit_ids[gap.unit])] if unit != gap.unit)
        sisters = [
            _baseline(panel, unit, gap)
            for unit in others
            if not np.isnan(panel.ppm[unit, gap.first : gap.closes, lost]).all()
            and not panel.restarts[unit, gap.first : gap.closes + 1].any()
        ]
        if not sisters:
            yield _matrix(panel, gap, lost, own[:, lost], helpers)
            continue
        # A gas follows the same gas in a sister phase most closely, so each gets a matrix of its own.
        for gas in lost:
            same_gas = [sister[:, gas] for sister in sisters if _spans(sister[:, gas], gap)][:MOST_SISTERS]
            yield _matrix(panel, gap, [gas], own[:, [gas]], same_gas + helpers)


def _baseline(panel: Panel, unit: int, gap: Gap) -> np.ndarray:
    """[WINDOW_DAYS, gases and extras] through the day the gap settles; NaN outside the baseline that holds the gap."""
    stop = gap.closes + SETTLING_DAYS + 1
    start = stop - WINDOW_DAYS
    restarts = np.flatnonzero(panel.restarts[unit])
    begin = max(start, 0, *restarts[restarts < gap.first])
    end = min(stop, len(panel.days), *restarts[restarts > gap.closes])
    known = np.hstack([panel.ppm[unit, begin:end], panel.extras[unit, begin:end]])
    window = np.full((WINDOW_DAYS, known.shape[1]), np.nan)
    window[begin - start : end - start] = known
    return window


def _spans(column: np.ndarray, gap: Gap) -> bool:
    """Whether a column of a window is known on at least a third of the gap's days."""
    inside = column[-SETTLING_DAYS - 1 - gap.length : -SETTLING_DAYS - 1]
    return bool(3 * np.count_nonzero(~np.isnan(inside)) >= gap.length)


def _matrix(panel: Panel, gap: Gap, gases: list[int], lost: np.ndarray, helpers: list[np.ndarray]) -> Matrix:
    lost = _before_any_leap(lost)
    complete = ~np.isnan(lost).any(axis=1)
    enough = max(ENOUGH_ROWS, min(complete.sum(), THOROUGH.rows) // 2)
    columns = [lost]
    for helper in helpers:
        with_helper = complete & ~np.isnan(helper)
        if with_helper.sum() >= enough and np.ptp(helper[with_helper][-QUICK.rows :]) > 0:
            complete = with_helper
            columns.append(helper[:, None])
    values = np.hstack(columns)
    effort = THOROUGH if len(columns) > 1 and gap.length > SHORT_GAP_DAYS else QUICK
    count = max(size for size in ROW_COUNTS if size <= min(complete.sum(), effort.rows))
    row_days = np.flatnonzero(complete)[-count:]
    around = EDGE_DAYS * (2 + (gap.length + SETTLING_DAYS) // EDGE_DAYS)
    missing_days = panel.days.to_numpy()[gap.first : gap.closes]
    return Matrix(panel.unit_ids[gap.unit], gases, missing_days, values[row_days], row_days, effort, values[-around:])


def _before_any_leap(lost: np.ndarray) -> np.ndarray:
    """Blank a gas from the day it leaps after the gap: smoothing would move the onset of a fault back into the gap."""
    before, after = np.split(lost.copy(), [-SETTLING_DAYS - 1])
    for earlier, later in zip(before.T, after.T, strict=True):
        changes = np.abs(np.diff(earlier[~np.isnan(earlier)][-QUICK.rows :]))
        if len(changes) >= ENOUGH_ROWS:
            leapt = np.abs(later - later[0]) > max(LEAP_CHANGES * changes.mean(), LEAST_LEAP_PPM)
            later[np.logical_or.accumulate(leapt)] = np.nan
    return np.vstack([before, after])
