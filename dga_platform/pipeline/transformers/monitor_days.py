"""The monitors' cleaned days. Within a run, the stages share one reading of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.progress import Progress, progress_of
from dga_platform.pipeline.stage import DAY
from dga_platform.series.history import VALUE_COLUMNS
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.series import CLEANED_DAYS

# About 100 MB. Of a larger fleet, the rest is read again by each stage.
MOST_KEPT_ROWS = 500_000
# A read reaches this much further back than asked, since the later stages look a little further than the first.
SPARE = 14 * DAY
VERSION_COLUMNS = ["unit_id", "day", "known_on", "superseded_on"]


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


def monitor_days(
    reader: Reader,
    unit_ids: Sequence[str],
    first: pd.Timestamp,
    last: pd.Timestamp,
    values: Sequence[str] = VALUE_COLUMNS,
) -> pd.DataFrame:
    """Every version of these days. What is read is kept only if all the `values` are asked for."""
    if not _kept:
        return _read(reader, unit_ids, first, last, values)
    kept, as_of, wanted = _kept[-1], progress_of(reader, CLEANED_DAYS.name), set(unit_ids)
    if kept is None or kept.cleaned_as_of != as_of or not kept.first <= last <= kept.last:
        kept = _kept[-1] = _Kept(as_of, first - SPARE, last)
    missing = wanted.difference(*(units for units, _ in kept.parts))
    has_room = sum(len(rows) for _, rows in kept.parts) < MOST_KEPT_ROWS
    if missing and has_room and values == VALUE_COLUMNS:
        kept.parts.append((missing, _read(reader, sorted(missing), kept.first, kept.last, values)))
        missing = set()
    parts = [
        rows.loc[rows.unit_id.isin(wanted) & rows.day.between(first, last), [*VERSION_COLUMNS, *values]]
        for units, rows in kept.parts
        if units & wanted
    ]
    if parts and first < kept.first:
        parts.append(_read(reader, sorted(wanted - missing), first, kept.first - DAY, values))
    if missing or not parts:
        parts.append(_read(reader, sorted(missing), first, last, values))
    return pd.concat(parts, ignore_index=True)


def _read(
    reader: Reader, unit_ids: Sequence[str], first: pd.Timestamp, last: pd.Timestamp, values: Sequence[str]
) -> pd.DataFrame:
    days = CLEANED_DAYS.c
    these = days.unit_id.in_(unit_ids), days.source == "monitor", days.day.between(first.date(), last.date())
    return reader.read(sa.select(*days[*VERSION_COLUMNS, *values]).where(*these))
