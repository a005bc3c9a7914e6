"""The data that forecasters learn from, and the versions of them that publish."""

import hashlib
import json
import logging
from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.forecasting.blend import TRAINING_DAYS, Blend, training_origins
from dga_platform.forecasting.gassing_backtest import calibrate
from dga_platform.forecasting.issuing import Publishers
from dga_platform.forecasting.origins import Forecaster, Origins
from dga_platform.forecasting.settings import ForecastSettings, Hyperparameters
from dga_platform.forecasting.windows import WINDOW
from dga_platform.pipeline.stage import DAY, Run
from dga_platform.pipeline.transformers.history import load_history
from dga_platform.series.history import Panel
from dga_platform.simulation.stretches import calm_stretches
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.registry import StoredModel, Trained
from dga_platform.warehouse.tables.forecasts import TUNING_RESULTS
from dga_platform.warehouse.tables.series import CLEANED_DAYS, SEEN_UNITS

log = logging.getLogger(__name__)

# Raise this when the features or the networks change, so that stored versions are trained again.
DESIGN = 1
MOST_TRAINING_UNITS = 120
MOST_CALIBRATION_UNITS, CALIBRATION_FAULTS = 30, 60
INPUTS = ("readings", "events")


def load_panel(reader: Reader, unit_ids: Sequence[str], day: pd.Timestamp, length: int) -> Panel:
    return load_history(reader, unit_ids, day - (length - 1) * DAY, day).panel(day, length)


def monitored_units(reader: Reader, first: pd.Timestamp, last: pd.Timestamp) -> list[str]:
    """The units whose monitor sent a reading on any of these days."""
    days, unit_id = CLEANED_DAYS.c, SEEN_UNITS.c.unit_id
    sent = sa.exists().where(
        days.unit_id == unit_id, days.source == "monitor", days.day.between(first.date(), last.date())
    )
    return sorted(row.unit_id for row in reader.rows(sa.select(unit_id).where(sent)))


def fleet_panel(reader: Reader, through: pd.Timestamp, days: int, most_units: int = MOST_TRAINING_UNITS) -> Panel:
    """A large fleet is represented by a fixed draw of its transformers."""
    units = monitored_units(reader, through - (days - 1) * DAY, through)
    drawn = sorted(units, key=lambda name: hashlib.sha256(transformer_of(name).encode()).digest())[:most_units]
    return load_panel(reader, sorted(drawn), through, days + WINDOW)


def fleet_origins(reader: Reader, through: pd.Timestamp) -> Origins:
    """What the fleet models learn from."""
    return training_origins(fleet_panel(reader, through, TRAINING_DAYS))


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


def blend_version(run: Run, cut_off: pd.Timestamp) -> StoredModel:
    blend = untrained_blend(run.warehouse, run.settings.forecast, cut_off)

    def train() -> Trained:
        blend.fit(fleet_origins(run.warehouse, cut_off))
        return Trained(blend.to_bytes(), blend.metrics)

    size = blend.lstm_size and blend.lstm_size._asdict()
    settings = {"design": DESIGN, "candidates": blend.candidates, "tuned_lstm": size}
    return run.model("forecast", cut_off, settings, INPUTS, train)


def gassing_version(run: Run, cut_off: pd.Timestamp) -> StoredModel:
    """The calibration of the fault's paths."""

    def train() -> Trained:
        panel = fleet_panel(run.warehouse, cut_off, TRAINING_DAYS, MOST_CALIBRATION_UNITS)
        calibration = calibrate(calm_stretches(panel, CALIBRATION_FAULTS))
        return Trained(json.dumps({"widening": calibration.widening}).encode(), calibration.metrics)

    return run.model("forecast_gassing", cut_off, {"design": DESIGN}, INPUTS, train)


def publishers(run: Run, cut_off: pd.Timestamp) -> Publishers:
    widening = json.loads(gassing_version(run, cut_off).content)["widening"]
    return Publishers(Blend.from_bytes(blend_version(run, cut_off).content), tuned_version(run, cut_off), widening)


def tuned_version(run: Run, cut_off: pd.Timestamp) -> Forecaster | None:
    """The published recipe's networks for the series that have been tuned, if they are chosen to publish."""
    sizes = _sizes_to_publish(run.warehouse, run.settings.forecast, "unit", cut_off)
    if not sizes:
        return None
    from dga_platform.forecasting.per_series import PublishedLstm

    def train() -> Trained:
        model = PublishedLstm(sizes, only=sizes)
        panel = load_panel(run.warehouse, sorted({unit_id for unit_id, _ in sizes}), cut_off, model.days)
        model.fit(Origins.where(panel, panel.counts > 0))
        reach = {" ".join(series): fitted.reach.round(3) for series, fitted in model.fitted.items()}
        return Trained(model.to_bytes(), {"reason": "chosen by forecast.publish_tuned", "training_error_p80": reach})

    settings = {"design": DESIGN, "sizes": {" ".join(series): size._asdict() for series, size in sizes.items()}}
    return PublishedLstm.from_bytes(run.model("forecast_pcc_lstm", cut_off, settings, INPUTS, train).content)
