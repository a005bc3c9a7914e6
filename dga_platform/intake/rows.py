"""Turning a block of cells into typed rows, each with its problem if it has one."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dga_platform.errors import UserError
from dga_platform.intake.dates import YEARS, local_days, read_times, with_clock
from dga_platform.intake.fields import DATE_KINDS, QUANTITY_COLUMNS
from dga_platform.intake.grid import Block, is_filled, matches
from dga_platform.intake.layout import Layout
from dga_platform.intake.measurements import LEFT_OUT
from dga_platform.intake.names import PER_CENT, gas_header, is_concentration
from dga_platform.intake.numerals import UNSAVED_FORMULA, limit_text, read_numbers
from dga_platform.intake.settings import DateOrder
from dga_platform.intake.vocabulary import Column
from dga_platform.quantities import QUANTITIES

MAX_TEXT_CHARACTERS, MAX_DETAIL_CHARACTERS = 500, 10_000
_GAS_ORDER = {name: place for place, name in enumerate(QUANTITY_COLUMNS)}
_TOTALS = (
    r"(?i)^[\s,;|]*(?:(?:grand |sub)?totals?|sum|summe|average|avg|mean|median|min|max|minimum|maximum|count"
    r"|std\.? ?dev|(?:alarm |typical )?limits?|合计|总计|小计|平均值?|最[大小]值|注意值)"
    r"\s*(?:\(.*?\))?[:：]?\s*(?:[,;|\t]|$)"
)
# Of a row's first cell.
_PROSE = (
    r"(?i)^[\s,;|]*(?:[*`]|# |notes?\b|legend|备注|说明"
    r"|[^,;|\t]*(?:[:：=]|\pL+ +\pL+ +\pL+[^\d,;|\t]*(?:[,;|\t]|$)))"
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


@dataclass(frozen=True)
class Conventions:
    """What was decided once for the whole file."""

    decimal_mark: str
    date_order: DateOrder | None
    time_zone: str
    sentinels: tuple[float, ...]


def cells_of(block: Block, column: Column) -> pa.Array:
    cells = block.column(column.index)
    return cells if column.clock_index is None else with_clock(cells, block.column(column.clock_index))


def tidy_text(text: str) -> str:
    """The same name is the same text, however it was pasted."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


