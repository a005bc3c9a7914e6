"""The paper's network for one unit and gas: two LSTM layers, Adam from a rate of 0.001 that adapts, squared error."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import nn

from dga_platform.forecasting.layers import TwoLayerLstm, initialise, load_weights, one_thread, weights_of
from dga_platform.forecasting.settings import Hyperparameters

LEARNING_RATE = 0.001


class UnitLstm:
    default = Hyperparameters(first_layer=64, second_layer=32, batch_size=32, epochs=100)
    network: nn.Module

    def __init__(self, size: Hyperparameters | None = None) -> None:
        self.size = size or self.default

    def fit(self, windows: np.ndarray, outcomes: np.ndarray) -> Self:
        for _ in self.epochs(windows, outcomes):
            pass
        return self

    def epochs(self, windows: np.ndarray, outcomes: np.ndarray) -> Iterator[int]:
        """Train, pausing after each epoch, when `predict` may be called."""
        self._build(windows.shape[2], outcomes.shape[1])
        inputs, targets = torch.tensor(windows).float(), torch.tensor(outcomes).float()
        optimiser = torch.optim.Adam(self.network.parameters(), LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=10, min_lr=1e-5)
        generator = torch.Generator().manual_seed(0)
        for epoch in range(1, self.size.epochs + 1):
            total = 0.0
            with one_thread():
                for batch in torch.randperm(len(inputs), generator=generator).split(self.size.batch_size):
                    loss = nn.functional.mse_loss(self.network(inputs[batch]), targets[batch])
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()
                    total += loss.item() * len(batch)
            schedule.step(total / len(inputs))
            yield epoch

    def predict(self, windows: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), one_thread():
            return self.network(torch.tensor(windows).float()).double().numpy()

    @property
    def weights(self) -> dict[str, np.ndarray]:
        return weights_of(self.network)

    def load(self, weights: dict[str, np.ndarray], inputs: int, outputs: int) -> Self:
        self._build(inputs, outputs)
        load_weights(self.network, weights)
        return self

    def _build(self, inputs: int, outputs: int) -> None:
        self.network = nn.Sequential(TwoLayerLstm(inputs, self.size), nn.Linear(self.size.second_layer, outputs))
        initialise(self.network, seed=0)
