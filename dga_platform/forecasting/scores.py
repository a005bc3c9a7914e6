"""How forecasts are scored."""

import numpy as np
import pandas as pd

from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.windows import HORIZONS, QUANTILES, TARGETS

# Under this mean change in ppm a series is flat, and a ratio to "no change" says nothing.
FLAT = 0.02
# Percentage errors are taken of at least this many ppm, so that a true zero is safe.
SMALLEST_BASE = 1.0


def pinball(actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Twice the mean pinball loss of the three quantiles: the absolute error, for a forecast without a band."""
    miss = actual[..., None] - forecast
    return np.maximum(QUANTILES * miss, (QUANTILES - 1) * miss) @ np.full(len(QUANTILES), 2 / len(QUANTILES))


def outcomes(origins: Origins, forecast: np.ndarray) -> pd.DataFrame:
    """One row per forecast whose day has a measured value."""
    origin, gas, horizon = at = np.nonzero(~np.isnan(origins.actual + forecast[..., 1]))
    return pd.DataFrame(
        {
            "unit_id": pd.Categorical.from_codes(origins.unit[origin], origins.panel.unit_ids),
            "gas": pd.Categorical.from_codes(gas, TARGETS),
            "horizon_days": HORIZONS[horizon],
            "issued_on": origins.panel.days[origins.day[origin]],
            "last": origins.last[origin, gas],
            "actual": origins.actual[at],
            **dict(zip(("p10", "p50", "p90"), forecast[at].T, strict=True)),
        }
    )


def series_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """The scores of `outcomes` per unit, gas and horizon. The ratios are empty for a flat series."""
    error = (rows.actual - rows.p50).abs()
    grouped = rows.assign(
        error=error,
        squared=error**2,
        mape=100 * error / rows.actual.abs().clip(lower=SMALLEST_BASE),
        naive=(rows.actual - rows["last"]).abs(),
        loss=pinball(rows.actual.to_numpy(), rows[["p10", "p50", "p90"]].to_numpy()),
        in_band=rows.actual.between(rows.p10, rows.p90),
    ).groupby(["unit_id", "gas", "horizon_days"], observed=True)
    means = grouped[["error", "squared", "mape", "naive", "loss", "in_band"]].mean()
    naive = means.naive.where(means.naive > FLAT)
    return means.assign(
        forecasts=grouped.size(),
        rmse=np.sqrt(means.squared),
        error_ratio=means.error / naive,
        pinball_ratio=means.loss / naive,
    )[["forecasts", "mape", "rmse", "error_ratio", "pinball_ratio", "in_band"]].reset_index()


def summary(scores: pd.DataFrame, by: str | list[str] = "horizon_days") -> pd.DataFrame:
    """Series scores pooled: geometric means of the ratios, so that no series outweighs another."""
    ratios = ["error_ratio", "pinball_ratio"]
    logs = {name: np.log(scores[name].clip(lower=1e-3)) for name in ratios}
    grouped = scores.assign(**logs, inside=scores.in_band * scores.forecasts).groupby(by, observed=True, sort=False)
    pooled = grouped[["mape", "rmse"]].mean().join(np.exp(grouped[ratios].mean()))
    return pooled.assign(in_band=grouped.inside.sum() / grouped.forecasts.sum())


def naive_errors(origins: Origins) -> np.ndarray:
    """[origins, gases, horizons]: the mean error of "no change" on that series, over all of these origins."""
    errors = np.abs(origins.actual - origins.last[..., None])
    totals, counts = np.zeros((2, len(origins.panel.unit_ids), *errors.shape[1:]))
    np.add.at(totals, origins.unit, np.nan_to_num(errors))
    np.add.at(counts, origins.unit, ~np.isnan(errors))
    return (totals / np.maximum(counts, 1))[origins.unit]
