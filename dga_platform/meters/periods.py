"""Failures and time in service in periods of 30 days, counted back from a day."""

from dataclasses import dataclass, replace

import numpy as np

from dga_platform.meters.lives import Lives, tally

PERIOD_DAYS = 30
# In periods. Meters with no date at all seem older than any, and share this age.
UNKNOWN_AGE = 600


@dataclass(frozen=True)
class Periods:
    """A cohort is the meters of a batch that began service in one period. Arrays are [cohort, period], newest first."""

    maker: np.ndarray  # of each batch
    batch: np.ndarray
    age: np.ndarray  # in the newest period; 0 in the period of installation
    serving: np.ndarray  # at the period's end
    days: np.ndarray  # in service, less the share whose failures are yet to be reported
    failures: np.ndarray
    completeness: np.ndarray  # of each period's reports

    def before(self, skipped: int) -> "Periods":
        """As they stood so many periods ago."""
        older = {name: getattr(self, name)[..., skipped:] for name in ("serving", "days", "failures", "completeness")}
        return replace(self, age=self.age - skipped, **older)

    def reported(self) -> "Periods":
        """From the newest period with any reports."""
        return self.before(int(np.argmax(self.completeness > 0)))

    def ages(self, periods_ago: np.ndarray) -> np.ndarray:
        return (self.age[:, None] - periods_ago).clip(0, UNKNOWN_AGE)

    def per_batch(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.batch, values, len(self.maker))


def in_periods(lives: Lives, count: int) -> tuple[Periods, np.ndarray]:
    """The last `count` periods with reports and any since, and the cohort of each entry of the lives."""
    count += (lives.today - lives.reporting.last_day) // PERIOD_DAYS
    oldest = UNKNOWN_AGE + count
    age = ((lives.today - lives.started) // PERIOD_DAYS).clip(max=oldest)
    key = lives.batch * (oldest + 1) + age
    used = np.bincount(key) > 0
    cohort, (batch, cohort_age) = (used.cumsum() - 1)[key], np.divmod(np.flatnonzero(used), oldest + 1)
    shape = (len(batch), count + 1)

    def since(rows: np.ndarray | slice, days_ago: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Meters whose day fell in each period, those whose day had come by its end, and its days after their day."""
        period, days_left = np.divmod(days_ago.clip(max=count * PERIOD_DAYS), PERIOD_DAYS)
        within, part = (tally(shape, (cohort[rows], period), lives.meters[rows] * each) for each in (1, days_left))
        by_end = within[:, ::-1].cumsum(axis=1)[:, ::-1]
        return within[:, :-1], by_end[:, :-1], (part + (by_end - within) * PERIOD_DAYS)[:, :-1]

    over = np.flatnonzero(lives.ended <= lives.today)
    first_days, begun, days_begun = since(slice(None), lives.today - lives.started)
    _, gone, days_gone = since(over, lives.today - lives.ended[over])
    failures = since(lives.failed, lives.today - lives.ended[lives.failed])[0]
    every_day = lives.today - np.arange(count * PERIOD_DAYS)
    completeness = lives.reporting.completeness(every_day).reshape(count, PERIOD_DAYS).mean(axis=1)
    days = (first_days + days_begun - days_gone) * completeness
    return Periods(lives.maker, batch, cohort_age, begun - gone, days, failures, completeness), cohort
