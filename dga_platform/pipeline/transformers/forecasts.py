"""The forecasting stages."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from dga_platform.forecasting.issuing import Forecasters, days_needed, issue, selection_rows
from dga_platform.imputation.gaps import WINDOW_DAYS
from dga_platform.pipeline.stage import DAY, Metadata, Run, quarter_cut_off, stage
from dga_platform.pipeline.transformers.forecast_models import (
    FORECASTER,
    INPUTS,
    MODEL_NAMES,
    load_forecasters,
    monitored_units,
    train_forecasters,
)
from dga_platform.pipeline.transformers.ranking import OUTLOOK_RULES
from dga_platform.pipeline.transformers.series_reads import load_history, rows_of, unit_chunks
from dga_platform.quality.suites import Check, RowTest, ascending
from dga_platform.series.history import History, Panel
from dga_platform.warehouse.changes import VERDICTS
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.forecasts import (
    FORECAST_LEVELS,
    FORECASTS,
    PPB_PER_PPM,
    SELECTED_FEATURES,
    STORED_FORECASTS,
    TUNING_RESULTS,
    USUAL_MODEL,
)
from dga_platform.warehouse.tables.monitoring import DIAGNOSES, GAS_ASSESSMENTS, OUTLOOKS
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS, IMPUTED_VALUES, SEEN_UNITS

UNIT_DAYS_PER_FRAME = 4000
# A gassing unit takes many times the work of a calm one, so tasks must be small to share out evenly.
UNITS_PER_TASK = 200
MOST_SILENT_DAYS = 30

SERIES = [CLEANED_DAYS, IMPUTED_VALUES, BASELINE_STARTS, SEEN_UNITS]
# A forecast's window, and that of the gap filling within it.
MONITOR_DAYS = days_needed(MOST_SILENT_DAYS) + WINDOW_DAYS

FORECAST_RULES: list[Check] = [
    *ascending("p10_ppm", "p50_ppm", "p90_ppm"),
    RowTest(
        "the target day is the horizon after the issue day",
        lambda rows: (rows.target_day - rows.issued_on).dt.days == rows.horizon_days,
    ),
]


@stage(reads=SERIES, writes=[SELECTED_FEATURES], is_optional=True, redone_by=INPUTS, monitor_days=MONITOR_DAYS)
def selected_features(run: Run) -> Metadata:
    """For each unit and gas, the other gases whose Pearson |r| with it reaches 0.7, on past days only."""
    count = 0
    for _, days in _groups(run):
        unit_ids = _units(run, days)
        rows = run.checked(SELECTED_FEATURES, run.map(_select, _tasks(run, unit_ids, days)))
        with run.warehouse.write() as transaction:
            run.clear(transaction, SELECTED_FEATURES.c.day, days, unit_ids)
            count += transaction.insert_all(SELECTED_FEATURES, rows)
    return {"rows": count}


@stage(reads=[*SERIES, TUNING_RESULTS], writes=[FORECASTER], is_optional=True)
def forecast_models(run: Run) -> Metadata:
    """Each quarter's forecaster: a two-layer fleet LSTM and its rivals, backtested, blended and calibrated; and
    the paths of a fault, backtested and calibrated with simulated faults on the same history."""
    for cut_off, days in run.days.groupby(run.days.map(quarter_cut_off)).items():
        version = train_forecasters(run, cut_off)
        run.figures |= {day: {"version": version.version, "reason": version.metrics["reason"]} for day in days}
    return {}


@stage(
    reads=[*SERIES, SELECTED_FEATURES, FORECASTER, TUNING_RESULTS, DIAGNOSES, GAS_ASSESSMENTS],
    writes=[STORED_FORECASTS, OUTLOOKS],
    is_optional=True,
    redone_by=[*INPUTS, VERDICTS, *MODEL_NAMES],
    monitor_days=MONITOR_DAYS,
)
def forecasts(run: Run) -> Metadata:
    """The seven gases and total hydrocarbons 1, 7, 14 and 30 days ahead, each with an 80% band; and from paths, the
    days to each monitored unit's limits and the chance of reaching the upper one."""
    counts = {"rows": 0, "outlooks": 0}
    models = functools.cache(lambda cut_off: load_forecasters(run.warehouse, run.settings.forecast, cut_off))
    for cut_off, days in _groups(run):
        unit_ids = _units(run, days)
        work = ((task, models(cut_off), *_inputs(run.warehouse, task)) for task in _tasks(run, unit_ids, days))
        issued = list(run.map(_issue, work))
        rows = run.checked(FORECASTS, (each[0] for each in issued), FORECAST_RULES, ["issued_on", "unit_id", "gas"])
        outlooks = run.checked(OUTLOOKS, (each[1] for each in issued), OUTLOOK_RULES)
        with run.warehouse.write() as transaction:
            run.clear(transaction, STORED_FORECASTS.c.issued_on, days, unit_ids)
            run.clear(transaction, OUTLOOKS.c.day, days, unit_ids)
            counts["rows"] += transaction.insert_all(STORED_FORECASTS, map(_as_stored, rows))
            counts["outlooks"] += transaction.insert_all(OUTLOOKS, outlooks)
    return counts


