"""The ways in which a fault's gas may go on: as it has, faster, or not at all."""

import numpy as np
from scipy.special import ndtri

from dga_platform.series.growth import COURSES, LAST_RATE, RELATIVE_ERROR, TIMING_ERROR, Growth

PATHS = 256
# Days after the end of the issue day.
PATH_DAYS = np.array(
    [0, 0.5, 1, 2, 3, 4, 5, 6.5, 8, 10, 12, 13.5, 16, 19, 22, 26, 29.5, 36, 45, 60, 75, 90, 130, 180, 270, 365]
)
# A fault that is speeding up goes on doing so until its rate has grown by about so many factors of e.
E_FOLDS, MOST_E_FOLDS = 2.0, 4.0
# The chance of a turn, either to stop or to speed up, grows with the days ahead as 1 - (1 + days / scale) ^ -power.
TURN_SCALE_DAYS, TURN_POWER = 6, 0.35
# A fault that speeds up anew takes this many times its age so far for each factor of e, within these days.
NEW_E_FOLD_AGES, NEW_E_FOLD_DAYS = 0.7, (2, 25)
# A rise that is a day or two old is as likely a single burst as a start.
BURST_CHANCE, BURST_DAYS = 0.9, 2.0
# The standard deviation of the log of the rate after a day.
RATE_DRIFT = 0.04

# Fixed draws, evenly spread in each variable: a unit's paths depend on nothing but its own readings.
_rng = np.random.default_rng(0)
_COURSE, _AMOUNT, _FOLDS, _TURN_AT, _TURN, _BURST, _DRIFT = (
    _rng.permutation((np.arange(PATHS) + 0.5) / PATHS) for _ in range(7)
)
_steps = _rng.normal(size=(PATHS // 2, len(PATH_DAYS))) * np.sqrt(np.diff(PATH_DAYS, prepend=0))
# [PATHS, PATH_DAYS]: random walks that move by 1 a day, each with its mirror image.
WALKS = np.concatenate([_steps, -_steps]).cumsum(axis=1)
_SCATTER = ndtri(_rng.permutation((np.arange(PATHS) + 0.5) / PATHS))


def fault_paths(growth: Growth) -> np.ndarray:
    """ppm[rows, fault gases, PATHS, PATH_DAYS] of the level, without the scatter of a day's readings."""
    picked = (growth.weight.cumsum(axis=1)[:, None, :-1] < _COURSE[:, None]).sum(axis=2)
    rows = np.arange(len(picked))[:, None]
    made = (growth.made[rows, picked] + growth.made_error[rows, picked] * ndtri(_AMOUNT)[:, None]).clip(min=0)
    ahead = LAST_RATE[picked][..., None] * _made_ahead(picked)
    paths = growth.level[rows, picked].mT[..., None] + made.mT[..., None] * ahead[:, None]
    return paths + growth.wander[..., None, None] * WALKS


def with_scatter(paths: np.ndarray, growth: Growth) -> np.ndarray:
    """With the error of today's level, and that of the day's median to come."""
    made, rate = (
        growth.mean(growth.made),
        growth.mean(growth.made * (LAST_RATE * (COURSES.stop_age.to_numpy() == 0))[:, None]),
    )
    error = np.sqrt(2 * growth.scatter**2 + (RELATIVE_ERROR * made) ** 2 + (2 * TIMING_ERROR * rate) ** 2)
    return paths + (error[..., None] * _SCATTER)[..., None]


def _made_ahead(picked: np.ndarray) -> np.ndarray:
    """[rows, PATHS, PATH_DAYS]: the gas that each path goes on to make, in days of its course's last rate."""
    age, quickening, stop_age = (
        COURSES[name].to_numpy()[picked][..., None] for name in ("onset_age", "quickening", "stop_age")
    )
    days = (PATH_DAYS[1:] + PATH_DAYS[:-1]) / 2
    e_folds = np.minimum(-E_FOLDS * np.log(_FOLDS), MOST_E_FOLDS)[:, None]
    since_turn = (days - TURN_SCALE_DAYS * (_TURN_AT[:, None] ** (-1 / TURN_POWER) - 1)).clip(min=0)
    speeds_up = _TURN[:, None] < 0.5
    anew = since_turn * speeds_up / np.clip(NEW_E_FOLD_AGES * age, *NEW_E_FOLD_DAYS)
    # A course that had stopped turns only by starting again, at its old rate.
    log_rate = np.minimum(quickening * days + anew * (stop_age == 0), e_folds)
    is_burst = _BURST[:, None] < BURST_CHANCE * np.exp(-((age / BURST_DAYS) ** 2))
    is_running = np.where((stop_age > 0) | is_burst, speeds_up & (since_turn > 0), speeds_up | (since_turn == 0))
    rate = is_running * np.exp(log_rate + RATE_DRIFT * np.sqrt(days) * ndtri(_DRIFT)[:, None])
    return np.pad((rate * np.diff(PATH_DAYS)).cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
