"""One network for every unit and gas. It reads a series' recent paths and chooses how to weigh them.

The median is a weighted sum of the paths, with weights that the network sets for each series and day. So it scales
with the series, and can follow a level or a slope that it never saw in training.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import nn

from dga_platform.forecasting.features import STEP_AGES
from dga_platform.forecasting.layers import (
    TwoLayerLstm,
    initialise,
    load_weights,
    one_thread,
    weights_of,
)
from dga_platform.forecasting.origins import Origins, in_ppm
from dga_platform.forecasting.scores import FLAT, naive_errors
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.windows import HORIZONS, QUANTILES

SERIES_PER_EPOCH = SERIES_PER_PASS = 1024
MOST_PASSES = 10  # over a small fleet's series, or the network would learn them by heart
WIDTH = 64
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.4
MIRRORED_SHARE, JITTER = 0.3, 0.2
# Far horizons have the fewest independent outcomes, so they would be the first to overfit.
HORIZON_WEIGHTS = np.array([2, 1, 0.6, 0.4])
# How readily each horizon weighs each step of each path: old steps and other series count for less.
_REACH = HORIZONS[:, None, None] + 2
STEP_PRIOR = (_REACH / (_REACH + STEP_AGES) * np.array([1, 0.3, 0.3, 0.3])[:, None]).reshape(len(HORIZONS), -1)


class FleetNetwork(nn.Module):
    def __init__(self, paths: torch.Size, context: int, size: Hyperparameters, *, recurrent: bool) -> None:
        super().__init__()
        self.lstm = TwoLayerLstm(paths[0], size) if recurrent else None
        inputs = context + (size.second_layer if recurrent else 0)
        self.body = nn.Sequential(nn.Linear(inputs, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.band = nn.Linear(WIDTH, len(HORIZONS) * len(QUANTILES))
        self.weights = nn.Linear(WIDTH, STEP_PRIOR.size)
        self.prior = torch.tensor(STEP_PRIOR).float()
        initialise(self, seed=int(recurrent))
        for layer in (self.band, self.weights):  # start near "no change"
            layer.weight.data *= 0.1
            layer.bias.data.zero_()

    def forward(self, paths: torch.Tensor, spread: torch.Tensor, *context: torch.Tensor) -> torch.Tensor:
        """Changes[series, horizons, quantiles], in units of each horizon's spread."""
        if self.lstm:
            context = (*context, self.lstm(torch.asinh(paths / spread[:, 1, None, None]).mT.flip(1)))
        hidden = self.body(torch.cat(context, dim=1))
        below, shift, above = self.band(hidden).unflatten(1, (len(QUANTILES), -1)).unbind(1)
        weights = self.weights(hidden).unflatten(1, STEP_PRIOR.shape) * self.prior
        median = shift + (weights * paths.flatten(1)[:, None]).sum(dim=2) / spread
        reach = nn.functional.softplus
        return torch.stack([median - reach(below + 0.6), median, median + reach(above + 0.6)], dim=2)


class FleetLstm:
    """A two-layer LSTM over the paths, trained on pinball loss. Fitting it again goes on from what it has learned."""

    name = "fleet_lstm"
    recurrent = True
    default = Hyperparameters(first_layer=16, second_layer=16, batch_size=256, epochs=150)

    def __init__(self, size: Hyperparameters | None = None, weights: dict[str, np.ndarray] | None = None) -> None:
        self.size = size or self.default
        self.weights = weights or {}
        self._loaded: FleetNetwork | None = None

    def fit(self, origins: Origins) -> Self:
        for _ in self.epochs(origins):
            pass
        return self

    def epochs(self, origins: Origins) -> Iterator[int]:
        """Train, pausing after each epoch, when `predict` may be called."""
        inputs = _inputs(origins)
        target, importance = _targets(origins)
        usable = importance.any(dim=1).nonzero()[:, 0]
        if not len(usable):
            return
        network = self._network(inputs)
        per_epoch = min(SERIES_PER_EPOCH, MOST_PASSES * len(usable) / self.default.epochs)
        steps = max(round(per_epoch * self.size.epochs / self.size.batch_size), 10)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.15)
        generator = torch.Generator().manual_seed(int(self.recurrent))
        for epoch, share in enumerate(np.array_split(range(steps), self.size.epochs), start=1):
            with one_thread():
                for _ in share:
                    batch = usable[torch.randint(len(usable), (self.size.batch_size,), generator=generator)]
                    loss = _loss(network, [each[batch] for each in (*inputs, target, importance)], generator)
                    optimiser.zero_grad()
                    loss.backward()
                    nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                    optimiser.step()
                    schedule.step()
            self.weights, self._loaded = weights_of(network), None
            yield epoch

    def predict(self, origins: Origins) -> np.ndarray:
        inputs, spread = _inputs(origins), origins.features.spread
        # Double precision keeps a series' published digits the same in a batch of any size.
        network = self._loaded = self._loaded or self._network(inputs).double()
        with torch.inference_mode(), one_thread():
            passes = zip(*(each.split(SERIES_PER_PASS) for each in inputs), strict=True)
            change = torch.cat([network(*(each.double() for each in part)) for part in passes]).numpy()
        return in_ppm(origins, change.reshape(*spread.shape, -1) * spread[..., None])

    def _network(self, inputs: list[torch.Tensor]) -> FleetNetwork:
        paths, _, shape, direction = inputs
        context = shape.shape[1] + direction.shape[1]
        network = FleetNetwork(paths.shape[1:], context, self.size, recurrent=self.recurrent)
        if self.weights:
            load_weights(network, self.weights)
        return network


class FleetDense(FleetLstm):
    """The same without the LSTM: the weights depend on the series' statistics alone."""

    name = "fleet_dense"
    recurrent = False


def _loss(network: FleetNetwork, batch: list[torch.Tensor], generator: torch.Generator) -> torch.Tensor:
    paths, spread, shape, direction, target, importance = batch
    # Mirror images, marked as such, teach what rises and falls have in common.
    sign = torch.where(torch.rand(len(paths), 1, generator=generator) < MIRRORED_SHARE, -1.0, 1.0)
    direction = direction + JITTER * torch.randn(direction.shape, generator=generator)
    miss = (target * sign)[..., None] - network(paths * sign[..., None], spread, shape, direction * sign)
    return (miss * (torch.tensor(QUANTILES).float() - (miss < 0).float()) * importance[..., None]).mean()


def _inputs(origins: Origins) -> list[torch.Tensor]:
    features = origins.features
    upright = np.pad(features.direction, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    return [_by_series(each) for each in (features.paths, features.spread, features.shape, upright)]


def _targets(origins: Origins) -> tuple[torch.Tensor, torch.Tensor]:
    """Each change in units of its spread, and a weight that makes its error count relative to "no change"."""
    scale = origins.features.noise[..., None] * origins.features.spread
    change, naive = (origins.actual - origins.last[..., None]) / scale, naive_errors(origins)
    importance = np.where(np.isnan(change) | (naive <= FLAT), 0, np.clip(scale / (naive + 1e-9), 0.2, 3))
    return _by_series(np.nan_to_num(change)), _by_series(importance * HORIZON_WEIGHTS)


def _by_series(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).float().flatten(0, 1)
