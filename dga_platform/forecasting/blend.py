"""The default forecaster: candidates are backtested on the newest past, blended on the result, and calibrated."""

import itertools
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Self

import numpy as np
import pandas as pd

from dga_platform.forecasting import scores, storage
from dga_platform.forecasting.baselines import NoChange, SmoothedTrend, steady_climb
from dga_platform.forecasting.features import STEP_AGES
from dga_platform.forecasting.fleet import FleetDense, FleetLstm
from dga_platform.forecasting.origins import Forecaster, Origins
from dga_platform.forecasting.settings import ForecastSettings, Hyperparameters
from dga_platform.forecasting.windows import HORIZONS, QUANTILES
from dga_platform.series.history import Panel

TRAINING_DAYS = 1461
MOST_ORIGINS = 12_000
LONGEST_BACKTEST = 365
FEWEST_TO_BACKTEST, FEWEST_FOR_NETWORKS = 20, 150  # origins
SHARES = 8  # blends are made of eighths
PRIOR = {"no_change": 0.01, "smoothed_trend": 1.0, "fleet_dense": 4.0, "fleet_lstm": 4.0}
FAMILIAR_SHARE = 0.995
SIMPLE = {each.name: each for each in (NoChange(), SmoothedTrend())}


class Blend:
    """Before it is fitted, and for a series with thin history or an unfamiliar move, it is the simple model."""

    def __init__(
        self, candidates: Sequence[str] = ForecastSettings().candidates, lstm_size: Hyperparameters | None = None
    ) -> None:
        self.candidates, self.lstm_size = list(dict.fromkeys(candidates)), lstm_size
        self.simple = SIMPLE[NoChange.name if self.candidates == [NoChange.name] else SmoothedTrend.name]
        self.members: dict[str, Any] = {self.simple.name: self.simple}
        self.shares = np.ones((1, len(HORIZONS)))
        self.widening = np.ones(len(HORIZONS))
        self.familiar = np.ones(1)
        self.metrics: dict[str, Any] = {"reason": f"too little history to backtest, so {self.simple.name} publishes"}

    @property
    def name(self) -> str:
        return "fleet_blend" if len(self.members) > 1 else next(iter(self.members))

    def fit(self, origins: Origins) -> Self:
        earlier, later = backtest_split(origins)
        names = [name for name in self.candidates if name in SIMPLE or len(earlier) >= FEWEST_FOR_NETWORKS]
        if not names or len(later) < FEWEST_TO_BACKTEST:
            return self
        members = {name: self._candidate(name).fit(earlier) for name in names}
        tried = np.stack([member.predict(later) for member in members.values()])
        naive = scores.naive_errors(later)
        scored = ~np.isnan(later.actual + tried[0, ..., 1]) & (naive > scores.FLAT) & later.established[..., None]
        prior = np.array([PRIOR[name] for name in names])
        shares = np.empty((len(names), len(HORIZONS)))
        for at, days in enumerate(HORIZONS):
            rows = scored[..., at]
            forecasts, actual = tried[..., at, :][:, rows], later.actual[..., at][rows]
            shares[:, at] = best_shares(forecasts, actual, naive[..., at][rows], prior / prior.sum())
            # The networks then go on to learn from these days too, which makes up about half of their shortfall.
            self.widening[at] = np.sqrt(widening(np.tensordot(shares[:, at], forecasts, 1), actual, days))

        self.familiar = np.quantile(excursion(origins), [FAMILIAR_SHARE]).clip(min=1)
        used = shares.sum(axis=1) > 0
        self.shares = shares[used]
        self.members = {name: members[name].fit(origins) for name in itertools.compress(names, used)}
        backtests = dict(zip(names, tried, strict=True)) | {"published": self._combine(tried[used])}
        self.metrics = self._account(later, backtests)
        return self

    def predict(self, origins: Origins) -> np.ndarray:
        blended = self._combine(np.stack([member.predict(origins) for member in self.members.values()]))
        doubt = self._doubt(origins)[..., None, None]
        return (1 - doubt) * blended + doubt * self.simple.predict(origins)

    def names(self, origins: Origins) -> np.ndarray:
        """[origins, gases]: the model behind each forecast."""
        return np.where(self._doubt(origins) < 0.9, self.name, self.simple.name)

    def to_bytes(self) -> bytes:
        weights = {name: member.weights for name, member in self.members.items() if name not in SIMPLE}
        blend = {"shares": self.shares, "widening": self.widening, "familiar": self.familiar}
        return storage.pack([self.candidates, self.lstm_size, list(self.members)], weights | {"blend": blend})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        (candidates, size, members), groups = storage.unpack(content)
        blend = cls(candidates, size and Hyperparameters(*size))
        blend.members = {name: blend._candidate(name, groups[name]) for name in members}
        blend.shares, blend.widening, blend.familiar = itemgetter("shares", "widening", "familiar")(groups["blend"])
        return blend

    def _candidate(self, name: str, weights: dict[str, np.ndarray] | None = None) -> Forecaster:
        if name in SIMPLE:
            return SIMPLE[name]
        return FleetLstm(self.lstm_size, weights) if name == FleetLstm.name else FleetDense(None, weights)

    def _doubt(self, origins: Origins) -> np.ndarray:
        """The simple model's share. A network that has only seen calm gas would expect a fault's rise to fall back."""
        unfamiliar = np.clip(2 * (excursion(origins) / self.familiar - 1), 0, 1)
        return np.where(origins.established, np.maximum(unfamiliar, steady_climb(origins)[1]), 1)

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        mixed = (forecasts * self.shares[:, None, None, :, None]).sum(axis=0)
        median = mixed[..., 1:2]
        return np.maximum(median + (mixed - median) * self.widening[:, None], 0)

    def _account(self, later: Origins, backtests: dict[str, np.ndarray]) -> dict[str, Any]:
        first, last = later.panel.days[later.day[[0, -1]]]
        shares = pd.DataFrame(self.shares, list(self.members), HORIZONS)
        chosen = ", ".join(f"{name} {share:.0%}" for name, share in shares.mean(axis=1).items())
        pooled = {
            name: scores.summary(scores.series_scores(scores.outcomes(later, f))) for name, f in backtests.items()
        }
        untried = [name for name in self.candidates if name not in backtests]
        return {
            "reason": f"{chosen}: the blend with the least pinball loss on {len(later):,} unit-days "
            f"from {first:%F} to {last:%F}, which the candidates had not seen"
            + (f"; too little history for {' or '.join(untried)}" if untried else ""),
            "shares": shares.to_dict("index"),
            "band_widening": pd.Series(self.widening, HORIZONS).round(3).to_dict(),
            "backtest": {name: table.drop(columns="rmse").round(3).to_dict() for name, table in pooled.items()},
        }


