"""The two things that a search can tune. Each trains on earlier days and is judged on later ones."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dga_platform.forecasting import recipe, scores
from dga_platform.forecasting.fleet import FleetLstm
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.unit_lstm import UnitLstm


@dataclass(frozen=True)
class UnitProblem:
    """The paper's LSTM of one unit and gas, by its scaled mean squared error one day ahead."""

    training: tuple[np.ndarray, np.ndarray]
    validation: tuple[np.ndarray, np.ndarray]

    @property
    def default(self) -> Hyperparameters:
        return UnitLstm.default

    @classmethod
    def of_unit(cls, ppm: np.ndarray) -> dict[int, Self]:
        """A problem for each gas of ppm[days, 7] that varies, split in the paper's proportion."""
        split = len(ppm) * recipe.TRAIN_DAYS // recipe.RECIPE_DAYS
        gases = np.flatnonzero(recipe.learnable(ppm[:split]))
        if not len(gases):
            return {}
        earlier = recipe.prepare(ppm[:split])
        whole = np.concatenate([earlier, recipe.prepare(ppm)[split:]])
        problems = {}
        for gas in gases[np.ptp(earlier[:, gases], axis=0) > 0]:
            scaled = recipe.Scaling.of(earlier, gas).scale(whole)
            later = scaled[split - recipe.LOOKBACK :]
            problems[int(gas)] = cls(recipe.pairs(scaled[:split], [1]), recipe.pairs(later, [1]))
        return problems

    def losses(self, size: Hyperparameters, epochs: Sequence[int]) -> Iterator[float]:
        model, (windows, outcomes) = UnitLstm(size), self.validation
        for epoch in model.epochs(*self.training):
            if epoch in epochs:
                yield float(np.mean((model.predict(windows) - outcomes) ** 2))

    def checksum(self) -> str:
        return _checksum(*self.training, *self.validation)


@dataclass(frozen=True)
class FleetProblem:
    """The fleet LSTM, by its pinball loss relative to "no change", over all series and horizons."""

    training: Origins
    validation: Origins

    @property
    def default(self) -> Hyperparameters:
        return FleetLstm.default

    def losses(self, size: Hyperparameters, epochs: Sequence[int]) -> Iterator[float]:
        model = FleetLstm(size)
        for epoch in model.epochs(self.training):
            if epoch in epochs:
                rows = scores.outcomes(self.validation, model.predict(self.validation))
                yield float(scores.summary(scores.series_scores(rows)).pinball_ratio.mean())

    def checksum(self) -> str:
        return _checksum(*(a for part in (self.training, self.validation) for a in (*part.features, part.actual)))


def _checksum(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]
