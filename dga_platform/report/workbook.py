"""Lists as one Excel workbook, in which text is never read as a formula, a number or a date."""

import datetime as dt
import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from dga_platform.report.values import plain, records

WIDEST_COLUMN, ROWS_MEASURED, FILTER_BUTTON = 80, 200, 4
# Older versions of Excel show a longer cell with the text format as ####.
LONGEST_FORMATTED_TEXT = 255
HEADER_FONT, HEADER_FILL = Font(bold=True, color="FFFFFF"), PatternFill("solid", fgColor="14263A")
# What XML cannot hold is written as _x001B_, and so is an underscore that would be read as the start of that.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    book = Workbook(write_only=True)
    for title, frame in sheets.items():
        _fill(book.create_sheet(title), frame)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def _fill(sheet: Any, frame: pd.DataFrame) -> None:
    rows = plain(records(frame))
    for number, name in enumerate(frame.columns, 1):
        longest = max((_width(row[name]) for row in rows[:ROWS_MEASURED]), default=0)
        width = max(longest + 2, len(name) + FILTER_BUTTON)
        sheet.column_dimensions[get_column_letter(number)].width = min(width, WIDEST_COLUMN)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(frame.columns))}{len(rows) + 1}"
    header = [WriteOnlyCell(sheet, name) for name in frame.columns]
    for cell in header:
        cell.font, cell.fill = HEADER_FONT, HEADER_FILL
    sheet.append(header)
    for row in rows:
        sheet.append([_text(sheet, value) if isinstance(value, str) else value for value in row.values()])


def _width(value: object) -> int:
    return len(f"{value:.6g}" if isinstance(value, float) else str(value)) + isinstance(value, dt.date)


def _text(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    # The format keeps it text when someone edits the cell.
    cell.data_type, cell.number_format = "s", "@" if len(text) <= LONGEST_FORMATTED_TEXT else "General"
    return cell
