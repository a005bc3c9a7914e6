"""Whether a fault has begun, judged against each unit's own noise.

The five fault gases' recent rises are set against how they have moved together before, beside the sister phases and
the gases that follow load and season. What is left is added up along the mixes that faults make.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.arrays import nan_median
from dga_platform.gases import FAULT_GASES, is_gas
from dga_platform.series.history import Panel
from dga_platform.units import family_of

# Gas is measured in these, so that a fault's size is 1 when its leading gas has grown by a serious level.
SIZE_PPM = pd.Series({"h2": 200.0, "ch4": 150.0, "c2h6": 175.0, "c2h4": 100.0, "c2h2": 10.0})[list(FAULT_GASES)]
# What faults add, per ppm of their main gas. Each gas is also tried alone.
FAULT_MIXES = pd.DataFrame.from_dict(
    {
        "partial discharge": [1, 0.06, 0.01, 0, 0],
        "sparking": [6, 1, 0.2, 0.5, 1],
        "low-energy arcing": [3.2, 0.45, 0.06, 0.7, 1],
        "high-energy arcing": [1.5, 0.4, 0.06, 1, 1],
        "hot spot with arcing": [0.3, 0.5, 0.15, 1, 0.1],
        "hot spot": [0.3, 0.6, 0.2, 1, 0.01],
        "overheating": [0.4, 1, 0.3, 0.8, 0],
        "mild overheating": [0.5, 1, 0.7, 0.2, 0],
        "warm oil": [0.3, 0.5, 1, 0.1, 0],
    },
    "index",
    columns=["h2", "ch4", "c2h6", "c2h4", "c2h2"],
)[list(FAULT_GASES)]
DIRECTIONS = np.vstack([FAULT_MIXES, np.eye(len(FAULT_GASES))])
# Some gas must have risen by this size. Acetylene takes twice that, which is about a monitor's detection limit.
SMALLEST_SIZE = 0.02
SMALLEST_MULTIPLE = np.where(SIZE_PPM.index == "c2h2", 2, 1)
# After oil treatment gas comes back from the paper, and for this long it takes so many times as much.
REBOUND_DAYS, REBOUND_MULTIPLE = 60, 5
# One reading is this much noisier than a day's median.
ONE_READING_NOISE = 2
# However quiet a gas has been, a day's change is taken to vary by this much.
LEAST_NOISE_PPM = pd.Series({"h2": 0.4, "ch4": 0.3, "c2h6": 0.9, "c2h4": 0.2, "c2h2": 0.05})[list(FAULT_GASES)]
LEAST_WEATHER_NOISE_PPM = {"co": 1, "co2": 10, "o2": 10, "h2o": 0.04}
# The newest days are left out of the noise, so that a fault does not pass for its own background.
FRESH_DAYS, FEWEST_DAYS, USUAL_DAYS = 5, 20, 30
# In standard deviations: past rises are trimmed, and today's sisters and weather explain only so much.
TRIMMED_AT, EXPLAINS_UP_TO = 3, 2
# Correlations are believed less than this much, and less again for long windows, which have few independent spans.
SHRINKAGE = 0.15
# Measured on calm stretches of real monitors: the score that raises so many false alarms per unit and year.
SCORE_FOR_FALSE_ALARMS = {0.02: 10.0, 0.05: 8.0, 0.1: 5.5, 0.2: 4.7, 0.5: 4.2, 1.0: 3.5, 2.0: 3.0}


class Window(NamedTuple):
    """The mean of the newest `recent` days, less that of `base` days which end `back` days ago."""

    recent: int  # 0 for the day's last reading
    back: int
    base: int


WINDOWS = (
    Window(0, 1, 4), Window(1, 1, 4), Window(1, 2, 4), Window(2, 4, 5), Window(3, 7, 7), Window(4, 14, 10),
    Window(7, 25, 10),
)  # fmt: skip


class Watched(NamedTuple):
    """Each row's days, oldest first; NaN where not known. Gases are the five fault gases, in ppm."""

    daily: np.ndarray  # [rows, days, gases]: medians
    latest: np.ndarray  # the same for each day's last reading
    counts: np.ndarray  # [rows, days]: readings
    weather: np.ndarray  # [rows, days, 4]: CO, CO2, oxygen and moisture
    baseline: np.ndarray  # [rows, days]: a number that changes at each new baseline
    family: np.ndarray  # [rows]: the same number for sister phases on the same day

    @classmethod
    def of(cls, panel: Panel, unit: np.ndarray, day: np.ndarray, length: int) -> "Watched":
        """The `length` days through each of these positions in a panel."""
        at = day[:, None] - np.arange(length)[::-1]
        cells, is_inside = (unit[:, None], at.clip(min=0)), at[..., None] >= 0
        ppm, latest, extras = (
            np.where(is_inside, each[cells], np.nan) for each in (panel.ppm, panel.latest, panel.extras)
        )
        transformer = pd.factorize(np.array([family_of(name) for name in panel.unit_ids]))[0]
        faults = is_gas(*FAULT_GASES)
        weather = np.concatenate([ppm[..., ~faults], extras], axis=2)
        family = day * len(panel.unit_ids) + transformer[unit]
        return cls(
            ppm[..., faults],
            latest[..., faults],
            panel.counts[cells],
            weather,
            panel.restarts[cells].cumsum(axis=1),
            family,
        )

    def take(self, rows: np.ndarray) -> "Watched":
        return Watched(*(each[rows] for each in self))


