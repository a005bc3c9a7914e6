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
from dga_platform.pipeline.gate_log import save_gate
from dga_platform.pipeline.parallel import parallel_map
from dga_platform.pipeline.progress import finished_days, progress_of, record_days
from dga_platform.process import shared_map
from dga_platform.quality.suites import Check
from dga_platform.units import with_sisters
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
UNITS_PER_QUERY = 5_000
UNIT_DAYS_PER_WRITE = 10_000


@dataclass(frozen=True)
class Model:
    """A stored model. `scores` sets a version's metrics beside its rivals'."""

    name: str
    comment: str
    scores: Callable[[Mapping[str, Any]], pd.DataFrame]
    stored_as: str | None = None  # its name in `models`, if that is not this one


Dataset = sa.Table | Model


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    description: str
    compute: Callable[["Run"], Metadata]
    graph: str = "transformers"
    reads: Sequence[Dataset] = ()
    writes: Sequence[Dataset] = ()
    # If it fails, verdicts, alarms and the report go on without it.
    is_optional: bool = False
    # The kinds of change for whose units alone a repair redoes it. With none, a repair redoes whole days.
    redone_by: Sequence[str] = ()
    # Whether one unit's change moves the others' rows too, so that a day which it reaches is redone for all.
    joins_units: bool = False
    # If it rests on monitors' readings alone: those of how many days.
    monitor_days: int | None = None


def stage(**declaration: Any) -> Callable[[Callable[["Run"], Metadata]], Stage]:
    """Declare a `Stage`. The function gives its name and description, and returns its metadata."""
    return lambda compute: Stage(compute.__name__, inspect.getdoc(compute) or "", compute, **declaration)


class NotReady(UserError):
    """A stage was asked for days that an earlier stage has not finished. Nothing stored is the worse for that."""


