"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from dga_platform.errors import UserError
from dga_platform.intake.grid import BLOCK_CELLS, Block, Sheet
from dga_platform.intake.sheet_xml import SheetFacts, sheet_facts

# Longer than any text that is stored, so that such a cell is still rejected.
LONGEST_MERGED_TEXT = 600
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, ValueError, IndexError)


def workbook_sheets(path: Path, max_mb: int, wanted: str | None) -> list[Sheet]:
    """The visible worksheets, or the one that is `wanted`."""
    try:
        facts = defaultdict(SheetFacts, _checked_facts(path, max_mb))
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
            elif not (names := [sheet.name for sheet in listed if sheet.name == wanted]):
                raise UserError(f"it has no sheet {wanted!r}, only {', '.join(sheet.name for sheet in listed)}")
            blocks = {
                name: list(_blocks(book.get_sheet_by_name(name, load_merged_cells=True), facts[name])) for name in names
            }
    except _DAMAGE as error:
        raise UserError(f"it is not a workbook that can be opened: {error}") from None
    hidden = [
        f"sheet {sheet.name!r} skipped: it is hidden" for sheet in listed if not wanted and sheet.name not in names
    ]
    return [
        Sheet(name, partial(iter, blocks[name]), "an Excel workbook", remarks=(*_remarks(name, facts[name]), *hidden))
        for name in names
    ]


def _remarks(name: str, facts: SheetFacts) -> list[str]:
    """A filter hides rows that are data like any other, so they are read."""
    return [f"sheet {name!r}: {facts.hidden_rows:,} hidden rows are read too"] if facts.hidden_rows else []


def _checked_facts(path: Path, max_mb: int) -> dict[str, SheetFacts]:
    too_big = UserError(f"it unpacks to more than the limit of {max_mb} MB (max_workbook_mb); save it as CSV")
    if path.stat().st_size > max_mb << 20:
        raise too_big
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return {}
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_mb << 20:
            raise too_big
        if damaged := archive.testzip():  # This also catches a member that is larger than it claims.
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        if not any(re.search(r"(?i)workbook\.|content\.xml", name) for name in archive.namelist()):
            raise UserError("it is a zip archive and not a workbook; unpack it")
        return sheet_facts(archive, max_mb << 20)


def _blocks(sheet: CalamineSheet, facts: SheetFacts) -> Iterator[Block]:
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows: list[list[Any]] = [[cell.value if type(cell) is CellError else cell for cell in row] for row in cells]
    if not rows:
        return
    for (line, column), text in facts.shown.items():
        rows += [[""] * len(rows[0]) for _ in range(line + 1 - len(rows))]
        if column < len(rows[0]):
            rows[line][column] = text
    # A cell merged downwards, such as a unit's name beside its samples, holds for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if left < len(rows[0]) and top < len(rows):
            cell = rows[top][left]
            cell = cell[:LONGEST_MERGED_TEXT] if isinstance(cell, str) else cell
            for row in rows[top + 1 : bottom + 1]:
                row[left] = cell
    step = max(BLOCK_CELLS // len(rows[0]), 200)
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        yield Block.of_values(part, range(start + 1, start + 1 + len(part)))
