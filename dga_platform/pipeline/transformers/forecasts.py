"""The forecasting stages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from dga_platform.forecasting import storage
from dga_platform.forecasting.issuing import Publishers, days_needed, issue, selection_rows
from dga_platform.pipeline.stage import DAY, Metadata, Run, among, quarter_cut_off, stage
from dga_platform.pipeline.transformers.forecast_models import blend_version, monitored_units, publishers
from dga_platform.pipeline.transformers.history import load_history, rows_of, unit_chunks
from dga_platform.pipeline.transformers.ranking import OUTLOOK_RULES
from dga_platform.quality.gate import Rule
from dga_platform.series.history import History, Panel
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.forecasts import FORECASTS, SELECTED_FEATURES
from dga_platform.warehouse.tables.monitoring import DIAGNOSES, GAS_ASSESSMENTS, OUTLOOKS
from dga_platform.warehouse.tables.operations import MODELS

UNIT_DAYS_PER_FRAME = 4000
MOST_SILENT_DAYS = 30

FORECAST_RULES = [
    Rule("quantiles are in order", lambda rows: rows.p50_ppm.between(rows.p10_ppm, rows.p90_ppm)),
    Rule(
        "the target day is the horizon after the issue day",
        lambda rows: (rows.target_day - rows.issued_on).dt.days == rows.horizon_days,
    ),
]


@stage(after=["imputed_values"], tables=[SELECTED_FEATURES])
def selected_features(run: Run) -> Metadata:
    """For each unit and gas, the other gases whose Pearson |r| with it reaches 0.7, on past days only."""
    count = 0
    for _, days in _groups(run):
        rows = run.checked(SELECTED_FEATURES, run.map(_select, _tasks(run, run.warehouse, days)))
        with run.warehouse.write() as transaction:
            transaction.delete(SELECTED_FEATURES, among(SELECTED_FEATURES.c.day, days))
            count += transaction.insert_all(SELECTED_FEATURES, rows)
    return {"rows": count}


@stage(after=["selected_features"], tables=[MODELS])
def forecast_models(run: Run) -> Metadata:
    """Each quarter's forecaster: a two-layer fleet LSTM and its rivals, backtested, blended and calibrated; and
    the paths of a fault, backtested and calibrated with simulated faults on the same history."""
    for cut_off in _quarters(run):
        version = blend_version(run, cut_off)
        run.gate.expect("every stored weight is finite", storage.is_finite(version.content))
        publishers(run, cut_off)
    return {"version": version.version, "reason": version.metrics["reason"]}


@stage(after=["forecast_models", "diagnoses"], tables=[FORECASTS, OUTLOOKS])
def forecasts(run: Run) -> Metadata:
    """The seven gases and total hydrocarbons 1, 7, 14 and 30 days ahead, each with an 80% band; and from paths, the
    days to each monitored unit's limits and the chance of reaching the upper one."""
    counts = {"rows": 0, "outlooks": 0}
    for cut_off, days in _groups(run):
        models = publishers(run, cut_off)
        work = ((task, models, _limits(run.warehouse, task)) for task in _tasks(run, run.warehouse, days))
        issued = list(run.map(_issue, work))
        rows = run.checked(FORECASTS, (each[0] for each in issued), FORECAST_RULES, ["issued_on", "unit_id", "gas"])
        outlooks = run.checked(OUTLOOKS, (each[1] for each in issued), OUTLOOK_RULES)
        with run.warehouse.write() as transaction:
            transaction.delete(FORECASTS, among(FORECASTS.c.issued_on, days))
            transaction.delete(OUTLOOKS, among(OUTLOOKS.c.day, days))
            counts["rows"] += transaction.insert_all(FORECASTS, rows)
            counts["outlooks"] += transaction.insert_all(OUTLOOKS, outlooks)
    return counts


@dataclass(frozen=True)
class _Task:
    history: History
    days: pd.DatetimeIndex
    silent_after_days: int

    def panels(self) -> Iterator[Panel]:
        return (self.history.panel(day, days_needed(self.silent_after_days)) for day in self.days)


def _select(task: _Task) -> pd.DataFrame:
    return _joined(selection_rows(panel, task.silent_after_days) for panel in task.panels())


def _issue(work: tuple[_Task, Publishers, pd.DataFrame]) -> tuple[pd.DataFrame, ...]:
    task, models, gases = work
    days = [issue(panel, task.silent_after_days, models, gases[gases.day == panel.days[-1]]) for panel in task.panels()]
    return tuple(map(_joined, zip(*days, strict=True)))


def _joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def _limits(reader: Reader, task: _Task) -> pd.DataFrame:
    """The levels and limits of the gases that the monitors' readings set."""
    names = ["day", "unit_id", "gas", "ppm", "watch_ppm", "act_ppm"]
    gases = rows_of(GAS_ASSESSMENTS, task.history.unit_ids, task.days[0], task.days[-1], *names)
    same = (DIAGNOSES.c[name] == GAS_ASSESSMENTS.c[name] for name in ("day", "unit_id"))
    return reader.read(gases.where(*same, DIAGNOSES.c.source == "monitor"))


def _quarters(run: Run) -> dict[pd.Timestamp, pd.DatetimeIndex]:
    """The run's days, by the cut-off of their models."""
    return run.days.groupby(run.days.map(quarter_cut_off))


def _groups(run: Run) -> Iterator[tuple[pd.Timestamp, pd.DatetimeIndex]]:
    for days in run.day_groups(len(monitored_units(run.warehouse, run.first - MOST_SILENT_DAYS * DAY, run.last))):
        yield from days.groupby(days.map(quarter_cut_off)).items()


def _tasks(run: Run, reader: Reader, days: pd.DatetimeIndex) -> Iterator[_Task]:
    silence = run.settings.forecast.silent_after_days
    first, last = days[0] - (days_needed(silence) - 1) * DAY, days[-1]
    for chunk in unit_chunks(monitored_units(reader, days[0] - silence * DAY, last), (last - first).days):
        history = load_history(reader, chunk, first, last)
        step = max(UNIT_DAYS_PER_FRAME // len(chunk), 1)
        for start in range(0, len(days), step):
            yield _Task(history, days[start : start + step], silence)
