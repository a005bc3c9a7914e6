"""Trusted readings into daily values, with a new version of a day for each later day that exposed a spike in it."""

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, ppm_columns
from dga_platform.series.history import LAST_COLUMNS

AUXILIARY_COLUMNS = ppm_columns(("o2", "n2", "h2o"))


def daily_versions(
    unit: np.ndarray,
    day: np.ndarray,
    ppm: np.ndarray,
    auxiliary: np.ndarray,
    spike_known_on: np.ndarray,
    jumped: np.ndarray,
) -> pd.DataFrame:
    """Rows of `cleaned_days`, with units and days as numbers. Readings are sorted by unit and time."""
    readings = pd.DataFrame({"unit": unit, "day": day, "row": np.arange(len(unit))})
    exposed = readings.assign(known_on=spike_known_on.min(axis=1, initial=np.inf)).drop(columns="row")
    revisions = exposed[np.isfinite(exposed.known_on) & (exposed.known_on > day)].drop_duplicates().astype(int)
    seen = pd.concat([readings.assign(known_on=day), revisions.merge(readings)], ignore_index=True)
    row = seen.pop("row").to_numpy()

    values = np.where(spike_known_on[row] <= seen.known_on.to_numpy()[:, None], np.nan, ppm[row])
    keys = [seen.unit, seen.day, seen.known_on]
    gases = pd.DataFrame(np.hstack([values, auxiliary[row]]), columns=[*ppm_columns(), *AUXILIARY_COLUMNS]).groupby(
        keys
    )
    days = gases.median()
    days[LAST_COLUMNS] = gases[ppm_columns()].last()
    days["received"] = gases.size()
    days["trusted"] = pd.Series(~np.isnan(values).all(axis=1)).groupby(keys).sum()

    newest_jumped = pd.DataFrame(np.where(np.isnan(values), np.nan, jumped[row])).groupby(keys).last().eq(1).to_numpy()
    unconfirmed = np.full(len(days), None)
    for at in np.flatnonzero(newest_jumped.any(axis=1)):
        unconfirmed[at] = "|".join(np.array(GASES)[newest_jumped[at]])
    days = days.reset_index().assign(unconfirmed=unconfirmed)
    return days.assign(superseded_on=days.groupby(["unit", "day"]).known_on.shift(-1))
