"""BPMF with a prior over time, fitted by Gibbs sampling.

    value[day, column] = loadings[column] · factors[day] + the column's own random walk + its own noise

Slow factors walk at random with a drift; fast ones are new each day, like the noise that a monitor's gases share.
The cosine transform over the days makes the rows of a random walk independent, so there the model is ordinary BPMF
with a known weight on each row, and a column's own walk is integrated out instead of sampled.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from dga_platform.imputation.conjugate import draw_gaussian, draw_gaussian_wishart, draw_rows, evidence
from dga_platform.imputation.smoother import Walk

SEED = 0
STEP_TO_NOISE = np.geomspace(1e-3, 10, 13)  # the variance ratios that a column's own walk may have, equally likely
LEAST_CHANGE_PPM = 1e-4  # gives a constant column a scale
LASTING_CORRELATION = 0.95  # how gases move together changes over months, so the fitted ties are trusted a little less

# Priors, in units of a column's root mean square change from row to row.
OWN_PRIOR_ROWS, OWN_PRIOR_VARIANCE = 4.0, 0.3
LOADING_SPREAD, LOADING_STRENGTH = 0.15, 10.0
FACTOR_STRENGTH = 10.0


@dataclass(frozen=True)
class Effort:
    """The size of a fit."""

    rows: int
    slow_factors: int
    fast_factors: int
    burn_in: int
    sweeps: int


class Chain:
    """The sampler's state for a batch of matrices of one shape, in the frequency domain."""

    def __init__(self, batch: int, days: int, columns: int, effort: Effort) -> None:
        self.rng = np.random.default_rng(SEED)
        self.slow, fast = min(effort.slow_factors, columns), min(effort.fast_factors, columns)
        # A walk's coefficient times its frequency's `rate` has the law of a daily step.
        self.rate = 2 * np.sin(np.pi * np.arange(1, days) / (2 * days))
        self.ramp = _spectrum(np.arange(days, dtype=float)) * self.rate
        self.own_noise = 1 / (2 + STEP_TO_NOISE)
        self.own_step = STEP_TO_NOISE * self.own_noise
        self.own_weights = 1 / (self.own_noise[:, None] + self.own_step[:, None] / self.rate**2)

        rank = self.slow + fast
        self.loadings = np.tile(LOADING_SPREAD * self.rng.standard_normal((rank, columns)), (batch, 1, 1))
        self.slow_prior = np.zeros((batch, self.slow)), np.tile(np.eye(self.slow), (batch, 1, 1))
        self.fast_precision = np.tile(np.eye(fast), (batch, 1, 1))
        self.own_shape = np.full((batch, columns), len(STEP_TO_NOISE) // 2)
        self.own_variance = np.full((batch, columns), OWN_PRIOR_VARIANCE)

    def sweep(self, spectrum: np.ndarray) -> None:
        """Draw every unknown once, given the matrices' spectrum[batch, columns, frequencies]."""
        weights = self.own_weights[self.own_shape] / self.own_variance[..., None]
        factors = self._draw_factors(spectrum, weights)
        steps, fast = factors[:, : self.slow] * self.rate, factors[:, self.slow :]
        self.slow_prior = draw_gaussian_wishart(steps, self.rng, strength=FACTOR_STRENGTH, design=self.ramp)
        _, self.fast_precision = draw_gaussian_wishart(fast, self.rng, strength=FACTOR_STRENGTH, design=0 * self.ramp)
        prior = draw_gaussian_wishart(self.loadings, self.rng, LOADING_SPREAD, LOADING_STRENGTH)
        self.loadings = draw_rows(spectrum.mT, weights.mT, factors, prior, self.rng)
        self._draw_own(spectrum - self.loadings.mT @ factors)

    def _draw_factors(self, spectrum: np.ndarray, weights: np.ndarray) -> np.ndarray:
        slow, (drift, step_precision) = self.slow, self.slow_prior
        precision, linear = evidence(spectrum, weights, self.loadings)
        precision[:, :slow, :slow] += step_precision[..., None] * self.rate**2
        precision[:, slow:, slow:] += self.fast_precision[..., None]
        linear[:, :slow] += step_precision @ drift[..., None] * (self.rate * self.ramp)
        return draw_gaussian(precision, linear, self.rng)

    def _draw_own(self, residual: np.ndarray) -> None:
        """Draw each column's step-to-noise ratio with its variance integrated out, then that variance."""
        freedom = OWN_PRIOR_ROWS + len(self.rate)
        squares = OWN_PRIOR_ROWS * OWN_PRIOR_VARIANCE + residual**2 @ self.own_weights.T
        log_odds = (np.log(self.own_weights).sum(axis=1) - freedom * np.log(squares)) / 2
        self.own_shape = (log_odds + self.rng.gumbel(size=log_odds.shape[1:])).argmax(axis=2)
        chosen = np.take_along_axis(squares, self.own_shape[..., None], axis=2)[..., 0]
        self.own_variance = chosen / self.rng.chisquare(freedom, size=chosen.shape[1])

    def walk(self) -> Walk:
        """The covariances at this draw. The drift is left out: the values at both ends of a gap overrule it."""
        slow, fast = self.loadings[:, : self.slow], self.loadings[:, self.slow :]
        _, step_precision = self.slow_prior
        own = self.own_variance[..., None] * np.eye(slow.shape[2])
        return Walk(
            step=slow.mT @ np.linalg.solve(step_precision, slow) + own * self.own_step[self.own_shape, None],
            noise=fast.mT @ np.linalg.solve(self.fast_precision, fast) + own * self.own_noise[self.own_shape, None],
        )


def fit_walk(rows: np.ndarray, days: np.ndarray, effort: Effort) -> Walk:
    """The posterior mean law of complete rows[batch, count, columns], seen on days[batch, count]; count is at least 2.

    A matrix's result does not depend on the rest of the batch.
    """
    batch, count, columns = rows.shape
    spacing = np.diff(days, axis=1)[..., None]
    mean_spacing = spacing.mean(axis=1, keepdims=True)
    # The rows are closed up, so the trend of the days left out is removed: it would pass for one step in every column.
    changes = np.diff(rows, axis=1)
    changes -= (
        (spacing - np.median(spacing, axis=1, keepdims=True)) * changes.mean(axis=1, keepdims=True) / mean_spacing
    )
    scale = np.maximum(np.sqrt((changes**2).mean(axis=1, keepdims=True)), LEAST_CHANGE_PPM)
    spectrum = _spectrum(np.cumulative_sum(changes / scale, axis=1, include_initial=True).mT)

    chain, draws = Chain(batch, count, columns, effort), []
    for sweep in range(effort.burn_in + effort.sweeps):
        chain.sweep(spectrum)
        if sweep >= effort.burn_in:
            draws.append(chain.walk())
    step, noise = np.mean(draws, axis=0) * (scale * scale.mT)
    return Walk(step * np.where(np.eye(columns), 1, LASTING_CORRELATION) / mean_spacing, noise)


def _spectrum(series: np.ndarray) -> np.ndarray:
    """Cosine coefficients along the last axis, without the constant: the level itself has a flat prior."""
    return np.ascontiguousarray(dct(series, norm="ortho")[..., 1:])
