"""The hazard by age: a Poisson regression on a bendable line in log age, beside a level for each batch."""

import numpy as np

from dga_platform.meters.lives import tally
from dga_platform.meters.periods import UNKNOWN_AGE, Periods
from dga_platform.meters.shrinkage import batch_levels

CURVE_PERIODS, HALF_LIFE_PERIODS = 48, 12
# The line may bend at these ages, in periods. Its slope is 0 for a steady rate, and a Weibull shape less 1.
BENDS = np.array(
    [1, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 40, 44, 48, 54, 60, 68, 76, 84, 96, 108, 120, 144, 180, 240]
)
USUAL_BEND = 1.5
# Past the oldest age seen, each period keeps this share of the slope before it.
DAMPING = 0.85
ROUNDS = 4
# No age counts as more than this multiple of the overall rate. A spike past it would overflow the solver.
HIGHEST_MULTIPLE = 100


def fit_age_curve(periods: Periods) -> np.ndarray:
    """Failures per day in service at each age, through UNKNOWN_AGE."""
    from sklearn.linear_model import PoissonRegressor

    periods = periods.reported()
    ago = np.arange(min(CURVE_PERIODS, len(periods.completeness)))
    cells = np.repeat(periods.batch, len(ago)), periods.ages(ago).ravel()
    failures, days = (
        tally(
            (len(periods.maker), UNKNOWN_AGE + 1),
            cells,
            (each[:, : len(ago)] * 0.5 ** (ago / HALF_LIFE_PERIODS)).ravel(),
        )
        for each in (periods.failures, periods.days)
    )
    overall = max(failures.sum(), 0.5) / max(days.sum(), 1)
    curve, levels = np.full(UNKNOWN_AGE + 1, overall), np.ones(len(days))
    seen = np.flatnonzero(days[:, :UNKNOWN_AGE].any(axis=0))
    if len(seen) < 2 or failures[:, seen].sum() < 1:
        return curve
    features = _features(seen[0], seen[-1])
    regression = PoissonRegressor(solver="newton-cholesky")
    for _ in range(ROUNDS):
        due = overall * (levels @ days)[seen]
        multiples = (failures.sum(axis=0)[seen] / due).clip(max=HIGHEST_MULTIPLE * failures[:, seen].sum() / due.sum())
        # The library averages the deviance over the weights, so this is a normal prior of variance 1 on each feature.
        regression.set_params(alpha=1 / due.sum()).fit(features[seen], multiples, due)
        curve[:UNKNOWN_AGE] = overall * regression.predict(features)
        levels = batch_levels(failures.sum(axis=1), days @ curve, periods.maker)
    return curve


def _features(youngest: int, oldest: int) -> np.ndarray:
    ages = np.arange(UNKNOWN_AGE)
    beyond = (ages - oldest).clip(0)
    damped = ages.clip(youngest, oldest) + DAMPING * (1 - DAMPING**beyond) / (1 - DAMPING)
    log_age = np.log1p(damped)[:, None]
    return np.hstack([log_age, USUAL_BEND * (log_age - np.log1p(BENDS[oldest > BENDS])).clip(0)])
