"""Each batch's record by age, and what the other batches did at the same ages."""

from functools import cached_property

import numpy as np

from dga_platform.meters.factors import RUNNING
from dga_platform.meters.lives import NEVER, Lives, tally
from dga_platform.meters.periods import PERIOD_DAYS, UNKNOWN_AGE

# The first day of each band of age. Early failures need narrow bands; the last is for meters with no date at all.
FIRST_DAYS = np.array([0, 7, 30, 90, *RUNNING.first_days[1:], UNKNOWN_AGE * PERIOD_DAYS])
BANDS = len(FIRST_DAYS)
# The others' rate at the neighbouring ages counts as so many failures in each band, and their mix of faults as so many.
RATE_PRIOR_FAILURES, MIX_PRIOR_FAILURES = 3, 10
# Each band further away counts this much less as a neighbour.
NEIGHBOURLINESS = 0.3
# As a yardstick for the rest, a batch counts for at most this multiple of its due, plus a margin for chance.
CAP_MULTIPLE, CAP_MARGIN, CAP_ROUNDS = 4, 3, 3


class Peers:
    """Arrays are [batch, band] or [batch, band, fault], over the days observed."""

    def __init__(self, lives: Lives) -> None:
        self.lives, self.last_day = lives, lives.reporting.last_day
        self._days_by_the_end = self._days_through(self.last_day)
        self.days, self.failures = self.record_since(lives.reporting.first_day)

    def record_since(self, first_day: int) -> tuple[np.ndarray, np.ndarray]:
        """Days in service, and failures."""
        lives = self.lives
        failed = lives.failed[lives.ended[lives.failed] >= first_day]
        cells = lives.batch[failed], _band(lives.ended[failed] - lives.started[failed]), lives.fault[failed]
        failures = tally((len(lives.batches), BANDS, len(lives.faults)), cells, lives.meters[failed])
        return self._days_by_the_end - self._days_through(max(first_day, lives.reporting.first_day) - 1), failures

    @cached_property
    def rate(self) -> np.ndarray:
        """The others' failures per day in service."""
        return self._rate_of(self._capped.sum(axis=2))

    @cached_property
    def fault_rates(self) -> np.ndarray:
        others = self._capped.sum(axis=0) - self._capped
        at_any_age = others.sum(axis=1, keepdims=True) + 1
        mix = others + MIX_PRIOR_FAILURES * at_any_age / at_any_age.sum(axis=2, keepdims=True)
        return self.rate[..., None] * mix / mix.sum(axis=2, keepdims=True)

    @cached_property
    def support(self) -> np.ndarray:
        """The failures on which `rate` rests."""
        return self.rate * (self.days.sum(axis=0) - self.days) + RATE_PRIOR_FAILURES

    @cached_property
    def has_peers(self) -> np.ndarray:
        return self.days.sum() > self.days.sum(axis=1)

    @cached_property
    def _capped(self) -> np.ndarray:
        """So that one bad batch does not hide the next."""
        counts = capped = self.failures.sum(axis=2)
        for _ in range(CAP_ROUNDS):
            capped = cap(counts, self._rate_of(capped) * self.days)
        return self.failures * (capped / counts.clip(1))[..., None]

    def _rate_of(self, counts: np.ndarray) -> np.ndarray:
        failures, days = counts.sum(axis=0) - counts, self.days.sum(axis=0) - self.days
        overall = (failures.sum(axis=1, keepdims=True) + 1) / days.sum(axis=1, keepdims=True).clip(1)
        nearness = NEIGHBOURLINESS ** abs(np.subtract.outer(np.arange(BANDS), np.arange(BANDS)))
        # Scaled so that the nearest band with any record counts in full, however far it is.
        nearest = (nearness * (days > 0)[..., None]).max(axis=1).clip(1e-300)
        nearby = (failures @ nearness / nearest + 1) / (days @ nearness / nearest + 1 / overall)
        return (failures + RATE_PRIOR_FAILURES) / (days + RATE_PRIOR_FAILURES / nearby)

    def _days_through(self, day: int) -> np.ndarray:
        lives, shape = self.lives, (len(self.lives.batches), BANDS)
        lived = (np.minimum(lives.ended, day) + 1 - lives.started).clip(0)
        band = _band(lived)
        reaching = tally(shape, (lives.batch, band), lives.meters)
        passed = reaching.sum(axis=1, keepdims=True) - reaching.cumsum(axis=1)
        in_last_band = tally(shape, (lives.batch, band), lives.meters * (lived - FIRST_DAYS[band]))
        return passed * np.diff(FIRST_DAYS, append=NEVER) + in_last_band


def cap(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    return np.minimum(seen, CAP_MULTIPLE * due + CAP_MARGIN)


_BAND_OF_AGE = FIRST_DAYS.searchsorted(np.arange(FIRST_DAYS[-1] + 1), side="right") - 1


def _band(ages: np.ndarray) -> np.ndarray:
    return _BAND_OF_AGE.take(ages, mode="clip")
