"""Evidence from lab samples: each one against the trusted samples before it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, is_gas, of_gas
from dga_platform.monitoring.evidence import KEY_GASES, evidence_frame, mixes
from dga_platform.monitoring.gas_limits import EQUIPMENT_FACTS, level_limits, likely_limits
from dga_platform.monitoring.lab_history import Earlier, LabHistories
from dga_platform.monitoring.lab_rates import LONG_RUN_DAYS, long_run_rate
from dga_platform.monitoring.service import age_years
from dga_platform.monitoring.tap_changers import switching_evidence
from dga_platform.series.days import day_numbers, numbered_days
from dga_platform.series.lab_error import error_of_change, scatter_of_change
from dga_platform.series.lab_samples import AIR_COLUMNS
from dga_platform.standards.settings import LimitSettings

# A gas has settled when two samples, over this long, are within this share of its serious level of where it was.
SETTLING_DAYS, SETTLED_WITHIN = 180, 0.25
# However high the level, the lab's error excuses no step of this many serious levels.
LARGEST_EXCUSED_STEP = 2
# Fading: the newest sample, and the one before it, are under these shares of the peak.
FADED_SHARES = (0.8, 0.9)
SUSTAINED_SAMPLES, OXYGEN_SAMPLES = 3, 5
# Stray gassing: hydrogen and ethane both exceed methane, with no acetylene. These are shares of the ethane.
STRAY_LEAST_HYDROGEN, STRAY_MOST_ETHYLENE = 0.25, 0.1


class Rise(NamedTuple):
    """[samples, gases]"""

    ppm: np.ndarray
    days: np.ndarray
    limit: np.ndarray
    is_slow: np.ndarray
    from_row: np.ndarray
    in_last_interval: np.ndarray


class LabEvidence(NamedTuple):
    gases: pd.DataFrame  # with `history`, and what `holds` needs to tell whether a sample clears a finding
    increment: np.ndarray  # [samples, gases]


def lab_evidence(lab: LabHistories, units: pd.DataFrame, events: pd.DataFrame, overrides: LimitSettings) -> LabEvidence:
    """`units` has the registry's entries, by unit_id."""
    cases = lab.samples.join(units, on="unit_id")
    cases["age_years"] = age_years(cases, events)
    cases[AIR_COLUMNS] = _usual_air(lab)
    limits = likely_limits(cases, overrides)
    levels, detection = level_limits(cases, limits), limits.lab_detection
    ppm, earlier, serious = lab.ppm, lab.earlier_gases, levels["serious_ppm"]
    previous = earlier.values[:, 0]

    settled_since = _settled_since(lab, serious)
    is_settled = ~np.isnan(settled_since)
    is_old = is_settled & (_is_fading(ppm, earlier) | (np.maximum(ppm, previous) < serious))
    since_review, reviewed_ppm = _since_review(lab)
    rise = _rise(ppm, since_review, is_settled, np.fmax(limits.ieee_table_3, detection), detection, serious)
    increment = _increment(ppm, rise, detection)
    long_run = long_run_rate(lab, detection)
    facts = ["history", "unit_id", "day", *EQUIPMENT_FACTS, "treated_on", "lost_gas_on", "present_baseline_from"]
    gases = evidence_frame(
        cases[facts].assign(source="lab", sampled_on=cases.day),
        ppm=ppm,
        sustained_ppm=_sustained(lab),
        **levels,
        **switching_evidence(ppm, earlier.values, limits, detection),
        detection_ppm=detection,
        rise_ppm=rise.ppm,
        rise_days=rise.days,
        rise_limit_ppm=rise.limit,
        is_slow=rise.is_slow,
        rose_last=rise.in_last_interval,
        rate_ppm_per_year=long_run.per_year,
        rate_error_ppm_per_year=long_run.error,
        has_history=np.fmax.reduce(earlier.days_before, axis=1) >= SETTLING_DAYS,
        is_old=is_old,
        is_accepted=ppm <= reviewed_ppm + error_of_change(reviewed_ppm, reviewed_ppm, detection),
        is_stray=_is_stray(ppm, detection)[:, None],
        is_suspect=~lab.is_trusted[:, None],
        previous_ppm=previous,
        previous_on=numbered_days(lab.day[:, None] - earlier.days_before[:, 0]),
        # Acetylene that stays high may be made as fast as it is lost.
        settled_since=numbered_days(np.where(is_old | ~is_gas("c2h2"), settled_since, np.nan)),
        **mixes(ppm, increment),
    )
    return LabEvidence(gases, increment)


def _sustained(lab: LabHistories) -> np.ndarray:
    """Suspect samples count, and those before a treatment: losing gas does not remove what made it."""
    by_history = pd.DataFrame(lab.ppm).groupby(lab.samples.history)
    recent = np.stack([by_history.shift(back).to_numpy() for back in range(SUSTAINED_SAMPLES)])
    return np.nansum(recent, axis=0) / (~np.isnan(recent)).sum(axis=0).clip(min=1)


