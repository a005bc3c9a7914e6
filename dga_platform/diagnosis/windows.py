"""Windows of a unit's history that end in a labelled case, for the networks that read sequences."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import as_ppm

STEPS = 8


def history_windows(cases: pd.DataFrame, history: pd.DataFrame, steps: int = STEPS) -> np.ndarray:
    """[cases, steps, 5] ppm, oldest first: the unit's last complete days before the case, then the case itself.

    `cases` has `unit_id` and `sampled_on`, either of which may be empty, and `history` has `unit_id` and `day`, with
    any number of samples a day. A short history is padded with its oldest day, and no history with the case.
    """
    samples = pd.DataFrame(as_ppm(history), pd.MultiIndex.from_frame(history[["unit_id", "day"]]))
    daily = samples[(samples >= 0).all(axis=1) & (samples.sum(axis=1) > 0)].groupby(level=[0, 1]).median()
    by_unit = {unit: days.droplevel(0) for unit, days in daily.groupby(level=0)}
    windows = np.repeat(as_ppm(cases)[:, None], steps, axis=1)
    for window, unit, day in zip(windows, cases.unit_id, cases.sampled_on, strict=True):
        if unit in by_unit and len(earlier := by_unit[unit][by_unit[unit].index < day]):
            window[:-1] = earlier.to_numpy()[np.arange(len(earlier) - steps + 1, len(earlier)).clip(min=0)]
    return windows
