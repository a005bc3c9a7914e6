"""A stage is a function of a `Run`. Orchestration turns each into a daily-partitioned Dagster asset."""

import inspect
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError, one_line
from dga_platform.pipeline.gate import Gate
from dga_platform.pipeline.parallel import parallel_map
from dga_platform.pipeline.progress import progress_of, published_days, record_days
from dga_platform.quality.gate import Rule
from dga_platform.warehouse.changes import changes_since, newest_change, touched_through
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.registry import StoredModel, Trained, as_json, load_model, save_model
from dga_platform.warehouse.tables.operations import STAGE_RUNS
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
Metadata = Mapping[str, int | float | str]

DAY = pd.Timedelta(days=1)
ROWS_PER_CHECK = 500_000
UNITS_PER_DELETE = 5_000
UNIT_DAYS_PER_WRITE = 10_000


@dataclass(frozen=True)
class Stage:
    name: str
    description: str
    graph: str
    after: tuple[str, ...]
    tables: tuple[sa.Table, ...]
    compute: Callable[["Run"], Metadata]
    is_optional: bool = False  # if it fails, the stages after it go on without it


def stage(
    *,
    after: Sequence[str] = (),
    tables: Sequence[sa.Table] = (),
    graph: str = "transformers",
    is_optional: bool = False,
) -> Callable[[Callable[["Run"], Metadata]], Stage]:
    """Declare a stage. The function gives its name and description, and returns its metadata."""
    return lambda compute: Stage(
        compute.__name__, inspect.getdoc(compute) or "", graph, tuple(after), tuple(tables), compute, is_optional
    )


