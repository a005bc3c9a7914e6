"""The data that forecasters learn from, and the versions of them that publish."""

import hashlib
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.forecasting import storage
from dga_platform.forecasting.blend import TRAINING_DAYS, Blend, training_origins
from dga_platform.forecasting.gassing_backtest import calibrate
from dga_platform.forecasting.issuing import Forecasters
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.settings import ForecastSettings, Hyperparameters
from dga_platform.forecasting.windows import WINDOW
from dga_platform.pipeline.stage import DAY, Model, Run
from dga_platform.pipeline.transformers.series_reads import load_history
from dga_platform.quality.suites import present, within
from dga_platform.series.history import Panel
from dga_platform.simulation.stretches import calm_stretches
from dga_platform.units import transformer_of, with_sisters
from dga_platform.warehouse.changes import of_monitors_since
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.registry import StoredModel, Trained, load_model
from dga_platform.warehouse.tables.forecasts import TUNING_RESULTS
from dga_platform.warehouse.tables.operations import CHANGES
from dga_platform.warehouse.tables.series import CLEANED_DAYS, SEEN_UNITS

log = logging.getLogger(__name__)

# Raise this when the features or the networks change, so that stored versions are trained again.
DESIGN = 1
MOST_TRAINING_UNITS = 120
MOST_CALIBRATION_UNITS, CALIBRATION_FAULTS = 30, 60
INPUTS = ("readings", "events")
MODEL_NAMES = BLEND, GASSING, TUNED = "forecast", "forecast_gassing", "forecast_pcc_lstm"
FORECASTER = Model(
    BLEND,
    "The stored forecasters, for each quarter. The scores are errors over those of no change, by days ahead",
    lambda metrics: pd.DataFrame({name: each["error_ratio"] for name, each in metrics.get("backtest", {}).items()}).T,
)
WEIGHT_RULES = [present("every weight is a number", "largest"), within("no weight has blown up", "largest", high=1e9)]


def load_panel(reader: Reader, unit_ids: Sequence[str], day: pd.Timestamp, length: int) -> Panel:
    return load_history(reader, unit_ids, day - (length - 1) * DAY, day).panel(day, length)


def monitored_units(reader: Reader, first: pd.Timestamp, last: pd.Timestamp) -> list[str]:
    """The units whose monitor sent a reading on any of these days."""
    unit_id = SEEN_UNITS.c.unit_id
    return sorted(row.unit_id for row in reader.rows(sa.select(unit_id).where(_has_sent(unit_id, first, last))))


def _has_sent(unit_id: sa.Column[str], first: pd.Timestamp, last: pd.Timestamp) -> sa.Exists:
    days = CLEANED_DAYS.c
    own = days.unit_id == unit_id, days.source == "monitor", days.day.between(first.date(), last.date())
    return sa.exists().where(*own)


def _drawn(units: Sequence[str], most: int) -> list[str]:
    """A large fleet is represented by a fixed draw of its transformers."""
    return sorted(sorted(units, key=lambda name: hashlib.sha256(transformer_of(name).encode()).digest())[:most])


def fleet_panel(reader: Reader, through: pd.Timestamp, days: int, most_units: int = MOST_TRAINING_UNITS) -> Panel:
    units = monitored_units(reader, through - (days - 1) * DAY, through)
    return load_panel(reader, _drawn(units, most_units), through, days + WINDOW)


def _reaches_the_draw(reader: Reader, through: pd.Timestamp, most_units: int) -> sa.ColumnElement[bool]:
    """Any change but those of a monitored unit that is not drawn. One that has lost its readings may have been."""
    first, unit_id = through - (TRAINING_DAYS - 1) * DAY, CHANGES.c.unit_id
    units = monitored_units(reader, first, through)
    return ~_has_sent(unit_id, first, through) | unit_id.in_(with_sisters(_drawn(units, most_units), units))


def fleet_origins(reader: Reader, through: pd.Timestamp) -> Origins:
    """What the fleet models learn from."""
    return training_origins(fleet_panel(reader, through, TRAINING_DAYS, MOST_TRAINING_UNITS))


def tuned_sizes(reader: Reader, model: str, through: pd.Timestamp) -> dict[tuple[str, str], Hyperparameters]:
    """For each unit and gas, the result of the newest search that saw nothing after `through`."""
    results = TUNING_RESULTS.c
    query = sa.select(results.unit_id, results.gas, *results[Hyperparameters._fields])
    query = query.where(results.model == model, results.data_through <= through.date()).order_by(results.data_through)
    return {(unit_id, gas): Hyperparameters(*size) for unit_id, gas, *size in reader.rows(query)}


