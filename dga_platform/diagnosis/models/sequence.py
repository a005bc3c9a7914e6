"""Small networks over a window of gas shares, with a softmax on top: the Bi-LSTM and those it is compared with."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from dga_platform.diagnosis.features import shares
from dga_platform.diagnosis.models.base import FaultClassifier
from dga_platform.gases import FAULT_GASES

HIDDEN_UNITS = 24
LEARNING_RATE = 0.03
SETTLED_WEIGHT_CHANGE = 0.001
LOG_CENTRE, LOG_SPREAD = 3, 2


class Recurrent(nn.Module):
    """Each direction's output after reading the whole window, summed."""

    def __init__(self, cell: nn.RNNBase) -> None:
        super().__init__()
        self.cell = cell

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        state = self.cell(windows)[1]
        return (state[0] if isinstance(state, tuple) else state).sum(dim=0)


class Convolutional(nn.Module):
    """Convolves across the gases, and averages over the window."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(1, 8, kernel_size=(1, 3), padding=(0, 1))
        self.dense = nn.Linear(8 * len(FAULT_GASES), HIDDEN_UNITS)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.dense(self.convolution(windows[:, None]).relu().mean(dim=2).flatten(1)).relu()


def build_network(kind: str, classes: int) -> nn.Sequential:
    """The feature extractor, then the layer that gives the softmax its scores."""
    if kind == "cnn":
        return nn.Sequential(Convolutional(), nn.Linear(HIDDEN_UNITS, classes))
    cell = {"rnn": nn.RNN, "lstm": nn.LSTM, "bilstm": nn.LSTM}[kind]
    recurrent = cell(len(FAULT_GASES), HIDDEN_UNITS, batch_first=True, bidirectional=kind == "bilstm")
    return nn.Sequential(Recurrent(recurrent), nn.Linear(HIDDEN_UNITS, classes))


def train_network(kind: str, inputs: np.ndarray, codes: np.ndarray, classes: int, epochs: int, seed: int) -> np.ndarray:
    """The weights, as one vector, after Adam has run its epochs or the weights have settled."""
    with _isolated(seed):
        network, windows, targets = build_network(kind, classes), torch.tensor(inputs).float(), torch.as_tensor(codes)
        optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
        weights = nn.utils.parameters_to_vector(network.parameters()).detach()
        for _ in range(epochs):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(windows), targets).backward()
            optimiser.step()
            before, weights = weights, nn.utils.parameters_to_vector(network.parameters()).detach()
            if (weights - before).norm() < SETTLED_WEIGHT_CHANGE:
                break
    return weights.numpy()


def run_network(kind: str, weights: np.ndarray, classes: int, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features and the softmax, in double precision so that the size of the batch does not show in them."""
    with _isolated(0), torch.no_grad():
        network = build_network(kind, classes).double()
        nn.utils.vector_to_parameters(torch.tensor(weights).double(), network.parameters())
        features = network[0](torch.tensor(inputs))
        return features.numpy(), network[1](features).softmax(dim=1).numpy()


class SoftmaxNetwork(FaultClassifier):
    """`kind` is "cnn", "rnn", "lstm" or "bilstm". Takes [rows, 5] ppm, or [rows, steps, 5] with the oldest first."""

    takes_windows = True

    def __init__(self, kind: str = "bilstm", epochs: int = 300, seed: int = 0) -> None:
        self.kind, self.epochs, self.seed = kind, epochs, seed

    def _fit(self, ppm: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> None:
        self.weights_ = train_network(self.kind, network_inputs(ppm), codes, len(self.classes_), self.epochs, self.seed)

    def _probabilities(self, ppm: np.ndarray) -> np.ndarray:
        return run_network(self.kind, self.weights_, len(self.classes_), network_inputs(ppm))[1]


def network_inputs(ppm: np.ndarray, normalisation: str = "shares") -> np.ndarray:
    """[rows, steps, 5]: shares or log(1 + ppm), about centred and of about unit spread."""
    gases = len(FAULT_GASES)
    inputs = {"shares": gases * shares(ppm) - 1, "log": (np.log1p(ppm) - LOG_CENTRE) / LOG_SPREAD}[normalisation]
    return inputs.reshape(len(ppm), -1, gases)


@contextmanager
def _isolated(seed: int) -> Iterator[None]:
    """Seeded and on one thread, so that results repeat; the caller's generator and threads are put back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