class Run:
    """One stage's work on the days `first` to `last`, inclusive."""

    def __init__(
        self,
        workspace: Workspace,
        stage: Stage,
        first: pd.Timestamp,
        last: pd.Timestamp,
        *,
        seen_change: int | None = None,
        is_prompt: bool = False,
    ) -> None:
        self.workspace, self.warehouse, self.settings = workspace, workspace.warehouse, workspace.settings
        self.stage, self.first, self.last, self.is_prompt = stage, first, last, is_prompt
        self.days = pd.date_range(first, last, unit="us")
        self.gate = Gate(stage.name, self.days)
        self.progress = progress_of(self.warehouse, stage.name)
        # A stage has seen no more of the input than the stages that it reads.
        upstream = min((progress_of(self.warehouse, name).change_id for name in stage.after), default=0)
        self.change_id = upstream if seen_change is None else seen_change

    def execute(self) -> Metadata:
        """Compute the stage, and record its checks and its outcome whether or not it succeeds."""
        try:
            metadata = self.attempt(self.record)
        except Exception:
            self.gate.save(self.warehouse, published=False)
            raise
        return metadata

    def attempt(self, on_success: Callable[[], None] = lambda: None) -> Metadata:
        self._record_attempt("running")
        try:
            self._require_earlier_stages()
            metadata = self.stage.compute(self)
        except Exception as error:
            self._record_attempt("failed", one_line(error))
            if self.stage.is_optional:
                record_days(self.warehouse, self.stage.name, self.stage.graph, self.days, self.change_id)
            raise
        on_success()
        self._record_attempt("succeeded")
        return metadata

    def record(self) -> None:
        """Store the checks, and mark the days as done."""
        self.gate.save(self.warehouse, published=True)
        seen = self.change_id if self.stage.after else newest_change(self.warehouse)
        record_days(self.warehouse, self.stage.name, self.stage.graph, self.days, seen)

    def day_groups(self, units: int) -> list[pd.DatetimeIndex]:
        """Each group is worked out and then written in one short transaction, so that no backfill holds up an alarm."""
        step = max(UNIT_DAYS_PER_WRITE // max(units, 1), 1)
        return [self.days[at : at + step] for at in range(0, len(self.days), step)]

    def checked(
        self,
        table: sa.Table,
        frames: pd.DataFrame | Iterable[pd.DataFrame],
        rules: Sequence[Rule] = (),
        by: Sequence[str] = (),
    ) -> list[pd.DataFrame]:
        """The rows that pass the gate."""
        return list(self._gated(table, frames, rules, by))

    def _gated(
        self, table: sa.Table, frames: pd.DataFrame | Iterable[pd.DataFrame], rules: Sequence[Rule], by: Sequence[str]
    ) -> Iterator[pd.DataFrame]:
        # Small frames are joined, since each validation has a fixed cost.
        for batch in batched_by([frames] if isinstance(frames, pd.DataFrame) else frames, len, ROWS_PER_CHECK):
            yield self.gate.check(table, pd.concat(batch, ignore_index=True), rules, by=by)

    def covers(self, day_column: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
        return among(day_column, self.days)

    def insert(
        self,
        transaction: Transaction,
        table: sa.Table,
        frames: pd.DataFrame | Iterable[pd.DataFrame],
        rules: Sequence[Rule] = (),
        by: Sequence[str] = (),
    ) -> int:
        """Gate the rows, insert those that pass, and count them. Frames may come lazily, chunk by chunk."""
        return transaction.insert_all(table, self._gated(table, frames, rules, by))

    def bring_up_to_date(
        self, transaction: Transaction, table: sa.Table, frame: pd.DataFrame, *scope: sa.ColumnElement[bool]
    ) -> None:
        """Make the table's rows within `scope` those of the frame, writing only the units that differ."""
        frame = frame.reindex(columns=table.c.keys())
        stored = transaction.read(sa.select(table).where(*scope))
        both = (
            pd.concat([stored, frame.astype(stored.dtypes)])
            if len(stored) and len(frame)
            else frame
            if len(frame)
            else stored
        )
        changed = both.drop_duplicates(keep=False).unit_id.unique().tolist()
        for start in range(0, len(changed), UNITS_PER_DELETE):
            transaction.delete(table, table.c.unit_id.in_(changed[start : start + UNITS_PER_DELETE]), *scope)
        self.insert(transaction, table, frame[frame.unit_id.isin(changed)])

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Apply a pure, importable function lazily and in order, on Dask if the workspace names a scheduler."""
        return parallel_map(function, items, self.settings.dask_scheduler)

    @property
    def horizon(self) -> pd.Timestamp:
        """The day through which a stage that keeps whole histories must be right: the newest day ever run."""
        return max(self.last, self.progress.through or self.last)

    def first_days_to_redo(self, unit_ids: Sequence[str]) -> pd.Series:
        """For a stage that keeps whole histories: the first day whose input is new, for each unit that has any."""
        unseen = self.progress.through + DAY if self.progress.through else pd.Timestamp("1900-01-01")
        changed = changes_since(self.warehouse, self.progress.change_id, ("readings", "events"))
        starts = changed.dropna().set_index("unit_id").first_day.reindex(unit_ids).fillna(unseen).clip(upper=unseen)
        return starts[starts <= self.horizon]

    def model(
        self,
        name: str,
        trained_through: pd.Timestamp,
        settings: Mapping[str, Any],
        inputs: Collection[str],
        train: Callable[[], Trained],
    ) -> StoredModel:
        """The version for this cut-off, trained first if it is missing or damaged, or its settings or data changed.

        `inputs` are the kinds of input that it learns from. Call this outside any write transaction.
        """
        stored = load_model(self.warehouse, name, trained_through)
        if (
            stored
            and (stored.trained_through, stored.settings) == (trained_through, as_json(settings))
            and not touched_through(self.warehouse, trained_through, stored.change_id, self.change_id, inputs)
        ):
            return stored
        log.info("training %s on data through %s", name, trained_through.date())
        return save_model(self.warehouse, name, trained_through, settings, train(), self.change_id)

    def _require_earlier_stages(self) -> None:
        for name in self.stage.after:
            missing = self.days.difference(published_days(self.warehouse, name, self.stage.graph).index)
            if len(missing):
                raise UserError(f"{self.stage.name} needs {name} for {missing[0]:%F}: run that asset first")

    def _record_attempt(self, outcome: str, error: str | None = None) -> None:
        own = STAGE_RUNS.c.asset == self.stage.name
        with self.warehouse.write() as transaction:
            if outcome != "running":
                transaction.execute(STAGE_RUNS.update().where(own).values(outcome=outcome, error=error))
                return
            transaction.delete(STAGE_RUNS, own)
            transaction.execute(
                STAGE_RUNS.insert().values(
                    asset=self.stage.name,
                    graph=self.stage.graph,
                    first_day=self.first.date(),
                    last_day=self.last.date(),
                    started_at=pd.Timestamp.now("UTC").floor("s"),
                    outcome=outcome,
                )
            )


def among(day_column: sa.ColumnElement[Any], days: pd.DatetimeIndex) -> sa.ColumnElement[bool]:
    return day_column.between(days[0].date(), days[-1].date())


def quarter_cut_off(day: pd.Timestamp) -> pd.Timestamp:
    """The last day whose data the models used on `day` have seen: the end of the quarter before."""
    return day.to_period("Q").start_time - DAY


def batched_by(items: Iterable[Item], size_of: Callable[[Item], int], enough: int) -> Iterator[list[Item]]:
    """Gather items until their sizes add up to `enough`, leaving out empty ones."""
    waiting: list[Item] = []
    for item in filter(size_of, items):
        waiting.append(item)
        if sum(map(size_of, waiting)) >= enough:
            yield waiting
            waiting = []
    if waiting:
        yield waiting