def _usual_air(lab: LabHistories) -> np.ndarray:
    """Medians keep a unit from flipping between IEEE's columns from sample to sample."""
    air = lab.samples[AIR_COLUMNS].to_numpy(float)
    own = np.where(lab.is_trusted[:, None], air, np.nan)[:, None]
    usual = nan_median(np.concatenate([own, lab.earlier(air, OXYGEN_SAMPLES - 1).values], axis=1), axis=1)
    return np.where(np.isnan(usual), air, usual)


def _settled_since(lab: LabHistories, serious: np.ndarray) -> np.ndarray:
    """The day number of a sample, two or more back and half a year before, since which the gas has not grown."""
    earlier = lab.earlier_gases
    is_far = earlier.days_before >= SETTLING_DAYS
    is_far[:, 0] = False
    at = is_far.argmax(axis=1)[:, None]
    then, days_before = (np.take_along_axis(each, at, axis=1)[:, 0] for each in (earlier.values, earlier.days_before))
    has_held = is_far.any(axis=1) & (np.maximum(lab.ppm, earlier.values[:, 0]) <= then + SETTLED_WITHIN * serious)
    return np.where(has_held, lab.day[:, None] - days_before, np.nan)


def _is_fading(ppm: np.ndarray, earlier: Earlier) -> np.ndarray:
    peak = np.fmax.reduce(earlier.values, axis=1)
    newest_share, previous_share = FADED_SHARES
    return (ppm <= newest_share * peak) & (earlier.values[:, 0] <= previous_share * peak)


def _since_review(lab: LabHistories) -> tuple[Earlier, np.ndarray]:
    """The earlier samples that a rise may start from, and the level that a repair or a person has dealt with."""
    earlier, through = lab.earlier_gases, day_numbers(lab.samples.reviewed_through, float)[:, None]
    is_covered = lab.day[:, None] <= through
    was_covered = lab.day[:, None, None] - earlier.days_before <= through[..., None]
    last_covered = was_covered & (was_covered.cumsum(axis=1) == 1)
    usable = ~is_covered[:, None] & (~was_covered | last_covered)
    reviewed_ppm = np.where(is_covered, lab.ppm, np.fmax.reduce(np.where(last_covered, earlier.values, np.nan), axis=1))
    return earlier._replace(values=np.where(usable, earlier.values, np.nan)), reviewed_ppm


def _rise(
    ppm: np.ndarray,
    earlier: Earlier,
    is_settled: np.ndarray,
    least: np.ndarray,
    detection: np.ndarray,
    serious: np.ndarray,
) -> Rise:
    """The largest sure rise within five years; once the gas has settled, only that of the last interval."""
    # Each rise starts from the higher of two samples in a row, so that coming back from one low bottle is none.
    values = earlier.values
    older = np.concatenate([values[:, 1:], np.full_like(values[:, :1], np.nan)], axis=1)
    start = np.arange(values.shape[1])[:, None] + (older > values)
    start_ppm, days, row = (np.take_along_axis(each, start, axis=1) for each in earlier)
    is_usable = (days <= LONG_RUN_DAYS) & ~is_settled[:, None] & ~np.isnan(older)
    is_usable[:, 0] = True
    rises = np.where(is_usable, ppm[:, None] - start_ppm, np.nan)
    error = error_of_change(start_ppm, ppm[:, None], detection[:, None])
    error[:, 0] = np.minimum(error[:, 0], np.where(is_gas(*KEY_GASES, "c2h2"), LARGEST_EXCUSED_STEP * serious, np.inf))
    limits = np.maximum(error, least[:, None])
    at = np.where(rises > limits, rises, -np.inf).argmax(axis=1)[:, None]
    rise, days, limit, row = (np.take_along_axis(each, at, axis=1)[:, 0] for each in (rises, days, limits, row))
    return Rise(rise, np.where(np.isnan(rise), np.nan, days), limit, at[:, 0] > 0, row, rises[:, 0] > limits[:, 0])


def _increment(ppm: np.ndarray, rise: Rise, detection: np.ndarray) -> np.ndarray:
    """Every gas's rise over the span in which a fault gas rose most; NaN if none rose."""
    gassing = np.where(is_gas(*FAULT_GASES) & (rise.ppm > rise.limit), rise.ppm / rise.limit, 0)
    before = ppm[np.take_along_axis(rise.from_row, gassing.argmax(axis=1)[:, None], axis=1)[:, 0]]
    return np.where(gassing.any(axis=1, keepdims=True), increment_between(before, ppm, detection), np.nan)


def increment_between(before: np.ndarray, after: np.ndarray, detection: np.ndarray) -> np.ndarray:
    """A change that the lab's scatter explains counts as none, so that it names no fault."""
    return np.where(after - before < scatter_of_change(before, after) + detection, 0, after - before)


def _is_stray(ppm: np.ndarray, detection: np.ndarray) -> np.ndarray:
    h2, ch4, c2h6, c2h4, c2h2 = (of_gas(ppm, gas) for gas in ("h2", "ch4", "c2h6", "c2h4", "c2h2"))
    is_cool = (c2h4 < STRAY_MOST_ETHYLENE * c2h6) & (c2h2 < of_gas(detection, "c2h2"))
    return is_cool & (np.minimum(h2, c2h6) > ch4) & (h2 > STRAY_LEAST_HYDROGEN * c2h6)