class Run:
    """One stage's work on the days `first` to `last`, inclusive: in a repair, `only` for some units."""

    def __init__(
        self,
        workspace: Workspace,
        stage: Stage,
        first: pd.Timestamp,
        last: pd.Timestamp,
        *,
        only: Collection[str] | None = None,
        seen_change: int | None = None,
        is_prompt: bool = False,
    ) -> None:
        from dga_platform.pipeline.lineage import waited_for  # which needs every stage to be declared

        self.workspace, self.warehouse, self.settings = workspace, workspace.warehouse, workspace.settings
        self.stage, self.first, self.last, self.only, self.is_prompt = stage, first, last, only, is_prompt
        self.days, self.after = pd.date_range(first, last, unit="us"), waited_for(stage)
        self.gate = Gate(stage.name, self.days)
        self.figures: dict[pd.Timestamp, Metadata] = {}
        self.progress = progress_of(self.warehouse, stage.name)
        self.change_id = self._newest_change_seen() if seen_change is None else seen_change

    def execute(self) -> Metadata:
        """Compute the stage, and record its checks and its outcome whether or not it succeeds."""
        try:
            metadata = self.attempt(self.record)
        except Exception:
            save_gate(self.warehouse, self.gate, was_stored=False)
            raise
        return metadata

    def attempt(self, on_success: Callable[[], None] = lambda: None) -> Metadata:
        self._require_earlier_stages()
        self._record_attempt("running")
        try:
            metadata = self.stage.compute(self)
        except Exception as error:
            self._record_attempt("failed", one_line(error))
            raise
        on_success()
        self._record_attempt("succeeded")
        return metadata

    def record(self) -> None:
        """Store the checks, and mark the days as done."""
        save_gate(self.warehouse, self.gate, was_stored=True)
        seen = self.change_id if self.after else newest_change(self.warehouse)
        record_days(self.warehouse, self.stage.name, self.stage.graph, self.days, seen, self.after)

    def narrowed(self, unit_ids: Collection[str]) -> list[str]:
        """Those that this run is for. A unit brings its sister phases, whose results rest on it."""
        return list(unit_ids) if self.only is None else with_sisters(self.only, unit_ids)

    def clear(
        self, transaction: Transaction, day_column: sa.Column[Any], days: pd.DatetimeIndex, redone: Collection[str]
    ) -> None:
        """Delete the rows of these days: all, or in a repair those of the `redone` units and of any that have gone."""
        table = day_column.table
        if self.only is None:
            transaction.delete(table, among(day_column, days))
            return
        # Naming each day lets a key that begins with the day find the units.
        _delete_units(transaction, table, {*self.only, *redone}, day_column.in_(list(days.date)))

    def day_groups(self, units: int) -> list[pd.DatetimeIndex]:
        """Each group is worked out and then written in one short transaction, so that no backfill holds up an alarm."""
        step = max(UNIT_DAYS_PER_WRITE // max(units if self.only is None else len(self.only), 1), 1)
        return [self.days[at : at + step] for at in range(0, len(self.days), step)]

    def checked(
        self,
        table: sa.Table,
        frames: pd.DataFrame | Iterable[pd.DataFrame],
        rules: Sequence[Check] = (),
        by: Sequence[str] = (),
    ) -> list[pd.DataFrame]:
        """The rows that pass the gate."""
        return list(self._gated(table, frames, rules, by))

    def _gated(
        self, table: sa.Table, frames: pd.DataFrame | Iterable[pd.DataFrame], rules: Sequence[Check], by: Sequence[str]
    ) -> Iterator[pd.DataFrame]:
        # Small frames are joined, since each validation has a fixed cost.
        self.gate.check(table, pd.DataFrame(), rules)  # so that the suite is named even if no row comes
        for batch in batched_by([frames] if isinstance(frames, pd.DataFrame) else frames, len, ROWS_PER_CHECK):
            yield self.gate.check(table, pd.concat(batch, ignore_index=True), rules, by=by)

    def covers(self, day_column: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
        return among(day_column, self.days)

    def insert(
        self,
        transaction: Transaction,
        table: sa.Table,
        frames: pd.DataFrame | Iterable[pd.DataFrame],
        rules: Sequence[Check] = (),
        by: Sequence[str] = (),
    ) -> int:
        """Gate the rows, insert those that pass, and count them. Frames may come lazily, chunk by chunk."""
        return transaction.insert_all(table, self._gated(table, frames, rules, by))

    def bring_up_to_date(
        self, transaction: Transaction, table: sa.Table, frame: pd.DataFrame, *scope: sa.ColumnElement[bool]
    ) -> pd.DataFrame:
        """Make the table's rows within `scope` those of the frame, writing only the units that differ. Returns the
        rows that came or went."""
        frame = frame.reindex(columns=table.c.keys())
        stored = transaction.read(sa.select(table).where(*scope))
        differing = rows_that_differ(stored, frame)
        changed = set(differing.unit_id)
        _delete_units(transaction, table, changed, *scope)
        self.insert(transaction, table, frame[frame.unit_id.isin(changed)])
        return differing

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Apply a pure, importable function lazily and in order: on two cores, or on the workspace's Dask cluster."""
        scheduler = self.settings.dask_scheduler
        return parallel_map(function, items, scheduler) if scheduler else shared_map(function, items)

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
        *,
        check: Callable[[bytes], None] = lambda _: None,
        among: Sequence[sa.ColumnElement[bool]] = (),
    ) -> StoredModel:
        """The version for this cut-off, trained first if it is missing or damaged, or its settings or data changed.

        It learns from the kinds of change in `inputs`, of those `among`. `check` sees its file before that is stored
        or used. Call this outside any write transaction.
        """
        if not any(isinstance(each, Model) for each in self.stage.writes):
            raise TypeError(f"{self.stage.name} declares no model, so it may not train one")
        stored = load_model(self.warehouse, name, trained_through)
        if (
            stored
            and (stored.trained_through, stored.settings) == (trained_through, as_json(settings))
            and not touched_through(self.warehouse, trained_through, stored.change_id, self.change_id, inputs, *among)
        ):
            check(stored.content)
            return stored
        log.info("training %s on data through %s", name, trained_through.date())
        trained = train()
        check(trained.content)
        return save_model(self.warehouse, name, trained_through, settings, trained, self.change_id)

    def _newest_change_seen(self) -> int:
        """A stage has seen no more of the input than the stages that it reads."""
        upstream = [progress_of(self.warehouse, name).change_id for name in self.after]
        return min(upstream) if upstream else newest_change(self.warehouse)

    def _require_earlier_stages(self) -> None:
        for name in self.after:
            missing = self.days.difference(finished_days(self.warehouse, name, self.stage.graph).index)
            if len(missing):
                raise NotReady(f"{self.stage.name} needs {name} for {missing[0]:%F}: run that asset first")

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


def _delete_units(
    transaction: Transaction, table: sa.Table, unit_ids: set[str], *scope: sa.ColumnElement[bool]
) -> None:
    for some in batched_by(sorted(unit_ids), lambda _: 1, UNITS_PER_QUERY):
        transaction.delete(table, table.c.unit_id.in_(some), *scope)


def rows_that_differ(stored: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    both = [stored, new.reindex(columns=stored.columns)]
    return pd.concat([each.astype(object) for each in both if len(each)] or [stored]).pipe(_unrepeated)


def _unrepeated(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.where(rows.notna(), None).drop_duplicates(keep=False)


def quarter_cut_off(day: pd.Timestamp) -> pd.Timestamp:
    """The last day whose data the models used on `day` have seen: the end of the quarter before."""
    return day.to_period("Q").start_time - DAY


def batched_by(items: Iterable[Item], size_of: Callable[[Item], int], enough: int) -> Iterator[list[Item]]:
    """Gather items until their sizes add up to `enough`, leaving out empty ones."""
    waiting: list[Item] = []
    size = 0
    for item in filter(size_of, items):
        waiting.append(item)
        if (size := size + size_of(item)) >= enough:
            yield waiting
            waiting, size = [], 0
    if waiting:
        yield waiting
