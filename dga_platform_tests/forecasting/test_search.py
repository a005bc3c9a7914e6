import math

from dga_platform.forecasting import search
from dga_platform.forecasting.settings import Hyperparameters


class Bowl:
    """Best with 200 units in the first layer, and a little better with every epoch."""

    default = Hyperparameters(20, 20, 32, 100)

    def losses(self, size, epochs):
        return (abs(size.first_layer - 200) + 1 / epoch for epoch in epochs)


def finish(trials, done=(), **options):
    done = list(done)
    while attempts := search.next_round(Bowl(), done, trials, **options):
        done += [attempt.run() for attempt in attempts]
    return sorted(done, key=lambda trial: trial.number)


def outline(trials):
    return [(trial.number, trial.size, trial.losses) for trial in trials]


def test_hopeless_trials_stop_early_and_the_optimum_is_found():
    trials = finish(41)
    assert trials[0].size == Bowl.default
    assert abs(search.best(trials).size.first_layer - 200) <= 3 and not search.best(trials).is_pruned
    hopeless = [trial for trial in trials[9:] if abs(trial.size.first_layer - 200) > 60]
    assert hopeless and all(len(trial.losses) == 1 for trial in hopeless)


def test_trials_are_compared_after_equally_many_steps():
    first = [search.checkpoints(Bowl(), Hyperparameters(1, 1, batch, 300))[0] for batch in (8, 32, 128)]
    assert first == [7, 25, 100]


def test_the_space_is_the_papers():
    first, second, batch, epochs = zip(*(trial.size for trial in finish(30, prune=False)), strict=True)
    assert 1 <= min(first) < max(first) <= 256 and 1 <= min(second) < max(second) <= 128
    assert set(batch) <= {8, 16, 32, 64, 128} and 50 <= min(epochs) < max(epochs) <= 300


def test_an_interrupted_search_ends_as_an_unbroken_one():
    whole = finish(19)
    assert outline(finish(19, [*whole[:10], whole[11]])) == outline(whole)
    assert outline(finish(19, finish(7))) == outline(whole)


def test_a_trial_out_of_time_is_not_recorded():
    assert [attempt.run() for attempt in search.next_round(Bowl(), [], 5, deadline=-math.inf)] == [None]
