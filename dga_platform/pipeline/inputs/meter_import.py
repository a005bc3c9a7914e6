"""Stores meter files. Every row is kept as received, and `meters` holds what the rows add up to."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.meters.columns import SCHEMA as BY_HEADERS
from dga_platform.meters.factors import CATEGORY, FAULT
from dga_platform.meters.records import (
    BATCH_FIELDS,
    DATES,
    FAILURE,
    FIELDS,
    changed_meters,
    differences,
    first_day_changed,
    merge,
    without_placeholders,
)
from dga_platform.meters.spellings import NAMED, Spellings
from dga_platform.pipeline.stage import batched_by
from dga_platform.warehouse import state
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.meters import METER_BATCHES, METER_RECORDS, METERS

__all__ = ["SCHEMA", "load", "newest_revision", "undo"]

# A column called just "category" is as often the customer's as the fault's.
SCHEMA = replace(
    BY_HEADERS,
    fields=tuple(
        replace(field, vague_aliases=("category",), filled_with=("failed_on", FAULT))
        if field.name == CATEGORY
        else field
        for field in BY_HEADERS.fields
    ),
)

# SQLite takes at most 32,766 values in one statement.
NAMES_PER_QUERY = 30_000
ROWS_AT_ONCE = 1_000_000
_RECORD_TYPES = {name: "datetime64[us]" if name in DATES else "str" for name in ("meter_id", *FIELDS)}


def load(
    transaction: Transaction, import_id: int, frames: Iterable[pd.DataFrame], reject: Callable[[pd.DataFrame], None]
) -> Counter[str]:
    """Store a file's rows, and count them as added, corrected or known."""
    update, counts, position = _Update(transaction), Counter[str](), 0
    for key, alike in groupby(frames, _key_of):
        # Large batches, since each insert of meters in no order rewrites most of the table's pages.
        for batch in batched_by((_named_rows(frame, key, reject) for frame in alike), len, ROWS_AT_ONCE):
            rows = pd.concat(batch, ignore_index=True)
            placed = rows.assign(import_id=import_id, position=position + np.arange(len(rows)))
            counts += update.add_meters(placed) if key == "meter_id" else update.add_batches(placed)
            position += len(rows)
    update.finish()
    return counts


def undo(transaction: Transaction, import_id: int) -> int:
    """Take back an import's rows, and join again what remains of the meters that they touched."""
    update, removed, names = _Update(transaction), 0, []
    for table, key in ((METER_RECORDS, "meter_id"), (METER_BATCHES, "batch")):
        own = table.c.import_id == import_id
        names.append(transaction.read(sa.select(table.c[key]).where(own).distinct())[key])
        removed += transaction.delete(table, own)
    update.rejoin(*names)
    update.finish()
    return removed


def newest_revision(reader: Reader) -> int:
    return int(state.get(reader, "meter_revision") or 0)


