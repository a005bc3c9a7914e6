"""Simulated panels whose right forecasts are known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dga_platform.forecasting import scores
from dga_platform.forecasting.origins import Origins
from dga_platform.series.history import Panel

LEVELS = np.array([40.0, 30, 50, 20, 10, 300, 2000])


def panel_of(ppm, unit_ids=None):
    ppm = np.array(ppm, dtype=float)
    units, days, _ = ppm.shape
    return Panel(
        unit_ids or [f"T{number}" for number in range(units)],
        pd.date_range("2024-01-01", periods=days),
        ppm,
        latest=ppm.copy(),
        counts=(~np.isnan(ppm).all(axis=2)).astype(float),
        extras=np.full((units, days, 2), np.nan),
        filled=np.full(ppm.shape, np.nan),
        restarts=np.zeros((units, days), dtype=bool),
    )


def noisy(units, days, *, slope=0.0, walk=0.0, seed=0, unit_ids=None):
    """Scatter of 1 ppm around a line or a random walk. On a flat line the best error is 0.71 of "no change"."""
    scatter, steps = np.random.default_rng(seed).normal(size=(2, units, days, 7))
    return panel_of(np.abs(LEVELS + scatter + (slope + walk * steps).cumsum(axis=1)), unit_ids)


def cut(panel, units=slice(None), days=slice(None)):
    arrays = {name: values[units, days] for name, values in vars(panel).items() if isinstance(values, np.ndarray)}
    return replace(panel, unit_ids=panel.unit_ids[units], days=panel.days[days], **arrays)


def on_days(panel, days=slice(None)):
    wanted = np.zeros(len(panel.days), dtype=bool)
    wanted[days] = True
    return Origins.where(panel, wanted)


def scored(forecaster, origins):
    return scores.summary(scores.series_scores(scores.outcomes(origins, forecaster.predict(origins))))
