"""Lab reports with the gases down the side and a column for each sample."""

from dataclasses import replace
from functools import partial
from itertools import zip_longest

import pyarrow as pa

from dga_platform.intake.cell_evidence import gather
from dga_platform.intake.dates import are_written_dates
from dga_platform.intake.fields import GAS_VALUE
from dga_platform.intake.grid import Block, Sheet
from dga_platform.intake.names import gas_header, measure_scale
from dga_platform.intake.vocabulary import Vocabulary
from dga_platform.intake.words import mentions


def upright(sheet: Sheet, rows: list[list[str]], vocabulary: Vocabulary) -> Sheet:
    """The sheet turned so that its columns become lines, if it lies on its side. `rows` are all of its rows."""
    if not vocabulary.schema.has_gases:
        return sheet
    found = [column for row in rows for cell in row[:20] if (column := vocabulary.find(0, cell))]
    has_value_header = any(column.field is GAS_VALUE and column.header.lower() != "ppm" for column in found)
    if has_value_header or any(_gas_count(row) > 1 for row in rows):
        return sheet
    texts = [list(column) for column in zip_longest(*rows, fillvalue="")]
    side = max(range(len(texts[:3])), key=lambda index: _gas_count(texts[index]), default=None)
    if side is None or not _names_rows_of_numbers(side, rows):
        return sheet
    values = [row for block in sheet.blocks() for row in block.values() if any(str(cell).strip() for cell in row)]
    columns = [list(column) for column in zip_longest(*values, fillvalue="")]
    for at, row in enumerate(rows):  # The dates often stand beside a corner cell that says "Gas".
        column = vocabulary.find(0, texts[side][at])
        is_corner = column.field.name == "gas" if column else not mentions(texts[side][at], "unread", "other_dates")
        if is_corner and are_written_dates(pa.array([cell.strip() for cell in row], pa.string())).any():
            columns[side][at] = "date"
            break
    block = Block.of_values(columns, range(1, len(columns) + 1))
    description = f"{sheet.description}, on its side (its columns are numbered as lines)"
    return replace(sheet, blocks=partial(iter, [block]), description=description)


def _gas_count(cells: list[str]) -> int:
    return len({header.gas for cell in cells if (header := gas_header(cell))})


def _names_rows_of_numbers(side: int, rows: list[list[str]]) -> bool:
    """Whether a column names different gases, each beside its values. Names such as "H2-T1" are not gases."""
    named = [(gas, row[side + 1 :]) for row in rows if len(row) > side and (gas := gas_header(row[side]))]
    gases = [gas for gas, _ in named]
    if len({gas.gas for gas in gases}) < 2 or len(set(gases)) < len(gases):
        return False
    cells = [[cell.strip()] for _, rest in named for cell in rest if not measure_scale(cell)]
    (beside,) = gather(["values"], cells, is_whole=True)
    has_dates = are_written_dates(pa.array(beside.filled, pa.string())).sum() >= len(named)
    return beside.holds_numbers and not has_dates