class _Rows:
    """Columns being read from one block, with what they show about each row."""

    def __init__(self, height: int, conventions: Conventions) -> None:
        self.conventions = conventions
        self.columns: dict[str, object] = {}
        self.problems = np.full(height, None, object)
        self.below_limit = np.full(height, "", object)
        self.left_out = np.full(height, None, object)
        self.filled = np.zeros(height, int)
        self.numbers = np.zeros(height, int)
        self.has_date = np.zeros(height, bool)

    def read(self, column: Column, block: Block) -> None:
        cells = cells_of(block, column)
        self.filled += is_filled(cells)
        if column.field.kind == "measurement":
            self._measurement(column, block.untyped(column.index), block.typed(column.index))
            return
        if column.field.kind == "detail":
            self._text(column, pc.utf8_slice_codeunits(cells, 0, MAX_DETAIL_CHARACTERS))
            return
        if block.numbers is not None:
            is_formula = matches(cells, f"^{UNSAVED_FORMULA}$")
            self.blame(is_formula, column, cells, "is a formula with no saved value; open the workbook and save it")
        if column.field.kind == "day or year":
            cells = pc.replace_substring_regex(cells, r"^(\d{4})(?:[.,]0+|年)?$", r"\1-01-01")
        if column.field.kind in ("number", "gas"):
            self._number(column, block.untyped(column.index), block.typed(column.index))
        elif column.field.kind in DATE_KINDS:
            self._time(column, cells)
        else:
            self._text(column, cells)

    def blame(self, rows: np.ndarray, column: Column, cells: pa.Array, fault: str) -> None:
        rows = np.flatnonzero(rows & np.equal(self.problems, np.array(None)))
        header = tidy_text(column.header)
        self.problems[rows] = [f"{header}: {text[:40]!r} {fault}" for text in cells.take(rows).to_pylist()]

    def _text(self, column: Column, cells: pa.Array) -> None:
        if matches(cells, r"[^ -~]|  ").any():
            coded = cells.dictionary_encode()
            tidied = [tidy_text(text) or None for text in coded.dictionary.to_pylist()]
            cells = pa.array(tidied, pa.string()).take(coded.indices)
        is_long = pc.utf8_length(cells).fill_null(0).to_numpy() > MAX_TEXT_CHARACTERS
        is_long &= column.field.kind != "detail"
        self.blame(is_long, column, cells, f"is longer than {MAX_TEXT_CHARACTERS} characters")
        if (earlier := self.columns.get(column.field.name)) is not None:  # a name part from several columns
            earlier = pa.array(earlier, pa.string())
            cells = pc.coalesce(pc.binary_join_element_wise(earlier, cells, " "), earlier, cells)
        self.columns[column.field.name] = pd.array(cells, dtype="str")

    def _time(self, column: Column, cells: pa.Array) -> None:
        times = read_times(cells, self.conventions.date_order)
        order = f" in a {self.conventions.date_order} file" if self.conventions.date_order else ""
        self.blame(times.is_out_of_range, column, cells, f"is not between the years {YEARS[0]} and {YEARS[1]}")
        self.blame(times.is_unreadable, column, cells, f"is not a date{order}")
        self.has_date |= ~np.isnat(times.values)
        if column.field.kind != "time":
            self.columns[column.field.name] = local_days(times, self.conventions.time_zone)
        else:
            self.columns[column.field.name] = times.values
            self.columns["is_utc"] = times.is_utc | bool(re.search(r"(?i)(?:utc|gmt)\W*$", column.header))

    def _measurement(self, column: Column, cells: pa.Array, typed: np.ndarray) -> None:
        """A bad cell is left out. It must not take the row's gases with it."""
        quantity, numbers = QUANTITIES[column.field.name], read_numbers(cells, self.conventions.decimal_mark)
        given = np.where(np.isfinite(typed), typed, numbers.values)
        in_per_cent = pc.ends_with(cells, "%").fill_null(False).to_numpy(zero_copy_only=False)
        values = (given * np.where(in_per_cent, quantity.measures.get("%", 1), column.scale)).round(9)
        values[numbers.is_below_limit] /= 2
        is_outside = (values < quantity.low) | (values > quantity.high)
        # Only a trace can be "not detected". Elsewhere ND, and a zero that cannot be, mean that there is no result.
        is_blank = numbers.is_below_limit & (given == 0) & (not quantity.needs_measure)
        is_blank |= is_outside & np.isin(given, (0, *self.conventions.sentinels))
        bad = np.flatnonzero((numbers.is_unreadable | is_outside) & ~is_blank)
        expected = f"a number from {quantity.low:g} to {quantity.high:g} {quantity.unit}"
        header = tidy_text(column.header)
        self.left_out[bad] = [f"{header}: {str(cell)[:40]!r} is not {expected}" for cell in cells.take(bad).to_pylist()]
        values[is_blank | is_outside] = np.nan
        self.numbers += values > 0
        self.columns[quantity.name] = values

    def _number(self, column: Column, cells: pa.Array, typed: np.ndarray) -> None:
        numbers = read_numbers(cells, self.conventions.decimal_mark)
        self.blame(numbers.is_unreadable, column, cells, "is not a number")
        values = np.where(np.isfinite(typed), typed, numbers.values)
        self.numbers += values > 0
        gas = column.field.name.removesuffix("_ppm")
        in_per_cent = pc.ends_with(cells, "%").fill_null(False).to_numpy(zero_copy_only=False)
        if not is_concentration(gas, PER_CENT):
            self.blame(in_per_cent, column, cells, "is in per cent, which is a concentration only for O2 and N2")
        if column.field.kind == "gas":
            values[np.isin(values, self.conventions.sentinels)] = np.nan
            if column.scale != 1 or in_per_cent.any():
                values = (values * np.where(in_per_cent, PER_CENT, column.scale)).round(9)
            below = numbers.is_below_limit
            self.below_limit[below] += np.array([f"|{gas}{limit_text(x)}" for x in values[below]], object)
            values[below] /= 2
        self.columns[column.field.name] = values