def _sizes_to_publish(
    reader: Reader, settings: ForecastSettings, model: str, through: pd.Timestamp
) -> dict[tuple[str, str], Hyperparameters]:
    if model not in settings.publish_tuned:
        return {}
    if not (sizes := tuned_sizes(reader, model, through)):
        log.warning("no %s model was tuned on data through %s, so the untuned default publishes", model, through.date())
    return sizes


def untrained_blend(reader: Reader, settings: ForecastSettings, through: pd.Timestamp) -> Blend:
    return Blend(settings.candidates, _sizes_to_publish(reader, settings, "fleet", through).get(("", "")))


def train_forecasters(run: Run, cut_off: pd.Timestamp) -> StoredModel:
    """Stores any that is missing or out of date, and returns the blend's version."""
    _gassing_version(run, cut_off)
    if sizes := _sizes_to_publish(run.warehouse, run.settings.forecast, "unit", cut_off):
        _tuned_version(run, cut_off, sizes)
    return _blend_version(run, cut_off)


def load_forecasters(reader: Reader, settings: ForecastSettings, cut_off: pd.Timestamp) -> Forecasters:
    def content(name: str) -> bytes:
        stored = load_model(reader, name, cut_off)
        if stored is None or stored.trained_through != cut_off:
            raise UserError(f"the model {name} through {cut_off:%F} is missing or damaged: run forecast_models first")
        return stored.content

    tuned = None
    if "unit" in settings.publish_tuned and tuned_sizes(reader, "unit", cut_off):
        from dga_platform.forecasting.per_series import PaperLstm

        tuned = PaperLstm.from_bytes(content(TUNED))
    return Forecasters(Blend.from_bytes(content(BLEND)), tuned, json.loads(content(GASSING))["widening"])


def _version(
    run: Run,
    name: str,
    cut_off: pd.Timestamp,
    settings: Mapping[str, Any],
    train: Callable[[], Trained],
    *reach: sa.ColumnElement[bool],
) -> StoredModel:
    def check(content: bytes) -> None:
        arrays = json.loads(content) if name == GASSING else storage.arrays(content)
        sizes = {part: np.abs(array).max(initial=0) for part, array in arrays.items()}
        run.gate.require(name, pd.DataFrame({"part": sizes.keys(), "largest": sizes.values()}), WEIGHT_RULES)

    among = [of_monitors_since(cut_off - (TRAINING_DAYS + WINDOW) * DAY), *reach]
    return run.model(name, cut_off, {"design": DESIGN, **settings}, INPUTS, train, check=check, among=among)


def _blend_version(run: Run, cut_off: pd.Timestamp) -> StoredModel:
    blend = untrained_blend(run.warehouse, run.settings.forecast, cut_off)

    def train() -> Trained:
        blend.fit(fleet_origins(run.warehouse, cut_off))
        return Trained(blend.to_bytes(), blend.metrics)

    size = blend.lstm_size and blend.lstm_size._asdict()
    reach = _reaches_the_draw(run.warehouse, cut_off, MOST_TRAINING_UNITS)
    return _version(run, BLEND, cut_off, {"candidates": blend.candidates, "tuned_lstm": size}, train, reach)


def _gassing_version(run: Run, cut_off: pd.Timestamp) -> StoredModel:
    """The calibration of the fault's paths."""

    def train() -> Trained:
        panel = fleet_panel(run.warehouse, cut_off, TRAINING_DAYS, MOST_CALIBRATION_UNITS)
        calibration = calibrate(calm_stretches(panel, CALIBRATION_FAULTS))
        return Trained(json.dumps({"widening": calibration.widening}).encode(), calibration.metrics)

    return _version(run, GASSING, cut_off, {}, train, _reaches_the_draw(run.warehouse, cut_off, MOST_CALIBRATION_UNITS))


def _tuned_version(run: Run, cut_off: pd.Timestamp, sizes: dict[tuple[str, str], Hyperparameters]) -> StoredModel:
    """The paper's recipe's networks for the series that have been tuned."""
    from dga_platform.forecasting.per_series import PaperLstm

    def train() -> Trained:
        model = PaperLstm(sizes, only=sizes)
        panel = load_panel(run.warehouse, sorted({unit_id for unit_id, _ in sizes}), cut_off, model.days)
        model.fit(Origins.where(panel, panel.counts > 0))
        reach = {" ".join(series): fitted.reach.round(3) for series, fitted in model.fitted.items()}
        return Trained(model.to_bytes(), {"reason": "chosen by forecast.publish_tuned", "training_error_p80": reach})

    settings = {"sizes": {" ".join(series): size._asdict() for series, size in sizes.items()}}
    return _version(run, TUNED, cut_off, settings, train)
