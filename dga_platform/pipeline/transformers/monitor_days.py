"""The monitors' cleaned days. Within a run, the stages share one reading of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.progress import Progress, progress_of
from dga_platform.series.history import VALUE_COLUMNS
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.series import CLEANED_DAYS

# About 100 MB. Of a larger fleet, the rest is read again by each stage.
MOST_KEPT_ROWS = 500_000
# A read reaches this much further back than asked, since the later stages look a little further than the first.
SPARE = pd.Timedelta(days=14)


@dataclass
class _Kept:
    cleaned_as_of: Progress
    first: pd.Timestamp
    last: pd.Timestamp
    parts: list[tuple[set[str], pd.DataFrame]] = field(default_factory=list)


_kept: list[_Kept | None] = []


@contextmanager
def read_once() -> Iterator[None]:
    _kept.append(None)
    try:
        yield
    finally:
        _kept.pop()


def monitor_days(reader: Reader, unit_ids: Sequence[str], first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    if not _kept:
        return _read(reader, unit_ids, first, last)
    kept, as_of, wanted = _kept[-1], progress_of(reader, CLEANED_DAYS.name), set(unit_ids)
    if kept is None or kept.cleaned_as_of != as_of or last > kept.last:
        kept = _kept[-1] = _Kept(as_of, first - SPARE, last)
    if first < kept.first:
        return _read(reader, unit_ids, first, last)
    parts = [rows[rows.unit_id.isin(wanted)] for units, rows in kept.parts if units & wanted]
    if (missing := wanted.difference(*(units for units, _ in kept.parts))) or not parts:
        parts.append(_read(reader, sorted(missing), kept.first, kept.last))
        if sum(len(rows) for _, rows in kept.parts) < MOST_KEPT_ROWS:
            kept.parts.append((missing, parts[-1]))
    rows = pd.concat(parts, ignore_index=True)
    return rows[rows.day.between(first, last)]


def _read(reader: Reader, unit_ids: Sequence[str], first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    days = CLEANED_DAYS.c
    query = sa.select(*days["unit_id", "day", "known_on", "superseded_on", *VALUE_COLUMNS])
    these = days.unit_id.in_(unit_ids), days.source == "monitor", days.day.between(first.date(), last.date())
    return reader.read(query.where(*these))