def read_block(
    block: Block,
    layout: Layout,
    conventions: Conventions,
    separator: str | None,
    skipped: Counter[str],
    carried: dict[str, int],
) -> pd.DataFrame:
    """One row for each row of data and each part that has cells in it. `skipped` counts the other rows.

    `carried` names further columns, by position, to pass on as text.
    """
    height = len(block.lines)
    shared, parts = _Rows(height, conventions), {part: _Rows(height, conventions) for part in layout.parts}
    is_header = np.ones(height, bool)
    for column in sorted(layout.columns, key=lambda column: _GAS_ORDER.get(column.field.name, -1)):
        (parts[column.part] if column.field.kind == "gas" or column.part else shared).read(column, block)
        if is_header.any():
            is_header &= pc.equal(block.column(column.index), column.header).fill_null(False).to_numpy(False)
    content = pc.utf8_slice_codeunits(pc.binary_join(block.rows, separator or ","), 0, 2000)
    is_data = _is_data(shared, list(parts.values()), layout, content, is_header, skipped)
    has_figures = shared.has_date | (shared.numbers + sum(rows.numbers for rows in parts.values()) > 0)
    is_data &= ~_later_headers(block, layout, is_data & ~has_figures, is_data & has_figures, shared.has_date)
    if separator:
        _blame_ragged_rows(block, layout, shared)

    shared.columns |= {name: pd.array(block.column(index), dtype="str") for name, index in carried.items()}
    frames, has_measurements = [], any(column.field.kind == "measurement" for column in layout.columns)
    has_no_gas = sum(rows.filled for rows in parts.values()) == 0
    for number, (part, rows) in enumerate(parts.items()):
        problems = np.where(np.equal(shared.problems, np.array(None)), rows.problems, shared.problems)
        columns = shared.columns | rows.columns | {"line": block.lines, "content": pd.array(content, dtype="str")}
        if has_measurements:
            left_out = np.where(np.equal(shared.left_out, np.array(None)), rows.left_out, shared.left_out)
            columns[LEFT_OUT] = pd.array(pa.array(left_out, pa.string()), dtype="str")
        if rows.columns or has_measurements:
            below = pc.utf8_ltrim(pa.array(rows.below_limit, pa.string()), "|")
            columns |= {
                "part": part,
                "below_limit": pd.array(pc.if_else(pc.equal(below, ""), None, below), dtype="str"),
            }
        frame = pd.DataFrame(columns | {"problem": pd.array(pa.array(problems, pa.string()), dtype="str")}, copy=False)
        frames.append(frame[is_data & ((rows.filled > 0) | (has_no_gas & (number == 0)))])
    return pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)


def _is_data(
    shared: _Rows, parts: list[_Rows], layout: Layout, content: pa.Array, is_header: np.ndarray, skipped: Counter[str]
) -> np.ndarray:
    filled = shared.filled + sum(rows.filled for rows in parts)
    numbers = shared.numbers + sum(rows.numbers for rows in parts)
    is_blank = filled == 0
    undated = ~shared.has_date & ~is_blank
    if not undated.any():
        return ~is_blank
    is_total = undated & matches(content, _TOTALS)
    # A note fills few of the table's columns, holds no measurement, and reads as prose or stands apart.
    usual, has_gases = len(layout.columns) / len(parts), any(rows.columns for rows in parts)
    is_sparse = undated & (numbers == 0) & ((filled == 1) | ((2 * filled <= usual) & has_gases))
    position = np.arange(len(filled))
    last_blank = np.maximum.accumulate(np.where(is_blank, position, -1))
    last_full = np.maximum.accumulate(np.where(~is_blank & ~is_sparse, position, -1))
    stands_apart = (last_blank > last_full) & (last_full >= 0) & has_gases
    is_note = is_sparse & (stands_apart | matches(content, _PROSE)) & (usual > 1)
    skipped.update({"totals": int(is_total.sum()), "notes": int(((is_note | is_header) & ~is_total).sum())})
    return ~(is_blank | is_total | is_note | is_header)


def _later_headers(
    block: Block, layout: Layout, is_wordy: np.ndarray, is_figures: np.ndarray, has_date: np.ndarray
) -> np.ndarray:
    """Rows that name the gases again. If they do so in other columns, the rows after them would be misread."""
    is_header = np.zeros(len(is_wordy), bool)
    expected = {column.index: column.field.name for column in layout.columns if column.field.name in _GAS_ORDER}
    for at in np.flatnonzero(is_wordy)[:200] if expected else ():
        gases = {index: gas_header(cell) for index, cell in enumerate(block.rows[int(at)].as_py())}
        named = {index: f"{gas.gas}_ppm" for index, gas in gases.items() if gas}
        is_header[at] = len(named) > 1
        data_follows = (has_date if has_date.any() else is_figures)[at:].any()
        if is_header[at] and data_follows and not expected.items() <= named.items():
            raise UserError(f"line {block.lines[at]} starts another table with other columns; save it on its own")
    return is_header


def _blame_ragged_rows(block: Block, layout: Layout, shared: _Rows) -> None:
    """A cell too many or too few shifts the values after it into the wrong columns."""
    width = len(layout.header)
    gases = [column.index for column in layout.columns if column.field.kind == "gas"]
    needed = np.full(len(block.lines), max(gases) + 1 if gases and len(layout.parts) == 1 else 0)
    if block.ends_abruptly and gases:
        needed[-1] = max(gases) + 1
    ragged = np.flatnonzero(is_filled(block.column(width)) | (block.widths < needed))
    shared.problems[ragged] = [f"the header has {width} cells and this row {cells}" for cells in block.widths[ragged]]
