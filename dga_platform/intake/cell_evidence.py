"""Step one: what the cells of each column show, whatever its header says."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dga_platform.intake.dates import are_written_dates, read_times
from dga_platform.intake.names import measure_scale
from dga_platform.intake.numerals import read_numbers

SAMPLE_ROWS = 1_000
WORDS_IN_PROSE = 4
_TIME_OF_DAY = re.compile(r"(?:[上下]午\s*)?\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?\s*(?:[ap]m|z|[+-][\d:]+)?", re.I)
_FRACTION = re.compile(r"[<>≤≥\s-]*\d*[.,]\d*[1-9]\d*")


def _mostly(holds: list[bool] | np.ndarray) -> bool:
    return bool(2 * np.sum(holds) > len(holds))


@dataclass(frozen=True)
class Evidence:
    index: int
    header: str
    """For a column without one, its position, as in "column 7"."""
    is_headed: bool
    cells: list[str]
    """Those of the table's first rows, blank ones included."""
    is_whole: bool
    """Whether these are all of its cells."""

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def _array(self) -> pa.Array:
        return pa.array(self.filled, pa.string())

    @property
    def is_empty(self) -> bool:
        return not self.filled and not self.is_headed

    @property
    def fills_rows(self) -> bool:
        return _mostly([bool(cell) for cell in self.cells])

    @property
    def is_short_list(self) -> bool:
        """As a legend is: different entries in the top rows, and nothing under them."""
        count = len(self.filled)
        return 1 < count < len(self.cells) and all(self.cells[:count]) and len(set(self.filled)) == count

    @cached_property
    def holds_numbers(self) -> bool:
        """Where a cell such as "n/a" or "ND" counts as one, if there are others."""
        numbers = read_numbers(self._array, ".")
        return _mostly(~numbers.is_unreadable) and not np.isnan(numbers.values).all()

    @property
    def may_hold_numbers(self) -> bool:
        return self.holds_numbers or (self.is_headed and not self.filled and not self.is_whole)

    @property
    def holds_measurements(self) -> bool:
        """Codes may be numbers too, but have no fractions."""
        return self.holds_numbers and any(_FRACTION.fullmatch(cell) for cell in self.filled)

    @property
    def counts_rows(self) -> bool:
        whole = [int(cell) for cell in self.filled if cell.isdecimal() and len(cell) < 18]
        return len(whole) == len(self.cells) > 2 and bool((np.diff(whole) == 1).all())

    @cached_property
    def holds_dates(self) -> bool:
        """Beyond doubt: a bare number such as 45376 may be anything."""
        return _mostly(are_written_dates(self._array))

    @property
    def may_hold_dates(self) -> bool:
        return self.holds_dates or _mostly(~read_times(self._array, None).is_unreadable)

    @cached_property
    def holds_clocks(self) -> bool:
        return _mostly([bool(_TIME_OF_DAY.fullmatch(cell)) for cell in self.filled])

    @property
    def has_time_of_day(self) -> bool:
        return _mostly([bool(_TIME_OF_DAY.search(cell)) for cell in self.filled])

    @property
    def is_past_midnight(self) -> bool:
        times = read_times(self._array, None).values
        times = times[~np.isnat(times)]
        return bool((times != times.astype("datetime64[D]")).any())

    @property
    def holds_measures(self) -> bool:
        """Such as "ppm"."""
        return _mostly([measure_scale(cell) is not None for cell in self.filled])

    @property
    def holds_prose(self) -> bool:
        return _mostly([len(cell.split()) >= WORDS_IN_PROSE for cell in self.filled])


def gather(header: list[str], body: list[list[str]], is_whole: bool) -> list[Evidence]:
    """`body` has rows as wide as the header."""
    return [
        Evidence(index, name or f"column {index + 1}", bool(name), [row[index] for row in body], is_whole)
        for index, name in enumerate(header)
    ]
