"""Days as numbers, for array work."""

import numpy as np
import pandas as pd


def day_numbers(days: pd.Series | pd.DatetimeIndex | pd.Timestamp, kind: type = int) -> np.ndarray:
    """Days since 1970. As floats, a missing day is NaN."""
    return ((np.asarray(days, "datetime64[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")).astype(kind)


def numbered_days(numbers: np.ndarray) -> np.ndarray:
    """The reverse of `day_numbers`."""
    return np.where(np.isfinite(numbers), numbers, np.nan).astype("datetime64[D]").astype("datetime64[us]")
