"""Trains the fleet network with PyTorch, on pinball loss."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from dga_platform.forecasting.fleet_network import STEP_PRIOR, by_series, changes, inputs_of
from dga_platform.forecasting.layers import TwoLayerLstm, initialise, load_weights, one_thread, weights_of
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.scores import FLAT, naive_errors
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.windows import HORIZONS, QUANTILES

SERIES_PER_EPOCH = 1024
MOST_PASSES = 10  # over a small fleet's series, or the network would learn them by heart
WIDTH = 64
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.4
MIRRORED_SHARE, JITTER = 0.3, 0.2
# Far horizons have the fewest independent outcomes, so they would be the first to overfit.
HORIZON_WEIGHTS = np.array([2, 1, 0.6, 0.4])


class FleetNetwork(nn.Module):
    xp, softplus = torch, staticmethod(nn.functional.softplus)

    def __init__(self, inputs: list[np.ndarray], size: Hyperparameters, *, recurrent: bool) -> None:
        super().__init__()
        paths, _, shape, direction = inputs
        self.recurrent, self.prior = recurrent, torch.tensor(STEP_PRIOR)
        self.lstm = TwoLayerLstm(paths.shape[1], size) if recurrent else None
        context = shape.shape[1] + direction.shape[1] + (size.second_layer if recurrent else 0)
        self.body = nn.Sequential(nn.Linear(context, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.band = nn.Linear(WIDTH, len(HORIZONS) * len(QUANTILES))
        self.weights = nn.Linear(WIDTH, STEP_PRIOR.size)
        initialise(self, seed=int(recurrent))
        for layer in (self.band, self.weights):  # start near "no change"
            layer.weight.data *= 0.1
            layer.bias.data.zero_()

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return changes(self, *inputs)


def weights_by_epoch(
    origins: Origins, size: Hyperparameters, usual_epochs: int, start: dict[str, np.ndarray], *, recurrent: bool
) -> Iterator[dict[str, np.ndarray]]:
    """Goes on from the weights `start`, if any. With no outcome to learn from, it gives the first weights once."""
    inputs = inputs_of(origins)
    network = FleetNetwork(inputs, size, recurrent=recurrent)
    if start:
        load_weights(network, start)
    *_, importance = examples = [torch.from_numpy(each) for each in (*inputs, *_targets(origins))]
    usable = importance.any(dim=1).nonzero()[:, 0]
    if not len(usable):
        yield weights_of(network)
        return
    per_epoch = min(SERIES_PER_EPOCH, MOST_PASSES * len(usable) / usual_epochs)
    steps = max(round(per_epoch * size.epochs / size.batch_size), 10)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.15)
    generator = torch.Generator().manual_seed(int(recurrent))
    for share in np.array_split(range(steps), size.epochs):
        with one_thread():
            for _ in share:
                batch = usable[torch.randint(len(usable), (size.batch_size,), generator=generator)]
                loss = _loss(network, [each[batch] for each in examples], generator)
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.step()
                schedule.step()
        yield weights_of(network)


def _loss(network: FleetNetwork, batch: list[torch.Tensor], generator: torch.Generator) -> torch.Tensor:
    paths, spread, shape, direction, target, importance = batch
    # Mirror images, marked as such, teach what rises and falls have in common.
    sign = torch.where(torch.rand(len(paths), 1, generator=generator) < MIRRORED_SHARE, -1.0, 1.0)
    direction = direction + JITTER * torch.randn(direction.shape, generator=generator)
    miss = (target * sign)[..., None] - network(paths * sign[..., None], spread, shape, direction * sign)
    return (miss * (torch.tensor(QUANTILES).float() - (miss < 0).float()) * importance[..., None]).mean()


def _targets(origins: Origins) -> tuple[np.ndarray, np.ndarray]:
    """Each change in units of its spread, and a weight that makes its error count relative to "no change"."""
    scale = origins.features.noise[..., None] * origins.features.spread
    change, naive = (origins.actual - origins.last[..., None]) / scale, naive_errors(origins)
    importance = np.where(np.isnan(change) | (naive <= FLAT), 0, np.clip(scale / (naive + 1e-9), 0.2, 3))
    return by_series(np.nan_to_num(change)), by_series(importance * HORIZON_WEIGHTS)
