"""One network for every unit and gas. It reads a series' recent paths and chooses how to weigh them.

The median is a weighted sum of the paths, with weights that the network sets for each series and day. So it scales
with the series, and can follow a level or a slope that it never saw in training.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np

from dga_platform.forecasting.fleet_network import TrainedLayers, changes, inputs_of
from dga_platform.forecasting.origins import Origins, in_ppm
from dga_platform.forecasting.settings import Hyperparameters

SERIES_PER_PASS = 1024


class FleetLstm:
    """A two-layer LSTM over the paths. Fitting it again goes on from what it has learned."""

    name = "fleet_lstm"
    recurrent = True
    default = Hyperparameters(first_layer=16, second_layer=16, batch_size=256, epochs=150)

    def __init__(self, size: Hyperparameters | None = None, weights: dict[str, np.ndarray] | None = None) -> None:
        self.size = size or self.default
        self.weights = weights or {}

    def fit(self, origins: Origins) -> Self:
        for _ in self.epochs(origins):
            pass
        return self

    def epochs(self, origins: Origins) -> Iterator[int]:
        """Train, pausing after each epoch, when `predict` may be called."""
        from dga_platform.forecasting.fleet_training import weights_by_epoch  # which loads PyTorch

        learned = weights_by_epoch(origins, self.size, self.default.epochs, self.weights, recurrent=self.recurrent)
        for epoch, weights in enumerate(learned, start=1):
            self.weights = weights
            yield epoch

    def predict(self, origins: Origins) -> np.ndarray:
        layers, spread = TrainedLayers(self.weights, recurrent=self.recurrent), origins.features.spread
        inputs = inputs_of(origins)
        # Double precision keeps a series' published digits the same in a batch of any size.
        passes = [
            changes(layers, *(each[at : at + SERIES_PER_PASS].astype(float) for each in inputs))
            for at in range(0, len(inputs[0]), SERIES_PER_PASS)
        ]
        return in_ppm(origins, np.concatenate(passes).reshape(*spread.shape, -1) * spread[..., None])


class FleetDense(FleetLstm):
    """The same without the LSTM: the weights depend on the series' statistics alone."""

    name = "fleet_dense"
    recurrent = False
