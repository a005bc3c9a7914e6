"""The one reader behind every kind of file.

A file is read twice: once to settle what must hold for all its rows (the decimal mark, the order of day and month),
and once for the rows. So a file that cannot be understood is refused before any row is passed on.
"""

import textwrap
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from dga_platform.errors import UserError
from dga_platform.intake.dates import OrderEvidence
from dga_platform.intake.fields import Schema
from dga_platform.intake.formats import open_sheets
from dga_platform.intake.grid import Block, Sheet
from dga_platform.intake.layout import HEAD_ROWS, Layout, NoTable, find_layout
from dga_platform.intake.numerals import DecimalEvidence
from dga_platform.intake.rows import Conventions, cells_of, read_block, tidy_text
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.sideways import upright
from dga_platform.intake.vocabulary import Vocabulary


@dataclass
class Table:
    sheets: list[tuple[Sheet, Layout]]
    passed_over: dict[str, str]
    """Sheets that hold no such table, and why."""
    conventions: Conventions
    row_count: int
    skipped: Counter[str] = field(default_factory=Counter)
    """Rows that are not data, by kind; complete once `frames` has been read to its end."""

    def frames(self) -> Iterator[pd.DataFrame]:
        """The fields found, with `sheet`, `line`, `content` and `problem`.

        Gases bring `part` and `below_limit`. A time field brings `is_utc`: other times are as the wall clock showed.
        """
        self.skipped.clear()
        with tqdm(total=self.row_count, unit=" rows", unit_scale=True, delay=2, leave=False, disable=None) as progress:
            for sheet, layout in self.sheets:
                for block in _body(sheet, layout):
                    frame = read_block(block, layout, self.conventions, sheet.separator, self.skipped)
                    if len(frame):
                        yield frame.assign(sheet=sheet.name)
                    progress.update(len(block.lines))

    def is_cut_off(self) -> bool:
        """Whether a text file stops in the middle of a row."""
        sheet, layout = self.sheets[0]
        (last,) = deque(sheet.blocks(), maxlen=1)
        return last.ends_abruptly and bool(last.widths[-1] < len(layout.header))

    def has(self, name: str) -> bool:
        """Whether every sheet has a column for this field."""
        return all(any(column.field.name == name for column in layout.columns) for _, layout in self.sheets)

    def remarks(self) -> list[str]:
        """What was decided or left out, which any import should say."""
        skipped = [f"{count:,} {kind}" for kind, count in self.skipped.items() if count]
        order = self.conventions.date_order
        ignored = list(dict.fromkeys(name for _, layout in self.sheets for name in layout.ignored))
        return [
            *([f"columns not read: {textwrap.shorten(', '.join(ignored), 200)}"] if ignored else []),
            *([f"dates read {order}"] if order else []),
            *([f"rows skipped: {', '.join(skipped)}"] if skipped else []),
            *(f"sheet {name!r} skipped: {reason.partition(';')[0]}" for name, reason in self.passed_over.items()),
        ]

    def explanation(self) -> list[str]:
        """How the file was understood, in lines for people."""
        said = [f"read as {self.sheets[0][0].description}"]
        said[0] += ", with decimal commas" if self.conventions.decimal_mark == "," else ""
        said[0] += f"; times without a zone are {self.conventions.time_zone}"
        for sheet, layout in self.sheets:
            said.append(f"{f'sheet {sheet.name!r}: ' if sheet.name else ''}header on line {layout.header_line}")
            for column in layout.columns:
                clock = "" if column.clock_index is None else f" + {layout.header[column.clock_index]}"
                part = f" of {column.part}" if column.part else ""
                scale = f" (times {column.scale:g})" if column.scale != 1 else ""
                said.append(f"  {tidy_text(column.header)}{clock} -> {column.field.name}{part}{scale}")
        return said


def open_table(path: Path, schema: Schema, options: ReadOptions) -> Table:
    """Raises UserError, with a reason that reads on from the file's name, if the file cannot be understood."""
    vocabulary = Vocabulary(schema, options.columns)
    try:
        sheets = open_sheets(path, options, vocabulary.count)
    except OSError as error:
        raise UserError(f"it cannot be read: {error.strerror}") from error
    found, passed_over = [], {}
    for sheet in sheets:
        rows, lines, is_whole = _head(sheet)
        if is_whole and (turned := upright(sheet, rows, vocabulary)) is not sheet:
            sheet = turned
            rows, lines, _ = _head(sheet)
        try:
            found.append((sheet, find_layout(rows, lines, vocabulary)))
        except NoTable as error:
            if rows:
                passed_over[sheet.name] = str(error)
    if not found:
        raise UserError(max(passed_over.values(), key=len, default="it is empty"))
    return Table(found, passed_over, *_survey(found, options))


def _head(sheet: Sheet) -> tuple[list[list[str]], list[int], bool]:
    """The first rows that are not blank, their lines, and whether that is all of the sheet."""
    rows: list[list[str]] = []
    lines: list[int] = []
    for block in sheet.blocks():
        rows += block.rows[:HEAD_ROWS].to_pylist()
        lines += block.lines[:HEAD_ROWS].tolist()
        if len(rows) >= HEAD_ROWS:
            break
    kept = [at for at, row in enumerate(rows[:HEAD_ROWS]) if any(cell.strip() for cell in row)]
    return [rows[at] for at in kept], [lines[at] for at in kept], len(rows) < HEAD_ROWS


def _body(sheet: Sheet, layout: Layout) -> Iterator[Block]:
    for block in sheet.blocks():
        if len((body := block.after(layout.last_header_line)).lines):
            yield body


def _survey(sheets: list[tuple[Sheet, Layout]], options: ReadOptions) -> tuple[Conventions, int]:
    decimals, dates, row_count = DecimalEvidence(), OrderEvidence(), 0
    for sheet, layout in sheets:
        for block in _body(sheet, layout):
            row_count += len(block.lines)
            for column in layout.columns:
                if column.field.kind in ("day", "day or year", "time") and not options.date_order:
                    dates.add(cells_of(block, column), block.lines)
                elif column.field.kind in ("number", "gas") and not options.decimal:
                    decimals.add(cells_of(block, column), block.lines)
    mark = {"point": ".", "comma": ","}[options.decimal] if options.decimal else decimals.mark(sheets[0][0].separator)
    order = options.date_order or dates.order()
    return Conventions(mark, order, options.time_zone or "UTC", options.sentinels), row_count
