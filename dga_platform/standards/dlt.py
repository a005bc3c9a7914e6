"""The attention values and gassing rates of DL/T 722-2014."""

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, HYDROCARBONS
from dga_platform.standards.findings import Comparison, findings
from dga_platform.standards.limits import Limits
from dga_platform.standards.samples import first_match

MONTH_DAYS = 365 / 12
# The standard waives the relative rate for a "very low" start, without a number.
RELATIVE_RATE_FROM_PPM = 10


def attention(
    level: np.ndarray, earlier: np.ndarray, days_between: np.ndarray, limits: Limits, noise: np.ndarray | None = None
) -> pd.DataFrame:
    """Levels against the attention values, and rises against the gassing rates: the columns of `findings`.

    `level` and `earlier` (NaN where there is none) are [rows, 7], `days_between` is [rows]. A rise within `noise`
    [rows, 7] is no rise. The absolute rate needs the unit's oil mass.
    """
    level, earlier = _with_thc(level), _with_thc(earlier)
    rise = level - earlier
    if noise is not None:
        rise[rise <= np.sqrt(_with_thc(noise**2))] = 0
    per_day = rise / np.where(days_between > 0, days_between, np.nan)[:, None]
    start = np.where(earlier >= RELATIVE_RATE_FROM_PPM, earlier, np.nan)

    high = Comparison.with_table("attention value, ppm", level, limits, "dlt_level")
    absolute = Comparison.with_table(
        "gassing rate, mL/day", per_day * limits.oil_volume_m3[:, None], limits, "dlt_rate"
    )
    relative = Comparison.with_table(
        "gassing rate, %/month", 100 * MONTH_DAYS * per_day / start, limits, "dlt_relative_rate"
    )
    gassing = absolute.any_over | relative.any_over
    verdicts = [
        ("above attention value and gassing", high.any_over & gassing),
        ("above attention value", high.any_over),
        ("gassing", gassing),
    ]
    words = first_match(verdicts, "normal", high.any_made | gassing)
    return findings(1 + high.any_over.astype(int) + gassing, words, [absolute, relative, high])


def _with_thc(values: np.ndarray) -> np.ndarray:
    return np.column_stack([values, values[:, [GASES.index(gas) for gas in HYDROCARBONS]].sum(axis=1)])
