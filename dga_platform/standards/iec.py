"""Levels and rates against the typical values of IEC 60599."""

import numpy as np
import pandas as pd

from dga_platform.standards.findings import Comparison, findings
from dga_platform.standards.limits import Limits
from dga_platform.standards.samples import first_match


def typical_values(
    level: np.ndarray, yearly_rate: np.ndarray, limits: Limits, fault: np.ndarray | None = None
) -> pd.DataFrame:
    """Normal, alert (a level or a rate is over) or alarm (both, or one with fault D2): the columns of `findings`.

    `level` (ppm) and `yearly_rate` (ppm/year, NaN where unknown) are [rows, 7].
    """
    high = Comparison.with_table("typical level, ppm", level, limits, "iec_level")
    rate = Comparison.with_table(
        "typical rate, ppm/year", np.where(np.isnan(level), np.nan, yearly_rate), limits, "iec_rate"
    )
    status = 1 + high.any_over.astype(int) + rate.any_over
    if fault is not None:
        status[(status == 2) & pd.Series(fault).isin(["D2"]).to_numpy()] = 3
    words = first_match([("alarm", status == 3), ("alert", status == 2)], "normal", high.any_made)
    return findings(status, words, [rate, high])
