"""Opening a file by what it is, whatever its name says."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dga_platform.errors import UserError
from dga_platform.intake.delimited import delimited_sheet
from dga_platform.intake.grid import BLOCK_CELLS, MAX_LINE_CHARACTERS, Block, Sheet
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.workbooks import workbook_sheets

MAX_PARQUET_ROWS = 100_000_000
BLOCK_BYTES = 64 << 20
# How files that are often mistaken for tables start.
_OTHER_FORMATS = {
    "JSON": rb'\s*(?:\[\s*)?\{\s*"|\s*\[\s*\[',
    "a web page or XML": rb"(?i)\s*<(?:\?xml|!doctype|html|table|head|meta)",
    "a PDF document": rb"%PDF",
    "a compressed archive": rb"\x1f\x8b|7z\xbc\xaf|Rar!",
    "an SQLite database, which [[sql_sources]] in dga.toml can read": rb"SQLite format 3",
}


def check_size(path: Path, options: ReadOptions) -> None:
    if not path.is_file():
        raise UserError("it is not a file" if path.exists() else "there is no such file")
    size = path.stat().st_size
    if size == 0:
        raise UserError("it is empty")
    if size > options.max_file_mb << 20:
        raise UserError(f"it is larger than the limit of {options.max_file_mb} MB (max_file_mb); split it")


def open_sheets(path: Path, options: ReadOptions, recognised: Callable[[list[str]], int]) -> list[Sheet]:
    check_size(path, options)
    with path.open("rb") as file:
        start = file.read(200).removeprefix(codecs.BOM_UTF8)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_sheets(path, options.max_workbook_mb, options.sheet)
    if start.startswith(b"PAR1"):
        with _parquet_errors():
            names, rows_per_block = _measure_parquet(path, options.max_file_mb)
        return [Sheet("", partial(_parquet_blocks, path, names, rows_per_block), "a Parquet file")]
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise UserError(f"it is {name}; the formats read are CSV, Excel and Parquet")
    return [delimited_sheet(path, options.encoding, recognised)]


@contextmanager
def _parquet_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"it is not a Parquet file that can be read: {error}") from None


def _measure_parquet(path: Path, max_mb: int) -> tuple[list[str], int]:
    """Its flat columns, and how many rows make a block. Text is measured without spelling out its repeats."""
    too_big = UserError(f"it unpacks to more than the limit of {max_mb} MB or {MAX_PARQUET_ROWS:,} rows")
    with pq.ParquetFile(path) as file:
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        if size > max_mb << 20 or file.metadata.num_rows > MAX_PARQUET_ROWS:
            raise too_big
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        texts = [each.path for each in file.schema if each.physical_type == "BYTE_ARRAY" and each.path in names]
    widest_row = spelt_out = 0
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        for batch in file.iter_batches(columns=texts) if texts else ():
            coded = [column for column in batch.columns if pa.types.is_dictionary(column.type)]
            lengths = [pc.binary_length(column.dictionary).take(column.indices) for column in coded]
            widest_row = max(widest_row, sum(pc.max(each).as_py() or 0 for each in lengths))
            spelt_out += sum(pc.sum(each).as_py() or 0 for each in lengths)
            if widest_row > MAX_LINE_CHARACTERS:
                raise UserError(f"it has a row longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
            if spelt_out > max_mb << 20:
                raise too_big
    return names, max(min(BLOCK_CELLS // max(len(names), 1), BLOCK_BYTES // max(widest_row, 1)), 1)


def _parquet_blocks(path: Path, names: list[str], rows_per_block: int) -> Iterator[Block]:
    with _parquet_errors(), pq.ParquetFile(path) as file:
        yield Block.of_rows([names], [0])
        line = 1
        for batch in file.iter_batches(rows_per_block, columns=names) if names else ():
            yield Block.of_columns(batch.columns, line)
            line += len(batch)
