"""One network for every unit and gas. It reads a series' recent paths and chooses how to weigh them.

The median is a weighted sum of the paths, with weights that the network sets for each series and day. So it scales
with the series, and can follow a level or a slope that it never saw in training.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import nn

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

SERIES_PER_EPOCH = 1024
SERIES_PER_PASS = 1024
K = dict(lr=4e-3, width=64, mirrored=0.3, wd=0.05, relr=1.0, resteps=1.0, seed=0, passes=8, wt=3, flag=1, sig=0)


class FleetNetwork(nn.Module):
    def __init__(self, paths: torch.Size, context: int, size: Hyperparameters, *, recurrent: bool) -> None:
        super().__init__()
        width = K["width"]
        self.lstm = TwoLayerLstm(paths[0], size) if recurrent else None
        inputs = context + (size.second_layer if recurrent else K["sig"] * paths.numel())
        self.body = nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())
        self.band = nn.Linear(width, len(HORIZONS) * 3)
        self.weights = nn.Linear(width, len(HORIZONS) * paths.numel())
        initialise(self, seed=int(recurrent) + K["seed"])
        for layer in (self.band, self.weights):  # start near "no change"
            layer.weight.data *= 0.1
            layer.bias.data.zero_()

    def forward(self, paths: torch.Tensor, spread: torch.Tensor, *context: torch.Tensor) -> torch.Tensor:
        """Changes[series, horizons, quantiles], in units of each horizon's spread."""
        if self.lstm:
            context = (*context, self.lstm(torch.asinh(paths / spread[:, 1, None, None]).mT.flip(1)))
        elif K["sig"]:
            context = (*context, torch.asinh(paths / spread[:, 1, None, None]).flatten(1))
        hidden = self.body(torch.cat(context, dim=1))
        below, shift, above = self.band(hidden).unflatten(1, (3, -1)).unbind(1)
        weights = self.weights(hidden).unflatten(1, (len(HORIZONS), -1))
        median = shift + 0.2 * (weights * paths.flatten(1)[:, None]).sum(dim=2) / spread
        reach = nn.functional.softplus
        return torch.stack([median - reach(below + 0.6), median, median + reach(above + 0.6)], dim=2)


class FleetLstm:
    """A two-layer LSTM over the paths, trained on pinball loss. Fitting it again goes on from what it has learned."""

    name = "fleet_lstm"
    recurrent = True
    default = Hyperparameters(first_layer=24, second_layer=24, batch_size=256, epochs=120)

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
        # A small fleet gets shorter epochs, or the network would learn it by heart.
        per_epoch = min(SERIES_PER_EPOCH, K["passes"] * len(usable) / self.default.epochs)
        lr = K["lr"]
        if self.weights:
            per_epoch *= K["resteps"]
            lr *= K["relr"]
        steps = max(round(per_epoch * self.size.epochs / self.size.batch_size), 10)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=K["wd"], fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, lr, total_steps=steps, pct_start=0.15)
        generator, quantiles = torch.Generator().manual_seed(len(usable) + K["seed"]), torch.tensor(QUANTILES).float()
        for epoch, share in enumerate(np.array_split(range(steps), self.size.epochs), start=1):
            with one_thread():
                for _ in share:
                    batch = usable[torch.randint(len(usable), (self.size.batch_size,), generator=generator)]
                    # Mirror images, marked as such, teach what rises and falls have in common.
                    sign = torch.where(torch.rand(len(batch), 1, generator=generator) < K["mirrored"], -1.0, 1.0)
                    paths, spread, shape, direction = (each[batch] for each in inputs)
                    forecast = network(paths * sign[..., None], spread, shape, direction * sign)
                    miss = (target[batch] * sign)[..., None] - forecast
                    loss = (miss * (quantiles - (miss < 0).float()) * importance[batch, :, None]).mean()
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


def _inputs(origins: Origins) -> list[torch.Tensor]:
    features = origins.features
    upright = np.pad(features.direction, ((0, 0), (0, 0), (0, 1)), constant_values=K["flag"])
    return [_by_series(each) for each in (features.paths, features.spread, features.shape, upright)]


def _targets(origins: Origins) -> tuple[torch.Tensor, torch.Tensor]:
    """Each change in units of its spread, and a weight that makes its error count relative to "no change"."""
    scale = origins.features.noise[..., None] * origins.features.spread
    change, naive = (origins.actual - origins.last[..., None]) / scale, naive_errors(origins)
    importance = np.where(np.isnan(change) | (naive <= FLAT), 0, np.clip(scale / (naive + 1e-9), 0.2, K["wt"]))
    return _by_series(np.nan_to_num(change)), _by_series(importance * (origins.features.days >= 7)[..., None])


def _by_series(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).float().flatten(0, 1)
