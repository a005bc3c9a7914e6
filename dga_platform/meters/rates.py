"""How often meters fail, by batch and age, and how many will soon."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import gammaln, xlogy

from dga_platform.meters.factors import DAYS_PER_YEAR, RUNNING
from dga_platform.series.days import day_numbers

HORIZON_DAYS = 90
PRIOR_FAILURES = (0.1, 1000.0)
# Band k holds the ages from EDGES[k] to just under EDGES[k + 1], in days.
EDGES = np.append(RUNNING.first_days, 1_000_000)
BANDS = len(RUNNING.labels)


@dataclass(frozen=True)
class Outlook:
    """`rates` has a row per batch and band that had meters at risk; `expected` one per batch in service."""

    rates: pd.DataFrame
    expected: pd.DataFrame


class Cohorts:
    """Meters counted by `manufacturer`, `batch`, `installed_on`, `failed_on` and whether the failure `counts`."""

    def __init__(self, cohorts: pd.DataFrame) -> None:
        by_batch = cohorts.groupby(["manufacturer", "batch"], dropna=False)
        self.batches, self.batch = by_batch.size().index.to_frame(index=False), by_batch.ngroup().to_numpy()
        self.installed = day_numbers(cohorts.installed_on)
        self.failed = day_numbers(cohorts.failed_on.fillna(pd.Timestamp("2262-01-01")))
        self.meters, self.counts = cohorts.meters.to_numpy(), cohorts.counts.to_numpy(bool)

    def outlook(self, day: pd.Timestamp, since: pd.Timestamp) -> Outlook | None:
        """From the days `since` to `day`, as known on `day`. None without both failures and meters in service."""
        today, start = day_numbers(pd.Series([day, since]))
        failed = self.counts & (self.failed >= start) & (self.failed <= today)
        serving = (self.installed <= today) & (self.failed > today)
        if not (failed.any() and serving.any()):
            return None
        entry = (start - self.installed).clip(0)
        leaving = np.maximum(entry, np.minimum(self.failed, today) + 1 - self.installed)
        exposure = (self._days_lived(leaving) - self._days_lived(entry)) / DAYS_PER_YEAR
        failures = self._per_band(self.failed - self.installed, self.meters * failed)
        rates, fleet = _smoothed_rates(failures, exposure, pd.factorize(self.batches.manufacturer.fillna(""))[0])

        age, batch, meters = today + 1 - self.installed[serving], self.batch[serving], self.meters[serving]
        hazard = _hazard_by(rates, batch, age + HORIZON_DAYS) - _hazard_by(rates, batch, age)
        expected = self.batches.assign(
            in_service=np.bincount(batch, meters, len(rates)).astype(int),
            expected_failures=np.bincount(batch, -np.expm1(-hazard) * meters, len(rates)),
            relative_rate=(rates * exposure).sum(axis=1) / (exposure @ fleet).clip(1e-12),
            recent_failures=failures.sum(axis=1).astype(int),
        )
        rows, bands = exposure.nonzero()
        table = self.batches.iloc[rows].assign(
            running_time=np.array(RUNNING.labels)[bands],
            meter_years=exposure[rows, bands],
            failures=failures[rows, bands].astype(int),
            failures_per_meter_year=rates[rows, bands],
        )
        return Outlook(table.reset_index(drop=True), expected[expected.in_service > 0].reset_index(drop=True))

    def _per_band(self, ages: np.ndarray, weights: np.ndarray) -> np.ndarray:
        cells = self.batch * BANDS + _band(ages)
        return np.bincount(cells, weights, len(self.batches) * BANDS).reshape(-1, BANDS)

    def _days_lived(self, ages: np.ndarray) -> np.ndarray:
        """Meter-days per batch and band, from installation up to each cohort's age."""
        reaching = self._per_band(ages, self.meters)
        passed = reaching.sum(axis=1, keepdims=True) - reaching.cumsum(axis=1)
        return passed * np.diff(EDGES) + self._per_band(ages, self.meters * (ages - EDGES[_band(ages)]))


def _smoothed_rates(failures: np.ndarray, exposure: np.ndarray, maker: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Yearly rates [batch, band], a product of effects from coarse to fine, and the fleet's own per band."""
    overall = failures.sum() / exposure.sum()
    fleet = overall * _relative_risk(failures.sum(axis=0), overall * exposure.sum(axis=0))
    # Ages that no meter has reached yet continue from the last that one has.
    oldest = np.flatnonzero(exposure.any(axis=0))[-1]
    fleet[oldest:] = fleet[oldest]
    rates = np.tile(fleet, (len(failures), 1))
    for group in (maker, np.arange(len(failures))):
        seen, due = (np.bincount(group, each.sum(axis=1)) for each in (failures, rates * exposure))
        rates *= _relative_risk(seen, due)[group, None]
    return rates * _relative_risk(failures, rates * exposure), fleet


def _relative_risk(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Seen over due, drawn towards 1 by the gamma prior under which the counts are likeliest."""
    counts, means = seen[due > 0], due[due > 0]

    def surprise(log_shape: float) -> float:
        shape = np.exp(log_shape)
        odds = means / (means + shape)
        return -(gammaln(counts + shape) - gammaln(shape) + shape * np.log1p(-odds) + xlogy(counts, odds)).sum()

    shape = np.exp(minimize_scalar(surprise, bounds=np.log(PRIOR_FAILURES), options={"xatol": 0.02}).x)
    return (seen + shape) / (due + shape)


def _hazard_by(rates: np.ndarray, batch: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """The cumulative hazard from installation up to each age."""
    whole = rates * np.diff(EDGES)
    before, band = np.pad(whole[:, :-1].cumsum(axis=1), ((0, 0), (1, 0))), _band(ages)
    return (before[batch, band] + rates[batch, band] * (ages - EDGES[band])) / DAYS_PER_YEAR


def _band(ages: np.ndarray) -> np.ndarray:
    return RUNNING.first_days.searchsorted(ages, side="right") - 1
