"""How much of each day's failures has been reported so far."""

from dataclasses import dataclass

import numpy as np

LEARNED_FROM_DAYS = 365
# A silence in which the rate before it would have brought so many failures means that the records have stopped.
TOO_MANY_TO_MISS, RATE_BEFORE_DAYS = 7, 90


@dataclass(frozen=True)
class Reporting:
    """Time outside `first_day` to `last_day` was not observed: it is no evidence that meters last."""

    first_day: int
    last_day: int
    report_days: np.ndarray
    share_within: np.ndarray  # the share of failures that the first 1, 2, 3... report days after them bring

    def completeness(self, days: np.ndarray) -> np.ndarray:
        chances = len(self.report_days) - self.report_days.searchsorted(days)
        share = self.share_within[(chances - 1).clip(0, len(self.share_within) - 1)]
        return share * ((days >= self.first_day) & (days <= self.last_day))


def reporting_by(today: int, failed: np.ndarray, reported: np.ndarray) -> Reporting:
    """From each known failure's day, and the day of its report or NaN.

    A delay is counted in days that brought reports, so that a monthly export is complete on the day that it comes.
    """
    reported = np.maximum(reported, failed)
    newest = int(np.fmax(reported, failed).max())
    daily_rate = (failed > newest - RATE_BEFORE_DAYS).sum() / RATE_BEFORE_DAYS
    last_day = newest if daily_rate * (today - newest) >= TOO_MANY_TO_MISS else today
    timed = ~np.isnan(reported) & (failed > newest - LEARNED_FROM_DAYS)
    report_days = np.unique(reported[timed])
    first_chance = report_days.searchsorted(failed[timed])
    delays, longest_visible = (
        report_days.searchsorted(reported[timed]) - first_chance,
        len(report_days) - 1 - first_chance,
    )
    return Reporting(int(failed.min()), last_day, report_days, _share_within(delays, longest_visible))


def _share_within(delays: np.ndarray, longest_visible: np.ndarray) -> np.ndarray:
    """The product-limit estimate in reversed time, since a recent failure is known only if its delay was short."""
    size = longest_visible.max(initial=0) + 2
    exactly = np.bincount(delays, minlength=size)
    comparable = exactly.cumsum() - np.bincount(longest_visible + 1, minlength=size).cumsum()
    # One more prompt report keeps the share above zero.
    sooner = 1 - exactly / (comparable + 1)
    return sooner[:0:-1].cumprod()[::-1]
