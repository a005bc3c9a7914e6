"""Bayesian hyperparameter search (Optuna's TPE) with pruning, in rounds that can run anywhere.

A round's trials depend only on earlier rounds. So a search gives the same result on one core or many, and whether or
not it was interrupted.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

from dga_platform.forecasting.settings import Hyperparameters

SPACE: dict[str, BaseDistribution] = {
    "first_layer": IntDistribution(1, 256),
    "second_layer": IntDistribution(1, 128),
    "epochs": IntDistribution(50, 300),
}
BATCH_SIZES = (8, 16, 32, 64, 128)
ROUND = 4
CHECKPOINTS = (25, 50, 100, 200)  # epochs, at the untuned batch size
KEPT_SHARE = 0.25
RANDOM_TRIALS = 9


class Problem(Protocol):
    @property
    def default(self) -> Hyperparameters: ...

    def losses(self, size: Hyperparameters, epochs: Sequence[int]) -> Iterator[float]:
        """Train once, and give the validation loss on reaching each of these epochs."""


@dataclass(frozen=True)
class Trial:
    number: int
    size: Hyperparameters
    losses: Mapping[int, float]  # by epoch
    seconds: float

    @property
    def is_pruned(self) -> bool:
        return self.size.epochs not in self.losses

    @property
    def loss(self) -> float:
        """At the last epoch that it reached."""
        return self.losses[max(self.losses)]


@dataclass(frozen=True)
class Attempt:
    """A trial to run, with all that it needs."""

    problem: Problem
    number: int
    size: Hyperparameters
    limits: Mapping[int, float]  # it is pruned if its loss at one of these epochs is higher
    deadline: float = np.inf  # as time.time()

    def run(self) -> Trial | None:
        """None if time ran out."""
        if time.time() > self.deadline:
            return None
        started, losses = time.thread_time(), {}
        epochs = [
            *(epoch for epoch in checkpoints(self.problem, self.size) if epoch < self.size.epochs),
            self.size.epochs,
        ]
        for epoch, loss in zip(epochs, self.problem.losses(self.size, epochs), strict=True):
            losses[epoch] = loss
            if loss > self.limits.get(epoch, np.inf):
                break
            if time.time() > self.deadline and epoch < self.size.epochs:
                return None
        return Trial(self.number, self.size, losses, time.thread_time() - started)


def next_round(
    problem: Problem, done: Sequence[Trial], trials: int, *, prune: bool = True, deadline: float = np.inf, seed: int = 0
) -> list[Attempt]:
    """What is left of the first unfinished round. Trial 0, the untuned model, is a round of its own."""
    waiting = sorted(set(range(trials)) - {trial.number for trial in done})
    if not waiting or waiting[0] == 0:
        return [Attempt(problem, 0, problem.default, {}, deadline) for _ in waiting[:1]]
    start = waiting[0] - (waiting[0] - 1) % ROUND
    earlier = sorted((trial for trial in done if trial.number < start), key=lambda trial: trial.number)
    limits = pruning_limits(problem, earlier if prune else [])
    return [
        Attempt(problem, number, size, dict(zip(checkpoints(problem, size), limits, strict=True)), deadline)
        for number, size in enumerate(_suggest(problem, earlier, seed), start)
        if number in waiting
    ]


def checkpoints(problem: Problem, size: Hyperparameters) -> list[int]:
    """Trials are compared after equally many steps. After equally many epochs, large batches would always lose."""
    return [math.ceil(epoch * size.batch_size / problem.default.batch_size) for epoch in CHECKPOINTS]


def pruning_limits(problem: Problem, earlier: Sequence[Trial]) -> list[float]:
    """At each checkpoint, a trial must be among the best quarter of those that got there before it."""
    reached: list[list[float]] = [[] for _ in CHECKPOINTS]
    for trial in earlier:
        for losses, epoch in zip(reached, checkpoints(problem, trial.size), strict=True):
            losses += [trial.losses[epoch]] if epoch in trial.losses else []
    return [float(np.quantile(losses, KEPT_SHARE)) if losses else np.inf for losses in reached]


def best(trials: Sequence[Trial]) -> Trial:
    finished = (trial for trial in trials if not trial.is_pruned)
    return min(finished, key=lambda trial: (trial.loss, trial.number))


def _suggest(problem: Problem, earlier: Sequence[Trial], seed: int) -> list[Hyperparameters]:
    space = SPACE | {"batch_size": CategoricalDistribution(sorted({*BATCH_SIZES, problem.default.batch_size}))}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=1000 * seed + len(earlier), n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(sampler=sampler)
    states = optuna.trial.TrialState
    for trial in earlier:
        study.add_trial(
            optuna.trial.create_trial(
                state=states.PRUNED if trial.is_pruned else states.COMPLETE,
                value=trial.loss,
                params=trial.size._asdict(),
                distributions=space,
                intermediate_values=dict(trial.losses),
            )
        )
    return [Hyperparameters(**study.ask(space).params) for _ in range(ROUND)]
