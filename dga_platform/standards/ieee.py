"""The DGA status of IEEE C57.104-2019, for laboratory samples and adapted to online monitors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dga_platform.gases import GASES
from dga_platform.standards.findings import Comparison, findings
from dga_platform.standards.limits import Limits
from dga_platform.standards.samples import first_match
from dga_platform.standards.trends import YEAR_DAYS, newest_last, yearly_rate

LONG_SPAN_DAYS = 303  # the fewest days in 10 calendar months
_ACETYLENE = np.array(GASES) == "c2h2"


def lab_status(ppm: np.ndarray, days: np.ndarray, limits: Limits) -> pd.DataFrame:
    """The status at each row's newest sample: the columns of `findings`, and `resample`.

    `ppm` is [rows, samples, 7], oldest first and NaN-padded; `days` is [rows, samples], in days from any origin. Seven
    samples are all that is used. While every level is within Table 1, a rise counts only once a further sample has
    confirmed it; until then the status is 1 and `resample` is True.
    """
    ppm, days = newest_last(ppm, days)
    table_1, table_2 = _levels(ppm[:, -1], limits)
    # "Any rise" in acetylene means a rise to something that the laboratory can detect.
    counts = ~(_ACETYLENE & (ppm[:, -1] < limits.lab_detection))
    delta = _only(_delta(ppm[:, -1] - ppm[:, -2], limits), counts)
    rate = _only(_rate(*yearly_rate(ppm, days), limits), counts)

    held_rise = _only(_delta(ppm[:, -1] - ppm[:, -3], limits), counts & _delta(ppm[:, -2] - ppm[:, -3], limits).over)
    rate_was_over = _rate(*yearly_rate(ppm[:, :-1], days[:, :-1]), limits).over
    high = table_1.any_over[:, None]
    settled_rate = _only(rate, high | rate_was_over)

    status = np.select([table_2.any_over | settled_rate.any_over, table_1.any_over | held_rise.any_over], [3, 2], 1)
    resample = (status == 1) & (delta.any_over | rate.any_over)
    words = _words(status, table_1.any_made, "")
    words[resample] = "status 1, resample to confirm a rise"
    return findings(status, words, [table_2, settled_rate, table_1, held_rise, rate, delta]).assign(resample=resample)


def monitor_status(
    medians: np.ndarray,
    days: np.ndarray,
    limits: Limits,
    noise: np.ndarray | None = None,
    level: np.ndarray | None = None,
) -> pd.DataFrame:
    """The adapted status, from monthly medians in place of samples: the columns of `findings`.

    `medians` and `days` are as `trends.monthly_medians` gives them. A rise counts only above `noise` [rows, 7] and the
    monitor's detection limit, and needs no confirmation, since a median rests on many readings. `level` [rows, 7] is
    the present level, by default the newest month's median.
    """
    level = medians[:, -1] if level is None else level
    medians, days = newest_last(medians, days)
    floor = limits.monitor_detection if noise is None else np.fmax(noise, limits.monitor_detection)
    table_1, table_2 = _levels(level, limits)
    present = ~np.isnan(level)
    rise = medians[:, -1] - medians[:, -2]
    delta = _only(_delta(rise, limits), present & (rise > floor))
    slope, span = yearly_rate(medians, days)
    rate = _only(_rate(slope, span, limits), present & (slope * span / YEAR_DAYS > floor))
    status = np.select([table_2.any_over | rate.any_over, table_1.any_over | delta.any_over], [3, 2], 1)
    return findings(status, _words(status, table_1.any_made, " (adapted)"), [table_2, rate, table_1, delta])


def _levels(level: np.ndarray, limits: Limits) -> tuple[Comparison, Comparison]:
    return (
        Comparison.with_table("Table 1 level, ppm", level, limits, "ieee_table_1"),
        Comparison.with_table("Table 2 level, ppm", level, limits, "ieee_table_2"),
    )


def _delta(rise: np.ndarray, limits: Limits) -> Comparison:
    return Comparison.with_table("Table 3 rise, ppm", rise, limits, "ieee_table_3")


def _rate(slope: np.ndarray, span_days: np.ndarray, limits: Limits) -> Comparison:
    long = span_days >= LONG_SPAN_DAYS
    limit = np.where(long, limits.ieee_table_4_long, limits.ieee_table_4_short)
    overridden = np.where(long, limits.overridden["ieee_table_4_long"], limits.overridden["ieee_table_4_short"])
    return Comparison("Table 4 rate, ppm/year", slope, limit, overridden)


def _only(comparison: Comparison, where: np.ndarray) -> Comparison:
    return replace(comparison, value=np.where(where, comparison.value, np.nan))


def _words(status: np.ndarray, measured: np.ndarray, suffix: str) -> np.ndarray:
    return first_match([(f"status {number}{suffix}", status == number) for number in (1, 2, 3)], None, measured)
