"""Lab reports with the gases down the side and a column for each sample."""

from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from dga_platform.intake.dates import read_times
from dga_platform.intake.fields import GAS_VALUE
from dga_platform.intake.grid import Block, Sheet
from dga_platform.intake.names import gas_header
from dga_platform.intake.vocabulary import Vocabulary


def upright(sheet: Sheet, rows: list[list[str]], vocabulary: Vocabulary) -> Sheet:
    """The sheet turned so that its columns become lines, if it lies on its side. `rows` are all of its rows."""
    found = [column for row in rows for cell in row[:20] if (column := vocabulary.find(0, cell))]
    has_value_header = any(column.field is GAS_VALUE and column.header.lower() != "ppm" for column in found)
    if has_value_header or any(_gas_count(row) > 1 for row in rows):
        return sheet
    columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
    names = max(columns[:3], key=_gas_count, default=[])
    gases = [header for cell in names if (header := gas_header(cell))]
    if _gas_count(names) < 2 or len(set(gases)) < len(gases):
        return sheet
    for at, row in enumerate(rows):  # The dates often stand beside a corner cell that says "Gas".
        column = vocabulary.find(0, names[at])
        if (column is None or column.field.name == "gas") and _are_dates(row):
            names[at] = "date"
            break
    block = Block.of_rows(columns, range(1, len(columns) + 1))
    description = f"{sheet.description}, on its side (its columns are numbered as lines)"
    return replace(sheet, blocks=partial(iter, [block]), description=description)


def _gas_count(cells: list[str]) -> int:
    return len({header.gas for cell in cells if (header := gas_header(cell))})


def _are_dates(row: list[str]) -> bool:
    cells = pa.array(
        [cell.strip() for cell in row if cell.strip() and not cell.replace(".", "", 1).isdigit()], pa.string()
    )
    return any((~np.isnat(read_times(cells, order).values)).any() for order in ("day-first", "month-first"))
