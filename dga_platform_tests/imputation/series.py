"""Simulated daily series whose gases share a random walk."""

import numpy as np
import pandas as pd

from dga_platform.series.history import Panel

START = pd.Timestamp("2020-01-01")
LEVELS = np.array([40, 30, 20, 15, 10, 300, 2000])


def gases(days, seed=0, walk=0.004, noise=0.004):
    rng = np.random.default_rng(seed)
    return LEVELS * np.exp(rng.normal(0, walk, (days, 1)).cumsum(axis=0) + rng.normal(0, noise, (days, 7)))


def panel_of(ppm, unit_ids=None, restarts=()):
    ppm = np.array(ppm, dtype=float, ndmin=3)
    units, days, _ = ppm.shape
    restarted = np.zeros((units, days), dtype=bool)
    for at in restarts:
        restarted[at] = True
    return Panel(
        unit_ids or [f"T{unit}" for unit in range(units)],
        pd.date_range(START, periods=days),
        ppm,
        latest=ppm,
        counts=np.ones((units, days)),
        extras=np.full((units, days, 2), np.nan),
        filled=np.full(ppm.shape, np.nan),
        restarts=restarted,
    )


def without(ppm, days, columns=slice(None)):
    cut = ppm.copy()
    cut[..., days, columns] = np.nan
    return cut


def day(number):
    return START + pd.Timedelta(days=number)