class _Update:
    """One import's or undo's changes to `meters`."""

    def __init__(self, transaction: Transaction) -> None:
        transaction.lock("meters")
        self.transaction, self.revision = transaction, newest_revision(transaction) + 1
        self.was_empty = transaction.scalar(sa.select(METERS.c.meter_id).limit(1)) is None
        self.hashes_added = np.empty(0, np.uint64)
        self.spellings = Spellings()
        variants = self.spellings.variants(transaction.read(sa.select(*METERS.c[NAMED]).distinct()))
        self.batches = self._read_batches()
        self.first_days: list[pd.Timestamp] = []
        for field, values in variants.items():  # stored before case was ignored
            found = self._find(METERS.c[field], pd.Series(list(values)), [METERS.c.meter_id]).meter_id
            self.rejoin(found, found[:0])

    def add_meters(self, rows: pd.DataFrame) -> Counter[str]:
        before = self._find(METERS.c.meter_id, self._perhaps_stored(rows.meter_id.drop_duplicates()))
        every_row = pd.concat([self._rows_of(before.meter_id.drop_duplicates()), rows], ignore_index=True)
        self.transaction.insert(METER_RECORDS, rows.sort_values("meter_id"))
        changed = self._replace(before, merge(self.spellings.unified(every_row), self.batches))
        return _tally(rows.meter_id, before.meter_id, changed)

    def add_batches(self, rows: pd.DataFrame) -> Counter[str]:
        before = self.batches
        self.transaction.insert(METER_BATCHES, rows)
        differs = differences(before, self._read_batches()).any(axis=1)
        changed = differs.index[differs]
        self.rejoin(rows.meter_id[:0], changed.to_series())
        return _tally(self.spellings.unified(rows).batch, before.index, changed)

    def rejoin(self, meter_ids: pd.Series, batches: pd.Series) -> None:
        """Join these meters, and those of these batches, from their stored rows."""
        self.batches = self._read_batches()
        members = self._find(
            METERS.c.batch, self.spellings.unified(batches.to_frame("batch")).batch, [METERS.c.meter_id]
        ).meter_id
        for part in _parts(pd.concat([meter_ids, members]).drop_duplicates()):
            self._replace(
                self._find(METERS.c.meter_id, part), merge(self.spellings.unified(self._rows_of(part)), self.batches)
            )

    def finish(self) -> None:
        if self.first_days:
            state.put(self.transaction, "meter_revision", str(self.revision))
            record_changes(self.transaction, "meters", pd.DataFrame({"first_day": [pd.Series(self.first_days).min()]}))

    def _perhaps_stored(self, meter_ids: pd.Series) -> pd.Series:
        """A first import need look up only the meters that it has met before, which nearly halves its time."""
        if not self.was_empty:
            return meter_ids
        hashes = pd.util.hash_pandas_object(meter_ids, index=False, categorize=False)
        met = hashes.isin(self.hashes_added)
        self.hashes_added = np.append(self.hashes_added, hashes)
        return meter_ids[met]

    def _replace(self, before: pd.DataFrame, after: pd.DataFrame) -> pd.Index:
        changed = changed_meters(before, after)
        if len(changed):
            before, after = (each[changed.get_indexer(each.meter_id) >= 0] for each in (before, after))
            for part in _parts(before.meter_id):
                self.transaction.delete(METERS, METERS.c.meter_id.in_(part.tolist()))
            self.transaction.insert(METERS, after.assign(revision=self.revision))
            self.first_days.append(first_day_changed(before, after))
        return changed

    def _rows_of(self, meter_ids: pd.Series) -> pd.DataFrame:
        return self._find(METER_RECORDS.c.meter_id, meter_ids).sort_values(["import_id", "position"])

    def _read_batches(self) -> pd.DataFrame:
        rows = self.transaction.read(sa.select(METER_BATCHES).order_by(METER_BATCHES.c.import_id, "position"))
        return self.spellings.unified(without_placeholders(rows)).groupby("batch")[list(BATCH_FIELDS)].last()

    def _find(self, key: sa.Column, names: pd.Series, columns: Sequence[sa.Column] = ()) -> pd.DataFrame:
        query = sa.select(*(columns or key.table.c))
        parts = [part.tolist() for part in _parts(names)] or [[]]
        return pd.concat([self.transaction.read(query.where(key.in_(part))) for part in parts], ignore_index=True)


def _key_of(frame: pd.DataFrame) -> str:
    if "meter_id" in frame:
        return "meter_id"
    if (own := frame.columns.intersection(["installed_on", "removed_on", *FAILURE])).size:
        raise UserError(f"it has {own[0]} but no meter_id column: name that one with --column")
    return "batch"


def _named_rows(frame: pd.DataFrame, key: str, reject: Callable[[pd.DataFrame], None]) -> pd.DataFrame:
    if (unnamed := frame[key].isna()).any():
        reject(frame[unnamed].assign(problem=f"no {key}"))
    return frame[~unnamed].reindex(columns=list(_RECORD_TYPES)).astype(_RECORD_TYPES)


def _parts(names: pd.Series) -> Iterator[pd.Series]:
    return (names.iloc[start : start + NAMES_PER_QUERY] for start in range(0, len(names), NAMES_PER_QUERY))


def _tally(names: pd.Series, stored: pd.Series | pd.Index, changed: pd.Index) -> Counter[str]:
    is_new = pd.Index(stored).unique().get_indexer(names) < 0
    added, corrected = int(is_new.sum()), int((changed.get_indexer(names[~is_new]) >= 0).sum())
    return Counter(added=added, corrected=corrected, known=len(names) - added - corrected)