class Onset(NamedTuple):
    """[rows], for the window that shows most."""

    score: np.ndarray  # in standard deviations; 0 if no gas rose by SMALLEST_SIZE
    gas: np.ndarray  # the position in FAULT_GASES of the gas that rose most for its size
    is_brief: np.ndarray  # only the newest day shows it


def score_for(false_alarms_per_year: float) -> float:
    rates, scores = zip(*SCORE_FOR_FALSE_ALARMS.items(), strict=True)
    return float(np.interp(np.log(false_alarms_per_year), np.log(rates), scores))


def find_onsets(watched: Watched, since: np.ndarray | None = None, smallest: float = SMALLEST_SIZE) -> Onset:
    """`since` [rows] is the first day that a rise may start from; `smallest` is the least size that counts."""
    values = np.concatenate([watched.daily, watched.weather], axis=2)
    sums, counts = (
        np.pad(each.cumsum(axis=1), ((0, 0), (1, 0), (0, 0))) for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    counts = counts.astype(np.float32)
    newest = values.shape[1] - 1
    rebounds = watched.baseline[:, -1:] != watched.baseline[:, [-REBOUND_DAYS]]
    least = smallest * SMALLEST_MULTIPLE * np.where(rebounds, REBOUND_MULTIPLE, 1)
    scores, gases = [], []
    for window in WINDOWS:
        rises, over_usual = _rises(watched, values, sums, counts, window)
        today = rises[:, -1].astype(float)
        own = today[:, : len(FAULT_GASES)]
        # Coming back from a dip is no rise.
        own[:] = np.minimum(own, np.maximum(over_usual, np.minimum(own, 0)))
        size = np.nan_to_num(own / SIZE_PPM.to_numpy())
        may_start = True if since is None else since <= newest - window.back - window.base + 1
        rows = np.flatnonzero((size > least).any(axis=1) & may_start)
        score = np.zeros(len(values))
        score[rows] = _score(today[rows], rises[rows, : -window.back - FRESH_DAYS], window).clip(min=0)
        scores.append(score)
        gases.append((size * (size > least)).argmax(axis=1))
    by_window, rows = np.stack(scores, axis=1), np.arange(len(values))
    best = by_window.argmax(axis=1)
    return Onset(
        by_window[rows, best], np.stack(gases, axis=1)[rows, best], np.array([each.back for each in WINDOWS])[best] == 1
    )


def _rises(
    watched: Watched, values: np.ndarray, sums: np.ndarray, counts: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray]:
    """[rows, days, own gases + weather + sisters' gases] for this window on each day, and today's gases over their
    usual level."""
    gases, reach = len(FAULT_GASES), window.back + window.base

    def mean(days: int, back: int) -> np.ndarray:
        end = sums.shape[1] - back
        total, count = (
            each[:, reach - back : end] - each[:, reach - back - days : end - days] for each in (sums, counts)
        )
        return total.astype(np.float32) / np.where(count > 0, count, np.float32(np.nan))

    now = values[:, reach - 1 :].astype(np.float32)
    if window.recent:
        now = np.where(np.isnan(now), now, mean(window.recent, 0))
    else:
        now[..., :gases] = watched.latest[:, reach - 1 :]
    rises = now - mean(window.base, window.back)
    # A baseline's first day may hold readings from before the work.
    first = np.concatenate([watched.baseline[:, :1], watched.baseline[:, :-reach]], axis=1)
    rises[watched.baseline[:, reach - 1 :] != first] = np.nan
    earlier = slice(-window.back - USUAL_DAYS, -window.back)
    in_baseline = (watched.baseline[:, earlier] == watched.baseline[:, -1:])[..., None]
    usual = nan_median(np.where(in_baseline, watched.daily[:, earlier], np.nan), axis=1)
    return np.concatenate([rises, _of_sisters(rises[..., :gases], watched.family)], axis=2), now[:, -1, :gases] - usual


def _of_sisters(rises: np.ndarray, family: np.ndarray) -> np.ndarray:
    """The mean over the other rows of the same family; NaN without any."""
    found = np.full_like(rises, np.nan)
    for members in pd.Series(family).groupby(family).indices.values():
        if len(members) > 1:
            known, own = ~np.isnan(rises[members]), np.nan_to_num(rises[members])
            others = known.sum(axis=0) - known
            found[members] = (own.sum(axis=0) - own) / np.where(others > 0, others, np.nan)
    return found


def _score(today: np.ndarray, past: np.ndarray, window: Window) -> np.ndarray:
    """The largest likelihood-ratio score among DIRECTIONS, of today's rises against the past ones."""
    gases, every, back = len(FAULT_GASES), np.arange(past.shape[2]), window.back
    least = np.array([*LEAST_NOISE_PPM, *LEAST_WEATHER_NOISE_PPM.values(), *LEAST_NOISE_PPM]) * (
        np.sqrt(back) if window.recent else ONE_READING_NOISE
    )
    days = (~np.isnan(past)).sum(axis=1)
    past, count = np.nan_to_num(past), days.clip(min=1).astype(np.float32)
    # A standard deviation is this many mean absolute values. Trimming twice keeps a few wild days out of it.
    bound = np.full((len(past), 1, len(every)), np.inf, np.float32)
    for _ in range(2):
        typical = np.minimum(np.abs(past), bound).sum(axis=1) / count
        bound = (TRIMMED_AT * (np.sqrt(np.pi / 2) * typical + least / 10))[:, None].astype(np.float32)
    past = (past.clip(-bound, bound) / np.sqrt(count)[:, None]).astype(float)
    covariance = past.mT @ past
    # A variance from few independent spans may be too small.
    variance = covariance[:, every, every] * (1 + 3 * back / count) + least**2
    covariance *= (1 - SHRINKAGE - 2 * back / count[:, :gases].max(axis=1)).clip(min=0)[:, None, None]

    explained = EXPLAINS_UP_TO * np.sqrt(variance[:, gases:])
    today[:, gases:] = today[:, gases:].clip(-explained, explained)
    is_known = ~np.isnan(today) & (days >= FEWEST_DAYS)
    covariance *= is_known[:, None] & is_known[..., None]
    covariance[:, every, every] = variance
    today = np.where(is_known, today, 0)

    precision = np.linalg.inv(covariance)[:, :gases] * is_known[:, :gases, None]
    evidence = (precision @ today[..., None])[..., 0] @ DIRECTIONS.T
    weight = ((DIRECTIONS @ precision[..., :gases]) * DIRECTIONS).sum(axis=2)
    return (evidence / np.sqrt(weight + 1e-12)).max(axis=1)
