"""The one reader behind every kind of file.

A file is read twice: once to settle what must hold for all its rows (the decimal mark, the order of day and month),
and once for the rows. So a file that cannot be understood is refused before any row is passed on.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from dga_platform.errors import UserError
from dga_platform.intake.cell_evidence import SAMPLE_ROWS
from dga_platform.intake.dates import OrderEvidence
from dga_platform.intake.fields import DATE_KINDS, Schema
from dga_platform.intake.formats import open_sheets
from dga_platform.intake.grid import Block, Sheet
from dga_platform.intake.layout import HEAD_ROWS, Head, Layout, NoTable, find_layout, header_key
from dga_platform.intake.missing_gases import refuse_likely_gases
from dga_platform.intake.numerals import DecimalEvidence
from dga_platform.intake.rows import Conventions, cells_of, read_block
from dga_platform.intake.settings import ReadOptions, Remembered
from dga_platform.intake.sideways import upright
from dga_platform.intake.vocabulary import IGNORE, Vocabulary, mapping_key


@dataclass
class Table:
    sheets: list[tuple[Sheet, Layout]]
    passed_over: dict[str, str]
    """Sheets that hold no such table, and why."""
    conventions: Conventions
    row_count: int
    remembered: dict[str, str]
    """The part of the mapping that was given for an earlier file."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Rows that are not data, by kind; complete once `frames` has been read to its end."""

    def frames(self, carried: Callable[[Layout], dict[str, int]] = lambda _: {}) -> Iterator[pd.DataFrame]:
        """The fields found, with `sheet`, `line`, `content` and `problem`.

        Gases bring `part` and `below_limit`. A time field brings `is_utc`: other times are as the wall clock showed.
        `carried` names unread columns to pass on as text.
        """
        self.skipped.clear()
        with tqdm(total=self.row_count, unit=" rows", unit_scale=True, delay=2, leave=False, disable=None) as progress:
            for sheet, layout in self.sheets:
                unread = carried(layout)
                for block in _body(sheet, layout):
                    frame = read_block(block, layout, self.conventions, sheet.separator, self.skipped, unread)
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


def open_table(path: Path, schema: Schema, options: ReadOptions) -> Table:
    """Raises UserError, with a reason that reads on from the file's name, if the file cannot be understood."""
    known = {header: field for mapping in _earlier(options).values() for header, field in mapping.items()}
    try:
        sheets = open_sheets(path, options, Vocabulary(schema, known | options.columns).count)
    except OSError as error:
        raise UserError(f"it cannot be read: {error.strerror}") from error
    return table_of(sheets, schema, options)


def table_of(sheets: list[Sheet], schema: Schema, options: ReadOptions) -> Table:
    found, passed_over = [], {}
    remembered: dict[str, str] = {}
    for sheet in sheets:
        head = _head(sheet)
        is_short = head.is_whole and len(head.rows) < HEAD_ROWS
        if is_short and (turned := upright(sheet, head.rows, Vocabulary(schema, options.columns))) is not sheet:
            sheet, head = turned, _head(turned)
        earlier = _remembered(head, options)
        try:
            layout = find_layout(head, Vocabulary(schema, earlier | options.columns, options.labels))
        except NoTable as error:
            if head.rows:
                passed_over[sheet.name] = str(error)
            continue
        refuse_likely_gases(layout.unread, layout.columns, layout.evidence)
        found.append((sheet, layout))
        remembered |= earlier
    if not found:
        raise UserError(max(passed_over.values(), key=len, default="it is empty"))
    return Table(found, passed_over, *_survey(found, options), remembered)


def _earlier(options: ReadOptions) -> dict[str, dict[str, str]]:
    return options.mappings if isinstance(options, Remembered) else {}


def _remembered(head: Head, options: ReadOptions) -> dict[str, str]:
    """The mapping once given for this header, less what the options now say otherwise."""
    earlier = _earlier(options)
    keys = [key for row in head.candidates if (key := header_key(row)) in earlier] if earlier else []
    headers = {mapping_key(cell) for row in head.candidates for cell in row} if keys else set()
    stated = {mapping_key(header): target for header, target in options.columns.items()}
    taken = {target for header, target in stated.items() if header in headers} - {IGNORE, "unit_prefix", "unit_suffix"}
    return {
        header: target
        for header, target in (earlier[keys[0]].items() if keys else ())
        if mapping_key(header) not in stated and target not in taken
    }


def _head(sheet: Sheet) -> Head:
    rows: list[list[str]] = []
    lines: list[int] = []
    for block in sheet.blocks():
        rows += block.rows[:SAMPLE_ROWS].to_pylist()
        lines += block.lines[:SAMPLE_ROWS].tolist()
        if len(rows) >= SAMPLE_ROWS:
            break
    kept = [at for at, row in enumerate(rows[:SAMPLE_ROWS]) if any(cell.strip() for cell in row)]
    return Head([rows[at] for at in kept], [lines[at] for at in kept], len(rows) < SAMPLE_ROWS)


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
                if column.field.kind in DATE_KINDS and not options.date_order:
                    dates.add(cells_of(block, column), block.lines)
                elif column.field.kind in ("number", "gas", "measurement") and not options.decimal:
                    decimals.add(block.untyped(column.index), block.lines)
    mark = {"point": ".", "comma": ","}[options.decimal] if options.decimal else decimals.mark(sheets[0][0].separator)
    order = options.date_order or dates.order()
    return Conventions(mark, order, options.time_zone or "UTC", options.sentinels), row_count
