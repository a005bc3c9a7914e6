"""The shape that every file format is read into: sheets of text cells, a block of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_CELLS = 1_000_000
MAX_LINE_CHARACTERS = 100_000
MAX_COLUMNS = 5_000


@dataclass
class Block:
    rows: pa.ListArray
    lines: np.ndarray
    ends_abruptly: bool = False
    """The last row has no line end, so it may have been cut off."""
    numbers: np.ndarray | None = None
    """Beside `rows.values`: each cell that its source holds as a number, which no decimal mark can change; else NaN."""

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> "Block":
        return cls(pa.array(rows, pa.list_(pa.string())), np.asarray(lines, dtype=np.int64))

    @classmethod
    def of_values(cls, rows: Sequence[Sequence[object]], lines: Sequence[int]) -> "Block":
        """From the typed cells of a workbook or a database."""
        block = cls.of_rows([[_text(cell) for cell in row] for row in rows], lines)
        cells = (cell for row in rows for cell in row)
        block.numbers = np.array([cell if type(cell) in (float, int, Decimal) else np.nan for cell in cells], float)
        return block

    @classmethod
    def of_columns(cls, columns: Sequence[pa.Array], first_line: int) -> "Block":
        height, width = len(columns[0]), len(columns)
        by_row = np.arange(height * width).reshape(width, height).T.ravel()
        texts = [pc.cast(column, pa.string()) for column in columns]
        cells = pa.concat_arrays([column.fill_null("") for column in texts]).take(by_row)
        offsets = pa.array(np.arange(height + 1) * width, pa.int32())
        numbers = np.column_stack([_numbers(*pair) for pair in zip(columns, texts, strict=True)]).ravel()
        return cls(pa.ListArray.from_arrays(offsets, cells), np.arange(height) + first_line, numbers=numbers)

    def values(self) -> list[list[str | float]]:
        """The rows, with typed numbers as numbers."""
        rows = self.rows.to_pylist()
        for index in range(self.widths.max(initial=0)):
            typed = self.typed(index)
            for at in np.flatnonzero(np.isfinite(typed)):
                rows[at][index] = float(typed[at])
        return rows

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.rows.offsets.to_numpy())

    def column(self, index: int) -> pa.Array:
        """One trimmed cell per row; null where it is blank or the row is too short."""
        positions = pa.array(self.rows.offsets.to_numpy()[:-1] + index, mask=self.widths <= index)
        cells = pc.utf8_trim_whitespace(self.rows.values.take(positions))
        return pc.if_else(pc.equal(cells, ""), None, cells)

    def typed(self, index: int) -> np.ndarray:
        """One number per row; NaN where the cell is text."""
        typed, is_there = np.full(len(self.lines), np.nan), self.widths > index
        if self.numbers is not None:
            typed[is_there] = self.numbers[self.rows.offsets.to_numpy()[:-1][is_there] + index]
        return typed

    def untyped(self, index: int) -> pa.Array:
        """The column without its typed numbers."""
        cells = self.column(index)
        return cells if self.numbers is None else pc.if_else(np.isfinite(self.typed(index)), None, cells)

    def after(self, line: int) -> "Block":
        start = int(np.searchsorted(self.lines, line, side="right"))
        return Block(self.rows[start:], self.lines[start:], self.ends_abruptly, self.numbers)


@dataclass(frozen=True)
class Sheet:
    name: str
    blocks: Callable[[], Iterator[Block]]
    description: str
    separator: str | None = None
    """Set for delimited text only."""
    remarks: tuple[str, ...] = ()


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        return str(timedelta(seconds=round(cell.total_seconds())))
    return "" if cell is None else str(cell)


def _numbers(column: pa.Array, texts: pa.Array) -> np.ndarray:
    if not any(test(column.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)):
        return np.full(len(column), np.nan)
    # Widened directly, the 32-bit 0.1 would be 0.10000000149.
    exact = column if column.type == pa.float64() else texts
    return pc.cast(exact, pa.float64()).to_numpy(zero_copy_only=False)


def is_filled(cells: pa.Array) -> np.ndarray:
    return cells.is_valid().to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)
