"""Opening a file by what it is, whatever its name says."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dga_platform.errors import UserError
from dga_platform.intake.delimited import delimited_sheet
from dga_platform.intake.grid import BLOCK_CELLS, Block, Sheet
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.workbooks import workbook_sheets

MAX_PARQUET_ROWS = 100_000_000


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
        signature = file.read(4)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return workbook_sheets(path, options.max_workbook_mb, options.sheet)
    if signature == b"PAR1":
        return [Sheet("", partial(_parquet_blocks, path, options.max_file_mb), "a Parquet file")]
    return [delimited_sheet(path, options.encoding, recognised)]


def _parquet_blocks(path: Path, max_mb: int) -> Iterator[Block]:
    try:
        with pq.ParquetFile(path) as file:
            unpacked = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
            if unpacked > max_mb << 20 or file.metadata.num_rows > MAX_PARQUET_ROWS:
                raise UserError(f"it unpacks to more than the limit of {max_mb} MB or {MAX_PARQUET_ROWS:,} rows")
            names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
            yield Block.of_rows([names], [0])
            line = 1
            for batch in file.iter_batches(BLOCK_CELLS // max(len(names), 1), columns=names):
                yield Block.of_columns([_as_text(column) for column in batch.columns], line)
                line += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"it is not a Parquet file that can be read: {error}") from None


def _as_text(column: pa.Array) -> pa.Array:
    return pc.cast(column, pa.string())
