"""Chunks of units that are bounded by their readings, since one monitor may send a thousand times another's."""

from collections.abc import Iterator, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.stage import DAY
from dga_platform.warehouse.tables.intake import READINGS
from dga_platform.workspace import Workspace

READINGS_PER_CHUNK = 250_000


def count_readings(workspace: Workspace, unit_ids: Sequence[str], first: pd.Timestamp, last: pd.Timestamp) -> pd.Series:
    reading = READINGS.c
    days = reading.sampled_at >= workspace.start_of(first), reading.sampled_at < workspace.start_of(last + DAY)
    query = sa.select(reading.unit_id, sa.func.count().label("readings")).where(reading.unit_id.in_(unit_ids), *days)
    found = workspace.warehouse.read(query.group_by(reading.unit_id))
    return found.set_index("unit_id").readings.reindex(unit_ids, fill_value=0)


def chunks_by_readings(sizes: pd.Series) -> Iterator[list[str]]:
    """Only a chunk of one unit can be too large."""
    chunk: list[str] = []
    held = 0
    for unit_id, size in sizes.items():
        if chunk and held + size > READINGS_PER_CHUNK:
            yield chunk
            chunk, held = [], 0
        chunk.append(str(unit_id))
        held += size
    if chunk:
        yield chunk
