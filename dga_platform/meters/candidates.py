"""The rival forecasts. Each gives every cohort's chance of failing within each horizon."""

import numpy as np

from dga_platform.meters.periods import PERIOD_DAYS, Periods
from dga_platform.meters.shrinkage import batch_levels

HORIZON_DAYS = np.array([90, 365])
HORIZON_PERIODS = HORIZON_DAYS // PERIOD_DAYS
QUARTER = 3
# With each one's weight before any backtest. A dozen earlier days are too few to choose by alone.
CANDIDATES = {"last quarter": 0.5, "recent rate": 0.5, "recent rate and trend": 2, "age": 1, "age and recent rate": 4}
LOOK_BACK_PERIODS = 24
# Half-lives of what a batch's past failures tell, in periods.
LASTING, RECENT = 12, 1
# A trend, in log rate per period, is usually about so steep, and keeps this share from each period to the next.
USUAL_TREND, TREND_DAMPING, TREND_HALF_LIFE = 0.2, 0.8, 2
TRENDS = np.linspace(-4, 4, 161) * USUAL_TREND


def chances(periods: Periods, curve: np.ndarray) -> np.ndarray:
    """As [candidate, cohort, horizon]. Evidence is counted back from the newest period with any reports."""
    past = periods.reported()
    ago = np.arange(min(LOOK_BACK_PERIODS, len(past.completeness)))
    ahead = np.arange(1, HORIZON_PERIODS[-1] + 1)
    failures, days = past.failures[:, : len(ago)], past.days[:, : len(ago)]

    def levels(due: np.ndarray, half_life: float) -> np.ndarray:
        weights = 0.5 ** (ago / half_life)
        seen, expected = (past.per_batch(each @ weights) for each in (failures, due))
        return batch_levels(seen, expected, past.maker)[past.batch, None]

    def lasting_and_recent(due: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lasting = levels(due, LASTING)
        return lasting, lasting * levels(due * lasting, RECENT)

    overall = max(failures.sum(), 0.5) / max(days.sum(), 1)
    steady, recent = lasting_and_recent(days * overall)
    trend = _trend(failures.sum(axis=0), (days * overall * steady).sum(axis=0))
    trending = lasting_and_recent(days * overall * np.exp(-trend * ago))[1]
    aged, aged_and_recent = lasting_and_recent(days * curve[past.ages(ago)])
    coming = curve[periods.ages(-ahead)]
    daily_hazards = (
        overall * recent * np.ones(len(ahead)),
        overall * trending * np.exp(trend * (TREND_DAMPING ** (ahead - 1)).cumsum()),
        aged * coming,
        aged_and_recent * coming,
    )
    hazards = [each.cumsum(axis=1)[:, HORIZON_PERIODS - 1] * HORIZON_DAYS / HORIZON_PERIODS for each in daily_hazards]
    return np.stack([_last_quarter(periods, past), *(-np.expm1(-each) for each in hazards)])


def _last_quarter(periods: Periods, past: Periods) -> np.ndarray:
    """As many in each batch as in the last 90 days, spread over its meters in service."""
    came = past.per_batch(past.failures[:, :QUARTER].sum(axis=1)) / past.completeness[:QUARTER].mean()
    share = came / periods.per_batch(periods.serving[:, 0]).clip(1)
    return np.outer(share[periods.batch], HORIZON_PERIODS / QUARTER).clip(max=1)


def _trend(seen: np.ndarray, due: np.ndarray) -> float:
    """The likeliest slope of the fleet's log rate over the last periods, drawn towards none."""
    ago = np.arange(len(seen))
    weights = 0.5 ** (ago / TREND_HALF_LIFE) * (ago < 4 * TREND_HALF_LIFE)
    expected = (np.exp(-np.outer(TRENDS, ago)) @ (due * weights)).clip(1e-300)
    fit = -TRENDS * (seen * weights @ ago) - seen @ weights * np.log(expected)
    return float(TRENDS[np.argmax(fit - (TRENDS / USUAL_TREND) ** 2 / 2)])