def _as_stored(rows: pd.DataFrame) -> pd.DataFrame:
    levels = {f"{level}_ppb": (rows[f"{level}_ppm"] * PPB_PER_PPM).round().astype(int) for level in FORECAST_LEVELS}
    return rows.assign(**levels, model=rows.model.mask(rows.model == USUAL_MODEL))


@dataclass(frozen=True)
class _Task:
    history: History
    days: pd.DatetimeIndex
    silent_after_days: int

    def panels(self) -> Iterator[Panel]:
        return (self.history.panel(day, days_needed(self.silent_after_days)) for day in self.days)


def _select(task: _Task) -> pd.DataFrame:
    return _joined(selection_rows(panel, task.silent_after_days) for panel in task.panels())


def _issue(work: tuple[_Task, Forecasters, pd.DataFrame, pd.DataFrame]) -> tuple[pd.DataFrame, ...]:
    task, models, *inputs = work
    days = [
        issue(panel, task.silent_after_days, models, *(rows[rows.day == panel.days[-1]] for rows in inputs))
        for panel in task.panels()
    ]
    return tuple(map(_joined, zip(*days, strict=True)))


def _joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def _inputs(reader: Reader, task: _Task) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The selected features, and the levels and limits of the gases that the monitors' readings set."""
    scope = task.history.unit_ids, task.days[0], task.days[-1], "day", "unit_id", "gas"
    gases = rows_of(GAS_ASSESSMENTS, *scope, "ppm", "watch_ppm", "act_ppm")
    same = (DIAGNOSES.c[name] == GAS_ASSESSMENTS.c[name] for name in ("day", "unit_id"))
    selected = rows_of(SELECTED_FEATURES, *scope, "inputs").where(SELECTED_FEATURES.c.inputs.is_not(None))
    return reader.read(selected), reader.read(gases.where(*same, DIAGNOSES.c.source == "monitor"))


def _units(run: Run, days: pd.DatetimeIndex) -> list[str]:
    return run.narrowed(
        monitored_units(run.warehouse, days[0] - run.settings.forecast.silent_after_days * DAY, days[-1])
    )


def _groups(run: Run) -> Iterator[tuple[pd.Timestamp, pd.DatetimeIndex]]:
    for days in run.day_groups(len(monitored_units(run.warehouse, run.first - MOST_SILENT_DAYS * DAY, run.last))):
        yield from days.groupby(days.map(quarter_cut_off)).items()


def _tasks(run: Run, unit_ids: list[str], days: pd.DatetimeIndex) -> Iterator[_Task]:
    silence = run.settings.forecast.silent_after_days
    first, last = days[0] - (days_needed(silence) - 1) * DAY, days[-1]
    for chunk in unit_chunks(unit_ids, (last - first).days, UNITS_PER_TASK):
        history = load_history(run.warehouse, chunk, first, last)
        step = max(UNIT_DAYS_PER_FRAME // len(chunk), 1)
        for start in range(0, len(days), step):
            yield _Task(history, days[start : start + step], silence)
