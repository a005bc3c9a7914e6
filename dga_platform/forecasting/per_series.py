"""The paper's recipe as a forecaster: one regressor for each unit and gas."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dga_platform.forecasting import recipe, storage
from dga_platform.forecasting.baselines import NoChange
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.recipe import Fill, Regressor, Scaling
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.unit_lstm import UnitLstm
from dga_platform.forecasting.windows import HORIZONS, QUANTILES, TARGETS, completed
from dga_platform.imputation.paper import paper_bpmf

Series = tuple[str, str]  # a unit and a gas


@dataclass(frozen=True)
class Fitted:
    scaling: Scaling
    regressor: Any
    reach: np.ndarray  # ppm per horizon: 80% of its errors on the training days were smaller


class PerSeries:
    """It answers for the series that had days enough, at the given horizons, and is NaN elsewhere."""

    def __init__(
        self,
        name: str,
        regressor: Callable[[Series], Regressor],
        *,
        select: bool = True,
        horizons: Sequence[int] = tuple(HORIZONS.tolist()),
        days: int = recipe.RECIPE_DAYS,
        fill: Fill = paper_bpmf,
        only: Collection[Series] | None = None,
    ) -> None:
        self.name, self.regressor, self.select, self.horizons = name, regressor, select, list(horizons)
        self.days, self.fill, self.only = days, fill, only
        self.fitted: dict[Series, Fitted] = {}

    def fit(self, origins: Origins) -> Self:
        """Learn from the last `days` days of the origins' panel, for the origins' units."""
        for unit in np.unique(origins.unit):
            ppm = recipe.recent_days(origins.panel, unit, self.days)
            if not recipe.learnable(ppm).any():
                continue
            prepared = recipe.prepare(ppm, self.fill)
            for gas in np.flatnonzero(recipe.learnable(ppm)).tolist():
                series = origins.panel.unit_ids[unit], TARGETS[gas]
                if self.only is None or series in self.only:
                    scaling = Scaling.of(prepared, gas, select=self.select)
                    windows, outcomes = recipe.pairs(scaling.scale(prepared), self.horizons)
                    regressor = self.regressor(series).fit(windows, outcomes)
                    errors = np.abs(regressor.predict(windows) - outcomes) * scaling.span[0]
                    self.fitted[series] = Fitted(scaling, regressor, np.quantile(errors, np.ptp(QUANTILES), axis=0))
        return self

    def predict(self, origins: Origins) -> np.ndarray:
        recent = _carried_forward(origins.windows(completed(origins.panel)))
        naive = NoChange().predict(origins)
        forecast = np.full(naive.shape, np.nan)
        horizons = np.searchsorted(HORIZONS, self.horizons)
        unit_ids = np.array(origins.panel.unit_ids)[origins.unit]
        for (unit_id, name), fitted in self.fitted.items():
            gas, windows = TARGETS.index(name), fitted.scaling.scale(recent)
            rows = np.flatnonzero((unit_ids == unit_id) & ~np.isnan(windows).any(axis=(1, 2)))
            if len(rows):
                at = rows[:, None], gas, horizons
                median = fitted.scaling.restore(fitted.regressor.predict(windows[rows]))
                # Errors on the training days flatter a model, so the band is no narrower than that of "no change".
                reach = np.maximum(fitted.reach, naive[..., 2][at] - naive[..., 1][at])
                forecast[at] = median[..., None] + reach[..., None] * np.sign(QUANTILES - 0.5)
        return np.maximum(forecast, 0)


class PaperLstm(PerSeries):
    """With the paper's LSTM, of the tuned size where `sizes` has one."""

    def __init__(self, sizes: Mapping[Series, Hyperparameters] | None = None, **options: Any) -> None:
        self.sizes = sizes or {}
        super().__init__("pcc_lstm" if options.get("select", True) else "lstm", self._network, **options)

    def _network(self, series: Series) -> UnitLstm:
        return UnitLstm(self.sizes.get(series))

    def to_bytes(self) -> bytes:
        groups = {}
        for at, fitted in enumerate(self.fitted.values()):
            groups[f"weights {at}"] = fitted.regressor.weights
            groups[f"scaling {at}"] = vars(fitted.scaling) | {"reach": fitted.reach}
        return storage.pack([[*series, fitted.regressor.size] for series, fitted in self.fitted.items()], groups)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        described, groups = storage.unpack(content)
        model = cls()
        for at, (unit_id, gas, size) in enumerate(described):
            reach = groups[f"scaling {at}"].pop("reach")
            scaling = Scaling(**groups[f"scaling {at}"])
            network = UnitLstm(Hyperparameters(*size)).load(groups[f"weights {at}"], len(scaling.inputs), len(reach))
            model.fitted[unit_id, gas] = Fitted(scaling, network, reach)
        return model


def _carried_forward(windows: np.ndarray) -> np.ndarray:
    """[origins, LOOKBACK, gases], oldest first. A day that has no value yet repeats the one before it."""
    oldest_first = windows[..., ::-1]
    source = np.maximum.accumulate(np.where(np.isnan(oldest_first), 0, np.arange(windows.shape[-1])), axis=-1)
    return np.take_along_axis(oldest_first, source[..., -recipe.LOOKBACK :], axis=-1).mT
