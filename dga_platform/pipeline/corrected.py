"""Raw input as people have corrected it. Every stage reads it through these."""

from collections.abc import Collection, Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.corrections import Corrections
from dga_platform.monitoring.service import with_transformers_events
from dga_platform.units import transformer_of
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.intake import CORRECTIONS, EVENTS, UNIT_SOURCES, UNITS
from dga_platform.workspace import Workspace


def read_corrections(reader: Reader) -> Corrections:
    standing = sa.select(CORRECTIONS).where(CORRECTIONS.c.undone_at.is_(None))
    return Corrections(reader.read(standing.order_by(CORRECTIONS.c.correction_id)))


def received_names(reader: Reader) -> list[str]:
    """The names under which any reading or measurement has come."""
    return [row.unit_id for row in reader.rows(sa.select(UNIT_SOURCES.c.unit_id).distinct())]


def unit_names(reader: Reader) -> set[str]:
    """Those of today: each unit that has readings or is in the registry, and its transformer."""
    names = [*received_names(reader), *(row.unit_id for row in reader.rows(sa.select(UNITS.c.unit_id)))]
    now = set(map(read_corrections(reader).name_now, names))
    return now | set(map(transformer_of, now))


def origins(reader: Reader, corrections: Corrections, unit_ids: Sequence[str]) -> list[str]:
    return corrections.origins(unit_ids, received_names(reader) if len(corrections.rows) else [])


def read_corrected(
    workspace: Workspace, reader: Reader, table: sa.Table, unit_ids: Sequence[str], *where: sa.ColumnElement[bool]
) -> pd.DataFrame:
    """These units' rows of `readings`, `measurements` or `sample_details`, each with its `day`."""
    corrections = read_corrections(reader)
    rows = reader.read(sa.select(table).where(table.c.unit_id.in_(origins(reader, corrections, unit_ids)), *where))
    rows = corrections.applied(rows.assign(day=workspace.day_of(rows.sampled_at)))
    return rows[rows.unit_id.isin(unit_ids)]


def read_events(
    reader: Reader, unit_ids: Collection[str], last: pd.Timestamp, kinds: Collection[str] | None = None
) -> pd.DataFrame:
    """What bears on these units, through the day `last`."""
    query = sa.select(EVENTS).where(EVENTS.c.day <= last.date(), EVENTS.c.event.in_(kinds) if kinds else sa.true())
    events = read_corrections(reader).renamed(reader.read(query))
    return with_transformers_events(events, pd.Series(list(unit_ids), dtype="str"))


def record_unit_changes(transaction: Transaction, kind: str, touched: pd.DataFrame) -> None:
    """As `record_changes`, and for every unit that input under these names counts for."""
    record_changes(transaction, kind, read_corrections(transaction).destinations(touched))
