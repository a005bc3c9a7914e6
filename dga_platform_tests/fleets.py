"""Small made-up fleets for tests, and ways to look at what was published."""

import uuid
import zlib

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.gases import GASES, ppm_columns
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform.simulation.meters import simulate_meters
from dga_platform.warehouse import catalog

LAST = pd.Timestamp("2024-06-20")
DAY = pd.Timedelta(days=1)
# No neural network, which would take seconds to train.
QUICK = '[forecast]\ncandidates = ["smoothed_trend"]\n'
USUAL = dict(zip(GASES, (15, 10, 12, 5, 0.1, 200, 2000), strict=True))
NOISE = np.array([0.4, 0.4, 0.6, 0.3, 0.1, 1.5, 10])


def monitor(unit_id, days=120, last=LAST, per_day=3, **levels):
    """A steady, noisy monitor's readings, indexed by the days left until the end of `last`."""
    left = days - (np.arange(days * per_day) + 0.5) / per_day
    rng = np.random.default_rng(zlib.crc32(unit_id.encode()))
    ppm = np.array(list((USUAL | levels).values())) + NOISE * rng.normal(size=(len(left), len(GASES)))
    readings = pd.DataFrame(ppm.clip(min=0).round(1), left, ppm_columns())
    sampled_at = (last + DAY - pd.to_timedelta(left, "D")).round("min")
    return readings.assign(unit_id=unit_id, sampled_at=sampled_at, source="monitor", o2_ppm=1000.0)


def lab(unit_id, days_ago, **levels):
    """Lab samples; a level is one value, or one for each sample."""
    sampled_at = [LAST - days * DAY + pd.Timedelta(hours=9) for days in days_ago]
    # No two samples are exactly alike, or they would be taken for copies.
    co2 = USUAL["co2"] + np.random.default_rng(zlib.crc32(unit_id.encode())).uniform(0, 9, len(days_ago)).round(4)
    values = {f"{gas}_ppm": level for gas, level in (USUAL | {"co2": co2} | levels).items()}
    return pd.DataFrame({"unit_id": unit_id, "sampled_at": sampled_at, "source": "lab", "o2_ppm": 1000.0, **values})


def changed(readings, where, **values):
    readings = readings.copy()
    for gas, value in values.items():
        readings.loc[where(readings.index), f"{gas}_ppm"] = value
    return readings


def scaled(readings, days, factors):
    readings = readings.copy()
    readings.loc[readings.index < days, ppm_columns()] *= factors
    return readings


def stepped(readings, days, **rises):
    """Adds each rise to the last `days` days."""
    late = readings.index.to_numpy() < days
    return readings.assign(**{f"{gas}_ppm": readings[f"{gas}_ppm"] + rise * late for gas, rise in rises.items()})


def ramp(readings, days, **rises):
    """Adds each rise evenly over the last `days` days."""
    share = (1 - readings.index.to_numpy() / days).clip(min=0)
    return readings.assign(**{f"{gas}_ppm": readings[f"{gas}_ppm"] + rise * share for gas, rise in rises.items()})


def load(workspace, kind, *frames):
    path = workspace.home / f"{uuid.uuid4().hex}.csv"
    pd.concat(frames).to_csv(path, index=False)
    return import_file(workspace, kind, path)


def load_simulation(workspace, units=7, days=150, last=LAST, meters=0):
    load(workspace, "readings", simulate_fleet(units, last, days).readings)
    if meters:
        load(workspace, "meters", simulate_meters(meters, last, 0))


def rows(workspace, name, **equal):
    """A published table's rows, in the order of its key."""
    [table] = [each for each in catalog.published() if each.name == name]
    wanted = [
        table.c[column] == (value.date() if isinstance(value, pd.Timestamp) else value)
        for column, value in equal.items()
    ]
    frame = workspace.warehouse.read(sa.select(table).where(*wanted))
    return frame.sort_values(table.primary_key.columns.keys() or list(frame), ignore_index=True)


RESULTS = [
    "reading_flags", "cleaned_days", "baseline_starts", "daily_gas", "selected_features", "forecasts", "diagnoses",
    "gas_assessments", "method_verdicts", "monitor_health", "fleet_status", "alarms", "meter_predictions",
    "lab_samples", "suspect_samples", "lab_trends", "gassing_events",
]  # fmt: skip


def results(workspace):
    return {name: rows(workspace, name) for name in RESULTS}


def assert_same(found, expected):
    for name in expected:
        pd.testing.assert_frame_equal(found[name], expected[name], rtol=1e-6, obj=name)
