"""What the PyTorch forecasters share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from dga_platform.forecasting.settings import Hyperparameters


class TwoLayerLstm(nn.Module):
    """[series, steps, inputs], oldest step first, to the second layer's last output."""

    def __init__(self, inputs: int, size: Hyperparameters) -> None:
        super().__init__()
        self.first = nn.LSTM(inputs, size.first_layer, batch_first=True)
        self.second = nn.LSTM(size.first_layer, size.second_layer, batch_first=True)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(steps)[0])[0][:, -1]


@contextmanager
def one_thread() -> Iterator[None]:
    """The same sums in the same order on any number of cores. Networks this small gain little from more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def initialise(network: nn.Module, seed: int) -> None:
    """PyTorch's usual starting weights, but from a generator that other threads of a Dask worker do not share."""
    generator = torch.Generator().manual_seed(seed)
    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.LSTM):
            bound = (layer.in_features if isinstance(layer, nn.Linear) else layer.hidden_size) ** -0.5
            for weight in layer.parameters():
                nn.init.uniform_(weight, -bound, bound, generator)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: weight.detach().numpy().copy() for name, weight in network.state_dict().items()}


def load_weights(network: nn.Module, weights: dict[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
