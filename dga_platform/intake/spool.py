"""Regrouping a file's rows by unit on disk, so that each unit is handled whole in bounded memory."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa

ROWS_PER_BATCH = 200_000


def whole_units(frames: Iterable[pd.DataFrame], row_count: int) -> Iterator[pd.DataFrame]:
    """Batches that each hold all the rows of their units, in the order given. The frames have the same columns."""
    batch_count = math.ceil(row_count / ROWS_PER_BATCH)
    if batch_count <= 1:
        if held := list(frames):
            yield pd.concat(held, ignore_index=True)
        return
    with tempfile.TemporaryDirectory(prefix="dga-import-") as folder:
        for path in _spool(frames, batch_count, Path(folder)):
            with pa.OSFile(str(path)) as file:
                batch = pa.ipc.open_stream(file).read_all().to_pandas()
            path.unlink()
            yield batch


def _spool(frames: Iterable[pd.DataFrame], batch_count: int, folder: Path) -> list[Path]:
    batch_of: dict[str, int] = {}
    writers: dict[int, pa.ipc.RecordBatchStreamWriter] = {}
    with ExitStack() as open_files:
        for frame in frames:
            codes, units = pd.factorize(frame["unit_id"].fillna(""))
            batches = pd.Index([batch_of.setdefault(unit, len(batch_of) % batch_count) for unit in units])[codes]
            rows = pa.Table.from_pandas(frame, preserve_index=False)
            for batch, positions in frame.groupby(batches.to_numpy()).indices.items():
                number = int(str(batch))
                if number not in writers:
                    file = open_files.enter_context(pa.OSFile(str(folder / str(number)), "w"))
                    writers[number] = open_files.enter_context(pa.ipc.new_stream(file, rows.schema))
                writers[number].write_table(rows.take(positions))
    return [folder / str(number) for number in sorted(writers)]
