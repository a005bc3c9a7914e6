"""Storing input so that a correction keeps what it replaces, and any import can be taken back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.intake.versions import Identity, handed_over, reconcile, replayed
from dga_platform.warehouse import state
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import IMPORT_REPEATS, SUPERSEDED

NAMES_PER_QUERY = 200
ROWS_PER_STATEMENT = 5_000
ROWS_PER_UNDO = 200_000
# Rows are looked up by their span of time, unless that holds so many times as many, as after one stamped 1970.
SPARE_READING = 10


@dataclass(frozen=True)
class Versioned:
    table: sa.Table
    identity: Identity

    @classmethod
    def of(cls, table: sa.Table, carried: list[str], others: list[str]) -> "Versioned":
        return cls(table, Identity(table.primary_key.columns.keys(), carried, others))

    @property
    def superseded(self) -> sa.Table:
        return SUPERSEDED[self.table.name]

    @property
    def _place(self) -> list[str]:
        """The leading keys, by which the database finds rows quickly: a name and, for most kinds, a time."""
        return self.identity.keys[:2]

    def stored(self, transaction: Transaction, rows: pd.DataFrame, table: sa.Table | None = None) -> pd.DataFrame:
        """The stored rows with the same name and time as any of `rows`."""
        table = self.table if table is None else table
        places = rows[self._place].drop_duplicates()
        found = [transaction.read(sa.select(table).where(sa.false()))]
        for _, group in places.groupby(pd.factorize(places.iloc[:, 0])[0] // NAMES_PER_QUERY):
            most = SPARE_READING * len(group)
            near = transaction.read(sa.select(table).where(*self._near(table, group)).limit(most))
            if len(near) == most:
                found += map(transaction.read, self._one_by_one(table, group))
            elif len(near):
                found.append(near.merge(group))
        return pd.concat(found, ignore_index=True)

    def store(
        self, transaction: Transaction, import_id: int, rows: pd.DataFrame, stored: pd.DataFrame
    ) -> tuple[Counter[str], pd.DataFrame]:
        """Returns the counts of added, known and corrected rows, and the rows that are now current."""
        blanks = {name: pd.Series(dtype=stored[name].dtype) for name in stored if name not in rows}
        outcome = reconcile(stored, rows.assign(**blanks).assign(import_id=import_id), self.identity)
        replaced = outcome.superseded[outcome.superseded["row_id"] >= 0]
        self._delete(transaction, self.table, replaced)
        transaction.insert(self.superseded, _numbered(transaction, outcome.superseded))
        transaction.insert(self.table, _numbered(transaction, outcome.current))
        transaction.insert(IMPORT_REPEATS, outcome.repeats.assign(import_id=import_id))
        known = len(rows) - outcome.added - outcome.corrected
        return Counter(added=outcome.added, known=known, corrected=outcome.corrected), outcome.current

    def undo(self, transaction: Transaction, import_id: int) -> Iterator[pd.DataFrame]:
        """Takes an import's rows back and restores what they replaced. Yields the rows removed."""
        transaction.delete(IMPORT_REPEATS, IMPORT_REPEATS.c.import_id == import_id)
        repeats = transaction.read(sa.select(IMPORT_REPEATS).where(IMPORT_REPEATS.c.import_id > import_id))
        tables = (self.table, self.superseded)
        for places in self._places_of(transaction, import_id):
            versions = [self.stored(transaction, places, table) for table in tables]
            for table, rows in zip(tables, versions, strict=True):
                self._delete(transaction, table, rows)
            everything = pd.concat(versions, ignore_index=True)
            own = everything["import_id"] == import_id
            everything = pd.concat([everything[~own], handed_over(everything[own], repeats)], ignore_index=True)
            is_removed = everything["import_id"] == import_id
            for table, rows in zip(tables, replayed(everything[~is_removed], self.identity), strict=True):
                transaction.insert(table, rows)
            yield everything[is_removed]

    def _places_of(self, transaction: Transaction, import_id: int) -> Iterator[pd.DataFrame]:
        own = sa.union_all(
            *(
                sa.select(*table.c[tuple(self._place)]).where(table.c.import_id == import_id)
                for table in (self.table, self.superseded)
            )
        ).subquery()
        name = own.c[0]
        sizes = transaction.read(sa.select(name, sa.func.count().label("size")).group_by(name).order_by(name))
        for _, group in sizes.groupby([sizes["size"].cumsum() // ROWS_PER_UNDO, sizes.index // ROWS_PER_STATEMENT]):
            yield transaction.read(sa.select(own).where(name.in_(group.iloc[:, 0].tolist())))

    def _one_by_one(self, table: sa.Table, places: pd.DataFrame) -> Iterator[sa.Select]:
        keys = [table.c[name] for name in self._place]
        places = places.assign(**{key.name: places[key.name].dt.date for key in keys if isinstance(key.type, sa.Date)})
        for start in range(0, len(places), ROWS_PER_STATEMENT):
            part = list(places.iloc[start : start + ROWS_PER_STATEMENT].itertuples(index=False))
            asked = sa.values(*(sa.column(key.name, key.type) for key in keys), name="asked").data(part).cte()
            yield sa.select(table).where(sa.tuple_(*keys).in_(sa.select(asked)))

    def _near(self, table: sa.Table, rows: pd.DataFrame) -> list[sa.ColumnElement[bool]]:
        name, *times = (table.c[key] for key in self._place)
        conditions: list[sa.ColumnElement[bool]] = [name.in_(rows[name.name].unique().tolist())]
        for time in times:
            first, last = rows[time.name].min(), rows[time.name].max()
            is_day = isinstance(time.type, sa.Date)
            conditions.append(time.between(first.date(), last.date()) if is_day else time.between(first, last))
        return conditions

    def _delete(self, transaction: Transaction, table: sa.Table, rows: pd.DataFrame) -> None:
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows.iloc[start : start + ROWS_PER_STATEMENT]
            transaction.delete(table, *self._near(table, part), table.c.row_id.in_(part["row_id"].tolist()))


def _numbered(transaction: Transaction, rows: pd.DataFrame) -> pd.DataFrame:
    ids = rows["row_id"].to_numpy(np.int64, copy=True)
    if count := int((ids < 0).sum()):
        used = int(state.get(transaction, "last_row_id") or 0)
        state.put(transaction, "last_row_id", str(used + count))
        ids[ids < 0] = np.arange(count) + used + 1
    return rows.assign(row_id=ids).dropna(axis=1, how="all")  # SQLite's driver is slow to bind None
