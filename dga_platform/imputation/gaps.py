"""Which missing days count as a gap to fill."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dga_platform.series.history import Panel

LONGEST_GAP_DAYS = 120
SETTLING_DAYS = 10  # a fill sees this many days after the one that closes its gap, and is then final
WINDOW_DAYS = 300  # and nothing this long before it settles


@dataclass(frozen=True)
class Gap:
    """Gases of one unit that are all missing on the same run of days. Numbers are positions in a panel."""

    unit: int
    first: int
    closes: int  # the day on which they are measured again
    gases: tuple[int, ...]

    @property
    def length(self) -> int:
        return self.closes - self.first


def closings(ppm: np.ndarray) -> np.ndarray:
    """[units, days, gases]: True where a gas is measured after a day on which it was not."""
    known = ~np.isnan(ppm)
    closes = np.zeros_like(known)
    closes[:, 1:] = known[:, 1:] & ~known[:, :-1]
    return closes


def find_gaps(panel: Panel, closing: range | None = None) -> Iterator[Gap]:
    """The gaps that can be filled and that close on these days (default: any).

    They have a measured value on both sides, within one baseline and at most LONGEST_GAP_DAYS apart.
    """
    start, stop = (max(closing.start - 1, 0), closing.stop) if closing else (0, len(panel.days))
    gases = defaultdict(list)
    for unit, day, gas in np.argwhere(closings(panel.ppm[:, start:stop])).tolist():
        closes = start + day
        earliest = max(closes - LONGEST_GAP_DAYS - 1, 0)
        measured = np.flatnonzero(~np.isnan(panel.ppm[unit, earliest:closes, gas]))
        if len(measured):
            gases[unit, earliest + int(measured[-1]) + 1, closes].append(gas)
    for (unit, first, closes), lost in gases.items():
        if not panel.restarts[unit, first : closes + 1].any():
            yield Gap(unit, first, closes, tuple(lost))
