"""The fleet network's design, and its layers in NumPy, so that a day's forecasts need not load PyTorch."""

from typing import Any

import numpy as np
from scipy.special import expit

from dga_platform.forecasting.features import STEP_AGES
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.windows import HORIZONS, QUANTILES

# How readily each horizon weighs each step of each path: old steps and other series count for less.
_REACH = HORIZONS[:, None, None] + 2
STEP_PRIOR = (
    (_REACH / (_REACH + STEP_AGES) * np.array([1, 0.3, 0.3, 0.3])[:, None])
    .reshape(len(HORIZONS), -1)
    .astype(np.float32)
)
# An untrained band reaches about one spread to each side.
BAND_OFFSET = 0.6


def changes(layers: Any, paths: Any, spread: Any, *context: Any) -> Any:
    """[series, horizons, quantiles], in units of each horizon's spread. `layers.xp` is NumPy or PyTorch."""
    xp, series = layers.xp, len(paths)
    if layers.recurrent:
        context = (*context, layers.lstm(xp.flip(xp.asinh(paths / spread[:, 1, None, None]).mT, (1,))))
    hidden = layers.body(xp.concat(context, axis=1))
    below, shift, above = layers.band(hidden).reshape(series, len(QUANTILES), -1).swapaxes(0, 1)
    weights = layers.weights(hidden).reshape(series, *STEP_PRIOR.shape) * layers.prior
    median = shift + (weights * paths.reshape(series, 1, -1)).sum(axis=2) / spread
    reach = layers.softplus
    return xp.stack([median - reach(below + BAND_OFFSET), median, median + reach(above + BAND_OFFSET)], axis=2)


def inputs_of(origins: Origins) -> list[np.ndarray]:
    features = origins.features
    upright = np.pad(features.direction, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    return [by_series(each) for each in (features.paths, features.spread, features.shape, upright)]


def by_series(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32).reshape(-1, *array.shape[2:])


class TrainedLayers:
    """From the weights of a `FleetNetwork`, under PyTorch's names for them."""

    xp, prior = np, STEP_PRIOR

    def __init__(self, stored: dict[str, np.ndarray], *, recurrent: bool) -> None:
        self.stored, self.recurrent = stored, recurrent

    def lstm(self, steps: np.ndarray) -> np.ndarray:
        return self._lstm_layer("lstm.second", self._lstm_layer("lstm.first", steps.swapaxes(0, 1)))[-1]

    def body(self, inputs: np.ndarray) -> np.ndarray:
        return _silu(self._linear("body.2", _silu(self._linear("body.0", inputs))))

    def band(self, hidden: np.ndarray) -> np.ndarray:
        return self._linear("band", hidden)

    def weights(self, hidden: np.ndarray) -> np.ndarray:
        return self._linear("weights", hidden)

    @staticmethod
    def softplus(values: np.ndarray) -> np.ndarray:
        return np.logaddexp(values, 0)

    def _linear(self, layer: str, inputs: np.ndarray, part: str = "") -> np.ndarray:
        return inputs @ self.stored[f"{layer}.weight{part}"].T + self.stored[f"{layer}.bias{part}"]

    def _lstm_layer(self, layer: str, steps: np.ndarray) -> np.ndarray:
        """[steps, series, inputs] to [steps, series, outputs]."""
        output = cell = np.zeros((steps.shape[1], self.stored[f"{layer}.weight_hh_l0"].shape[1]))
        outputs = []
        for step in steps:
            gates = self._linear(layer, step, "_ih_l0") + self._linear(layer, output, "_hh_l0")
            admit, keep, candidate, show = np.split(gates, 4, axis=1)
            cell = expit(keep) * cell + expit(admit) * np.tanh(candidate)
            output = expit(show) * np.tanh(cell)
            outputs.append(output)
        return np.stack(outputs)


def _silu(values: np.ndarray) -> np.ndarray:
    return values * expit(values)
