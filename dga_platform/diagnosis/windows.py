"""Windows of a unit's history that end in a sample, for the networks that read sequences."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import COLUMNS, as_ppm

STEPS = 8


def history_windows(samples: pd.DataFrame, history: pd.DataFrame | None = None, steps: int = STEPS) -> np.ndarray:
    """[samples, steps, 5] ppm, oldest first: the unit's last complete days before the sample, then the sample itself.

    `samples` may have `unit_id` and `sampled_on`. The earlier days come from the other samples and from `history`,
    which has `unit_id` and `day`, with any number of samples a day. A short history is padded with its oldest day,
    and no history with the sample.
    """
    own = samples.reindex(columns=["unit_id", "sampled_on", *COLUMNS])
    own = own.assign(day=pd.to_datetime(own.sampled_on).dt.normalize())
    known = pd.concat([own, history]).dropna(subset=["unit_id", "day"])
    gases = pd.DataFrame(as_ppm(known), pd.MultiIndex.from_arrays([known.unit_id, pd.to_datetime(known.day)]))
    daily = gases[(gases >= 0).all(axis=1) & (gases.sum(axis=1) > 0)].groupby(level=[0, 1]).median()
    by_unit = {unit: days.droplevel(0) for unit, days in daily.groupby(level=0)}
    windows = np.repeat(as_ppm(own)[:, None], steps, axis=1)
    for window, unit, day in zip(windows, own.unit_id, own.day, strict=True):
        if unit in by_unit and (earlier := (by_unit[unit].index < day).sum()):
            window[:-1] = by_unit[unit].to_numpy()[np.arange(earlier - steps + 1, earlier).clip(min=0)]
    return windows
