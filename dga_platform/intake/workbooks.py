"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from dga_platform.errors import UserError
from dga_platform.intake.grid import BLOCK_CELLS, Block, Sheet

MAX_SHEET_CELLS = 30_000_000
_CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")


def workbook_sheets(path: Path, max_mb: int, wanted: str | None) -> list[Sheet]:
    """The visible worksheets, or the one that is `wanted`."""
    try:
        _check_size(path, max_mb)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
            elif not (names := [sheet.name for sheet in listed if sheet.name == wanted]):
                raise UserError(f"it has no sheet {wanted!r}, only {', '.join(sheet.name for sheet in listed)}")
            blocks = {name: list(_blocks(book.get_sheet_by_name(name, load_merged_cells=True))) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"it is not a workbook that can be opened: {error}") from None
    return [Sheet(name, partial(iter, blocks[name]), "an Excel workbook") for name in names]


def _check_size(path: Path, max_mb: int) -> None:
    too_big = UserError(f"it unpacks to more than the limit of {max_mb} MB (max_workbook_mb); save it as CSV")
    if path.stat().st_size > max_mb << 20:
        raise too_big
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_mb << 20:
            raise too_big
        # Reading to the end also catches a member that is larger than it claims: its checksum fails.
        for member in archive.infolist():
            with archive.open(member) as content:
                if _cells_spanned(content) > MAX_SHEET_CELLS:
                    raise UserError(
                        f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells;"
                        " delete stray cells far from the table, or save it as CSV"
                    )


def _cells_spanned(content: IO[bytes]) -> int:
    """Calamine allocates the whole rectangle up to the furthest cell, however few cells are in it."""
    height = width = 0
    tail = b""
    while piece := content.read(1 << 22):
        addresses = _CELL_ADDRESS.findall(tail + piece)
        tail = piece[-200:]
        height = max([height, *map(int, {row for _, row in addresses})])
        for letters in {letters for letters, _ in addresses}:
            width = max(width, sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))
    return height * width


def _blocks(sheet: CalamineSheet) -> Iterator[Block]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    if not rows:
        return
    # A cell merged downwards, such as a unit's name beside its samples, holds for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    step = max(BLOCK_CELLS // len(rows[0]), 200)
    for start in range(0, len(rows), step):
        texts = [[cell_text(cell) for cell in row] for row in rows[start : start + step]]
        yield Block.of_rows(texts, range(start + 1, start + 1 + len(texts)))


def cell_text(cell: object) -> str:
    """A typed value as text that reads back in one way only."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could pass for thousands
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        return str(timedelta(seconds=round(cell.total_seconds())))
    return "" if cell is None else str(cell)
