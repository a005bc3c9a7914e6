"""The forecasting stages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from dga_platform.forecasting import storage
from dga_platform.forecasting.blend import Blend
from dga_platform.forecasting.issuing import days_needed, forecast_rows, selection_rows
from dga_platform.pipeline.stage import DAY, Metadata, Run, quarter_cut_off, stage
from dga_platform.pipeline.transformers.forecast_models import blend_version, monitored_units, tuned_version
from dga_platform.pipeline.transformers.history import load_history, unit_chunks
from dga_platform.quality.gate import Rule
from dga_platform.series.history import History, Panel
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.forecasts import FORECASTS, SELECTED_FEATURES
from dga_platform.warehouse.tables.operations import MODELS

UNIT_DAYS_PER_FRAME = 4000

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
    with run.warehouse.write() as transaction:
        transaction.delete(SELECTED_FEATURES, run.covers(SELECTED_FEATURES.c.day))
        tasks = (task for days in _quarters(run).values() for task in _tasks(run, transaction, days, selection_rows))
        return {"rows": run.insert(transaction, SELECTED_FEATURES, run.map(_Task.rows, tasks))}


@stage(after=["selected_features"], tables=[MODELS])
def forecast_models(run: Run) -> Metadata:
    """Each quarter's forecaster: a two-layer fleet LSTM and its rivals, backtested, blended and calibrated."""
    for cut_off in _quarters(run):
        version = blend_version(run, cut_off)
        run.gate.expect("every stored weight is finite", storage.is_finite(version.content))
        tuned_version(run, cut_off)
    return {"version": version.version, "reason": version.metrics["reason"]}


@stage(after=["forecast_models"], tables=[FORECASTS])
def forecasts(run: Run) -> Metadata:
    """The seven gases and total hydrocarbons 1, 7, 14 and 30 days ahead, each with an 80% band."""
    quarters = []
    for cut_off, days in _quarters(run).items():
        blend = Blend.from_bytes(blend_version(run, cut_off).content)
        quarters.append((days, partial(forecast_rows, blend=blend, tuned=tuned_version(run, cut_off))))
    with run.warehouse.write() as transaction:
        transaction.delete(FORECASTS, run.covers(FORECASTS.c.issued_on))
        tasks = (task for days, issue in quarters for task in _tasks(run, transaction, days, issue))
        series = ["issued_on", "unit_id", "gas"]
        return {"rows": run.insert(transaction, FORECASTS, run.map(_Task.rows, tasks), FORECAST_RULES, series)}


@dataclass(frozen=True)
class _Task:
    history: History
    days: pd.DatetimeIndex
    silent_after_days: int
    issue: Callable[[Panel, int], pd.DataFrame]

    def rows(self) -> pd.DataFrame:
        panels = (self.history.panel(day, days_needed(self.silent_after_days)) for day in self.days)
        frames = [frame for panel in panels if len(frame := self.issue(panel, self.silent_after_days))]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _quarters(run: Run) -> dict[pd.Timestamp, pd.DatetimeIndex]:
    """The run's days, by the cut-off of their models."""
    return run.days.groupby(run.days.map(quarter_cut_off))


def _tasks(
    run: Run, reader: Reader, days: pd.DatetimeIndex, issue: Callable[[Panel, int], pd.DataFrame]
) -> Iterator[_Task]:
    silence = run.settings.forecast.silent_after_days
    first, last = days[0] - (days_needed(silence) - 1) * DAY, days[-1]
    for chunk in unit_chunks(monitored_units(reader, days[0] - silence * DAY, last), (last - first).days):
        history = load_history(reader, chunk, first, last)
        step = max(UNIT_DAYS_PER_FRAME // len(chunk), 1)
        for start in range(0, len(days), step):
            yield _Task(history, days[start : start + step], silence, issue)