def excursion(origins: Origins) -> np.ndarray:
    """[origins, gases]: how far the series has moved in the last four weeks, in units of its noise."""
    return np.abs(origins.features.paths[:, :, 0, STEP_AGES < 28]).max(axis=-1)


def training_origins(panel: Panel) -> Origins:
    return Origins.sample(panel, MOST_ORIGINS, first_day=len(panel.days) - TRAINING_DAYS)


def backtest_split(origins: Origins) -> tuple[Origins, Origins]:
    """The newest third, a year at the most, and the origins whose outcomes were all known before it."""
    if not len(origins):
        return origins, origins
    start = max(np.quantile(origins.day, 2 / 3), origins.day[-1] - LONGEST_BACKTEST)
    origins.features  # noqa: B018  # computed once, for both parts and the final fit
    return origins.take(origins.day + HORIZONS[-1] <= start), origins.take(origins.day >= start)


def best_shares(forecasts: np.ndarray, actual: np.ndarray, naive: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Shares of forecasts[candidates, rows, 3] that minimise pinball loss. The fewer the rows, the nearer the prior."""
    count = len(prior)
    picks = itertools.combinations_with_replacement(range(count), SHARES)
    blends = np.array([np.bincount(pick, minlength=count) for pick in picks]) / SHARES
    relative = (forecasts - actual[:, None]) / naive[:, None]
    losses = np.array([scores.pinball(np.zeros(1), np.tensordot(blend, relative, 1)).sum() for blend in blends])
    return blends[np.argmin(losses + 3 * np.sqrt(len(actual) + 1) * ((blends - prior) ** 2).sum(axis=1))]


def widening(forecast: np.ndarray, actual: np.ndarray, days: int) -> float:
    """The factor that would have made the band hold 80% of these outcomes; nearer 1 while they are few."""
    if not len(actual):
        return 1.0
    low, median, high = forecast.T
    needed = np.abs(actual - median) / np.maximum(np.where(actual > median, high - median, median - low), 1e-9)
    factor = np.clip(np.quantile(needed, QUANTILES[-1] - QUANTILES[0]), 0.5, 3)
    # Forecasts from neighbouring days share most of their error, the more so the further they reach.
    return float(factor ** (len(actual) / (len(actual) + 30 * days)))
