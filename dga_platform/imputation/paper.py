"""BPMF as Cheng, Li, Guo and Zhang apply it to dissolved gases: days are unordered rows of a low-rank matrix."""

import numpy as np

from dga_platform.imputation.conjugate import draw_gaussian_wishart, draw_rows


def paper_bpmf(values: np.ndarray, rank: int = 4, sweeps: int = 1000, seed: int = 0) -> np.ndarray:
    """Fill the NaNs of values[..., days, columns] with their posterior mean; a column with no value stays NaN.

    Columns are standardised and the noise precision is sampled too. The first fifth of the sweeps is burn-in.
    """
    if not np.isnan(values).any():
        return values.copy()
    masked = np.ma.masked_invalid(values.reshape(-1, *values.shape[-2:]).astype(float).mT)
    centre = masked.mean(axis=2, keepdims=True).filled(np.nan)
    scale = masked.std(axis=2, keepdims=True).filled(0)
    known = ~np.ma.getmaskarray(masked)
    standard = ((masked - centre) / np.where(scale > 0, scale, 1)).filled(0)
    batch, columns, days = standard.shape

    rng = np.random.default_rng(seed)
    factors = np.zeros((batch, rank, days))
    loadings = np.tile(rng.standard_normal((rank, columns)), (batch, 1, 1))
    weights, total, burn_in = known * 1.0, np.zeros_like(standard), sweeps // 5
    freedom = 2 + known.sum(axis=(1, 2))
    for sweep in range(sweeps):
        factors = draw_rows(standard, weights, loadings, draw_gaussian_wishart(factors, rng), rng)
        loadings = draw_rows(standard.mT, weights.mT, factors, draw_gaussian_wishart(loadings, rng), rng)
        fitted = loadings.mT @ factors
        squares = 2 + (known * (standard - fitted) ** 2).sum(axis=(1, 2))
        # Wilson and Hilferty's chi-square: one shared normal draw serves every matrix's own degrees of freedom.
        chi_square = freedom * (1 - 2 / (9 * freedom) + rng.standard_normal() * np.sqrt(2 / (9 * freedom))) ** 3
        weights = known * (np.maximum(chi_square, 1e-6) / squares)[:, None, None]
        if sweep >= burn_in:
            total += fitted
    estimate = np.maximum(centre + scale * total / (sweeps - burn_in), 0)
    return np.where(np.isnan(values), estimate.mT.reshape(values.shape), values)
