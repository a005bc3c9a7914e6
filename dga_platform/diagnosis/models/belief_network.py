"""A deep belief network: restricted Boltzmann machines trained in turn, then fine-tuned together with labels.

A layer is one [inputs + 1, units] array, whose last row is the bias.
"""

from collections.abc import Iterator, Sequence

import numpy as np

BATCH_SIZE = 379
MOMENTUM = 0.5
PRETRAINING_RATE = 0.12
FINE_TUNING_RATE = 3.0


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)  # several times faster than scipy's expit


def activations(layers: Sequence[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, then each layer's output."""
    outputs = [inputs]
    for layer in layers:
        outputs.append(sigmoid(outputs[-1] @ layer[:-1] + layer[-1]))
    return outputs


def contrastive_divergence(
    layer: np.ndarray, visible_bias: np.ndarray, visible: np.ndarray, uniform: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """CD-1's ascent direction for the layer and the visible bias. `uniform` draws decide which hidden units fire."""
    hidden = activations([layer], visible)[-1]
    rebuilt = sigmoid((uniform < hidden).astype(layer.dtype) @ layer[:-1].T + visible_bias)
    rebuilt_hidden = activations([layer], rebuilt)[-1]
    direction = np.vstack([visible.T @ hidden - rebuilt.T @ rebuilt_hidden, (hidden - rebuilt_hidden).sum(axis=0)])
    return direction / len(visible), (visible - rebuilt).mean(axis=0)


def pretrain(inputs: np.ndarray, units: int, steps: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One machine's layer and visible bias."""
    layer, visible_bias = _initial(inputs.shape[1], units, random), np.zeros(inputs.shape[1], np.float32)
    velocities = [np.zeros_like(layer), np.zeros_like(visible_bias)]
    for rows in _batches(len(inputs), steps, random):
        uniform = random.random((len(rows), units), np.float32)
        directions = contrastive_divergence(layer, visible_bias, inputs[rows], uniform)
        _step([layer, visible_bias], velocities, directions, PRETRAINING_RATE)
    return layer, visible_bias


def loss_and_gradients(
    layers: Sequence[np.ndarray], inputs: np.ndarray, targets: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """Half the squared error per row of the last layer against one-hot targets, and its gradient for each layer."""
    outputs = activations(layers, inputs)
    error = outputs[-1] - targets
    loss, error, gradients = float((error**2).sum()) / (2 * len(inputs)), error / len(inputs), []
    for layer, below, above in zip(layers[::-1], outputs[-2::-1], outputs[:0:-1], strict=True):
        delta = error * above * (1 - above)
        gradients.append(np.vstack([below.T @ delta, delta.sum(axis=0)]))
        error = delta @ layer[:-1].T
    return loss, gradients[::-1]


def train(
    inputs: np.ndarray, codes: np.ndarray, units: Sequence[int], pretraining_steps: int, tuning_steps: int, seed: int
) -> list[np.ndarray]:
    """The hidden layers. The output layer serves only the fine-tuning."""
    random, inputs = np.random.default_rng(seed), inputs.astype(np.float32)
    targets = np.eye(codes.max() + 1, dtype=np.float32)[codes]
    layers: list[np.ndarray] = []
    for size in units:
        layers.append(pretrain(activations(layers, inputs)[-1], size, pretraining_steps, random)[0])
    layers.append(_initial(units[-1], targets.shape[1], random))
    velocities = [np.zeros_like(layer) for layer in layers]
    for rows in _batches(len(inputs), tuning_steps, random):
        _step(layers, velocities, loss_and_gradients(layers, inputs[rows], targets[rows])[1], -FINE_TUNING_RATE)
    return layers[:-1]


def _initial(inputs: int, units: int, random: np.random.Generator) -> np.ndarray:
    """Glorot's range for sigmoid units."""
    bound = 4 * np.sqrt(6 / (inputs + units))
    return np.vstack([random.uniform(-bound, bound, (inputs, units)), np.zeros(units)]).astype(np.float32)


def _batches(rows: int, steps: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    return (random.choice(rows, min(rows, BATCH_SIZE), replace=False) for _ in range(steps))


def _step(
    parameters: Sequence[np.ndarray], velocities: Sequence[np.ndarray], directions: Sequence[np.ndarray], rate: float
) -> None:
    for parameter, velocity, direction in zip(parameters, velocities, directions, strict=True):
        velocity[:] = MOMENTUM * velocity + rate * direction
        parameter += velocity
