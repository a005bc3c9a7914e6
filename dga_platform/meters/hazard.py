"""The hazard model: an age curve, and what a backtest on earlier days says of each candidate and of the errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load, save
from scipy.special import kl_div

from dga_platform.meters.age_curve import CURVE_PERIODS, fit_age_curve
from dga_platform.meters.candidates import CANDIDATES, HORIZON_DAYS, HORIZON_PERIODS, chances
from dga_platform.meters.lives import Lives
from dga_platform.meters.periods import Periods, in_periods
from dga_platform.meters.shrinkage import prior_failures

# The backtest's days, in periods before the cut-off, and the half-life of what each tells.
ORIGINS, ORIGIN_HALF_LIFE = range(3, 26, 2), 6
LEAST_REPORTED = 0.5
# Squared log errors that differ by much less than this are a draw.
DRAW = 0.01
# For each horizon, the log error assumed without a backtest. It counts as much as one recent day of the backtest.
USUAL_LOG_ERROR = np.array([0.2, 0.35])
PRIOR_WEIGHTS = np.array(list(CANDIDATES.values())) / sum(CANDIDATES.values())
# Added to counts, so that none against none is no error, and one against none a finite one.
HALF_A_FAILURE = 0.5


@dataclass(frozen=True)
class HazardModel:
    """A spread is the variance of a count beyond Poisson's, over its squared mean."""

    curve: np.ndarray
    weights: np.ndarray  # [horizon, candidate]
    fleet_spread: np.ndarray  # [horizon]
    batch_spread: np.ndarray

    def chances(self, periods: Periods) -> np.ndarray:
        """As [cohort, horizon]. A longer horizon never has the smaller chance."""
        return np.maximum.accumulate(np.einsum("kch,hk->ch", chances(periods, self.curve), self.weights), axis=1)

    @property
    def is_usable(self) -> bool:
        return all(np.isfinite(values).all() and (values > 0).all() for values in vars(self).values())

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(values) for name, values in vars(self).items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "HazardModel":
        return cls(**load(content))


@dataclass(frozen=True)
class _Trial:
    origin: int
    said: np.ndarray  # [candidate, batch]
    came: np.ndarray


def cut_off_for(day: pd.Timestamp) -> pd.Timestamp:
    """A day uses the model trained through the end of the month before."""
    return day.replace(day=1) - pd.Timedelta(days=1)


def train_hazard(lives: Lives) -> tuple[HazardModel, dict[str, Any]]:
    periods = in_periods(lives, ORIGINS[-1] + 1 + CURVE_PERIODS)[0]
    trials = _backtest(periods)
    weights = [_weights(each) for each in trials]
    fleet, batch = np.transpose([_spreads(*each) for each in zip(trials, weights, USUAL_LOG_ERROR, strict=True)])
    metrics = {
        f"{days} days": {
            "backtest_days": len(tried),
            "weights": dict(zip(CANDIDATES, weight.round(3), strict=True)),
            "log_errors": dict(zip(CANDIDATES, abs(_log_errors(tried)).mean(axis=0).round(3), strict=True))
            if tried
            else {},
        }
        for days, tried, weight in zip(HORIZON_DAYS, trials, weights, strict=True)
    }
    return HazardModel(fit_age_curve(periods), np.array(weights), fleet, batch), metrics


def backtest_table(metrics: Mapping[str, Any]) -> pd.DataFrame:
    """A stored model's metrics, with a row per horizon and candidate."""
    rows = [
        (horizon, name, weight, tried["log_errors"].get(name))
        for horizon, tried in metrics.items()
        for name, weight in tried["weights"].items()
    ]
    return pd.DataFrame(rows, columns=["horizon", "candidate", "weight", "log_error"])


def _backtest(periods: Periods) -> list[list[_Trial]]:
    """For each horizon, what each candidate said on earlier days of the meters then in service, and what came."""
    trials: list[list[_Trial]] = [[] for _ in HORIZON_PERIODS]
    for origin in ORIGINS:
        then = periods.before(origin)
        if not (then.before(1).failures.any() and then.serving[:, 0].any()):
            continue
        # In use, the curve is up to a period old.
        said = chances(then, fit_age_curve(then.before(1))) * then.serving[:, :1]
        for horizon, length in enumerate(HORIZON_PERIODS):
            after = slice(origin - length, origin)
            if origin >= length and (reported := periods.completeness[after].mean()) >= LEAST_REPORTED:
                came = periods.per_batch(periods.failures[:, after].sum(axis=1) * (then.age >= 0))
                by_batch = np.array([periods.per_batch(each) for each in said[..., horizon]])
                trials[horizon].append(_Trial(origin, by_batch * reported, came))
    return trials


def _weights(trials: list[_Trial]) -> np.ndarray:
    """By the inverse square of each candidate's error: the fleet's total, plus its shortfall in sharing that out."""
    if not trials:
        return PRIOR_WEIGHTS
    recency = _recency(trials)
    sharing = np.average([_sharing_error(trial) for trial in trials], axis=0, weights=recency)
    error = np.average(_log_errors(trials) ** 2, axis=0, weights=recency) + sharing - sharing.min()
    merit = PRIOR_WEIGHTS * (error + DRAW) ** -2.0
    return merit / merit.sum()


def _sharing_error(trial: _Trial) -> np.ndarray:
    """The Poisson deviance per failure, once the total is right. It is on the scale of a squared log error."""
    total = trial.came.sum() + HALF_A_FAILURE
    said = trial.said + HALF_A_FAILURE / len(trial.came)
    return 2 * kl_div(trial.came, said / said.sum(axis=1, keepdims=True) * total).sum(axis=1) / total


def _spreads(trials: list[_Trial], weights: np.ndarray, usual_error: float) -> tuple[float, float]:
    """Of the fleet's count and of a batch's."""
    said, came = ([weights @ trial.said for trial in trials], [trial.came for trial in trials])
    said_in_all, came_in_all = (np.array([each.sum() for each in counts]) + HALF_A_FAILURE for counts in (said, came))
    beyond_chance = np.log(came_in_all / said_in_all) ** 2 - 1 / said_in_all
    # A few failures say little of the error beyond chance.
    telling = _recency(trials) / (1 + 1 / (said_in_all * usual_error**2)) ** 2
    fleet = (max(telling @ beyond_chance, 0) + usual_error**2) / (telling.sum() + 1)
    return fleet, max(fleet, 1 / prior_failures(np.ravel(came), np.ravel(said)))


def _log_errors(trials: list[_Trial]) -> np.ndarray:
    return np.log([(each.said.sum(axis=1) + HALF_A_FAILURE) / (each.came.sum() + HALF_A_FAILURE) for each in trials])


def _recency(trials: list[_Trial]) -> np.ndarray:
    return np.array([0.5 ** ((trial.origin - trials[0].origin) / ORIGIN_HALF_LIFE) for trial in trials])
