"""One import while it runs: its number, its counts and its rejected rows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd
import sqlalchemy as sa

from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import IMPORT_REPEATS, IMPORTS, REJECTED_ROWS
from dga_platform.workspace import Workspace

COUNTS = ("added", "known", "corrected", "rejected")
EXAMPLES = 5


@dataclass
class Summary:
    file: str
    import_id: int | None = None
    """None if nothing was kept."""
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    explanation: list[str] = field(default_factory=list)
    mapping: list[str] = field(default_factory=list)
    """Lines for dga.toml."""

    @property
    def has_rows(self) -> bool:
        """Whether any row could be read."""
        return any(self.counts[name] for name in ("added", "known", "corrected"))

    def lines(self) -> list[str]:
        added, known, corrected, rejected = (self.counts[name] for name in COUNTS)
        counts = f"{added:,} added, {known:,} already known, {corrected:,} corrected, {rejected:,} rejected"
        number = f" (import {self.import_id})" if self.import_id else ""
        more = [f"more in the table {REJECTED_ROWS.name}"] if len(self.rejections) == EXAMPLES < rejected else []
        return [f"{self.file}: {counts}{number}", *(f"  {line}" for line in self.notes + self.rejections + more)]


class Import:
    def __init__(
        self, workspace: Workspace, transaction: Transaction, kind: str, summary: Summary, is_routine: bool
    ) -> None:
        self.workspace, self.transaction, self.summary, self.is_routine = workspace, transaction, summary, is_routine
        self.received_at = pd.Timestamp.now("UTC").floor("s").tz_localize(None)
        row = {"kind": kind, "file": summary.file, "imported_at": self.received_at} | dict.fromkeys(COUNTS, 0)
        self.id: int = transaction.execute(IMPORTS.insert().values(row).returning(IMPORTS.c.import_id)).scalar_one()
        self.has_new_rejections = self.is_discarded = False
        earlier = sa.select(REJECTED_ROWS.c.content, REJECTED_ROWS.c.reason).where(REJECTED_ROWS.c.file == summary.file)
        self._rejected_before = pd.MultiIndex.from_frame(transaction.read(earlier))

    def describe(self, **values: object) -> None:
        self.transaction.execute(IMPORTS.update().where(IMPORTS.c.import_id == self.id).values(values))

    def discard(self) -> None:
        """Nothing of this import will be kept."""
        self.is_discarded = True

    def accepted(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows without a problem. The others are rejected."""
        is_bad = rows["problem"].notna()
        if not is_bad.any():
            return rows
        self.reject(rows[is_bad])
        return rows[~is_bad]

    def note_replaced(self, rows: pd.DataFrame) -> None:
        """Says which rows give way to a later row of the same file."""
        if len(rows) and "line" in rows:
            lines = ", ".join(map(str, rows["line"].head(EXAMPLES))) + (", ..." if len(rows) > EXAMPLES else "")
            self.summary.notes.append(f"{len(rows):,} rows are replaced by a later row with other values: line {lines}")

    def reject(self, rows: pd.DataFrame) -> None:
        rejected = rows[["sheet", "line", "content", "problem"]].drop_duplicates().rename(columns={"problem": "reason"})
        self.summary.counts["rejected"] += len(rejected)
        for sheet, line, _, reason in rejected.head(EXAMPLES - len(self.summary.rejections)).to_numpy():
            self.summary.rejections.append(f"rejected {f'sheet {sheet!r} ' if sheet else ''}line {line}: {reason}")
        rejected["content"] = rejected["content"].str.replace("\0", "")  # PostgreSQL cannot hold it
        # A file that grows day by day brings its bad rows every time.
        new = rejected[~pd.MultiIndex.from_frame(rejected[["content", "reason"]]).isin(self._rejected_before)]
        self.has_new_rejections |= bool(len(new))
        sheets = new["sheet"].where(new["sheet"] != "")
        self.transaction.insert(REJECTED_ROWS, new.assign(import_id=self.id, file=self.summary.file, sheet=sheets))


@contextmanager
def importing(
    workspace: Workspace, kind: str, summary: Summary, *, dry_run: bool = False, is_routine: bool = False
) -> Iterator[Import]:
    """One transaction. A routine import, such as a poll, leaves no record if it brought nothing new."""
    with workspace.warehouse.write() as transaction:
        transaction.lock("imports")
        load = Import(workspace, transaction, kind, summary, is_routine)
        yield load
        is_news = summary.counts["added"] or summary.counts["corrected"] or load.has_new_rejections
        if dry_run or load.is_discarded:
            transaction.connection.rollback()
        elif is_routine and not is_news:
            for table in (IMPORTS, IMPORT_REPEATS):
                transaction.delete(table, table.c.import_id == load.id)
        else:
            load.describe(**{name: int(summary.counts[name]) for name in COUNTS})
            summary.import_id = load.id
