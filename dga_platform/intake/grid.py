"""The shape that every file format is read into: sheets of text cells, a block of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_CELLS = 1_000_000
MAX_COLUMNS = 5_000


@dataclass
class Block:
    rows: pa.ListArray
    lines: np.ndarray
    ends_abruptly: bool = False
    """The last row has no line end, so it may have been cut off."""

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> "Block":
        return cls(pa.array(rows, pa.list_(pa.string())), np.asarray(lines, dtype=np.int64))

    @classmethod
    def of_columns(cls, columns: Sequence[pa.Array], first_line: int) -> "Block":
        height, width = len(columns[0]), len(columns)
        by_row = np.arange(height * width).reshape(width, height).T.ravel()
        cells = pa.concat_arrays([column.fill_null("") for column in columns]).take(by_row)
        offsets = pa.array(np.arange(height + 1) * width, pa.int32())
        return cls(pa.ListArray.from_arrays(offsets, cells), np.arange(height) + first_line)

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.rows.offsets.to_numpy())

    def column(self, index: int) -> pa.Array:
        """One trimmed cell per row; null where it is blank or the row is too short."""
        positions = pa.array(self.rows.offsets.to_numpy()[:-1] + index, mask=self.widths <= index)
        cells = pc.utf8_trim_whitespace(self.rows.values.take(positions))
        return pc.if_else(pc.equal(cells, ""), None, cells)

    def after(self, line: int) -> "Block":
        start = int(np.searchsorted(self.lines, line, side="right"))
        return Block(self.rows[start:], self.lines[start:], self.ends_abruptly)


@dataclass(frozen=True)
class Sheet:
    name: str
    blocks: Callable[[], Iterator[Block]]
    description: str
    separator: str | None = None
    """Set for delimited text only."""


def is_filled(cells: pa.Array) -> np.ndarray:
    return cells.is_valid().to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)
