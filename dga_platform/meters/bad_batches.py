"""Which batches fail far more than the others did at the same ages, in all or in one way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtr

from dga_platform.meters.lives import UNNAMED
from dga_platform.meters.peers import CAP_ROUNDS, Peers, cap

WINDOW_DAYS = (30, 90, 365)
# The chance allowed, on one day, that any sound batch fails any test. Neighbouring days share most of their evidence.
FALSE_ALARM_CHANCE = 0.05
# A smaller fleet is held to the standard of this many batches, and so has fewer false alarms still.
FEWEST_BATCHES = 100
FEWEST_FAILURES, SMALLEST_RATIO = 5, 3
# An open alarm stays open while some test of its batch is this unlikely.
STILL_SUSPECT = 0.01
# Sound batches differ. This is the deviation of their log rates until the fleet shows its own, worth so many batches.
USUAL_SPREAD, USUAL_FAULT_SPREAD, USUAL_SPREAD_BATCHES = 0.4, 0.7, 5
# The fault in most excess is named if it makes up this share of the batch's excess.
NAMED_SHARE = 1 / 3
COLUMNS = [
    "batch",
    "window_days",
    "fault_type",
    "failures",
    "expected",
    "fault_failures",
    "fault_expected",
    "failures_in_year",
    "in_service",
    "p_value",
    "stands_out",
]


def suspects(peers: Peers) -> pd.DataFrame:
    """The strongest evidence against each batch in service that has any worth keeping."""
    lives = peers.lives
    tested = lives.batches.batch.notna().to_numpy() & (lives.in_service > 0) & peers.has_peers
    spread = _spreads(_with_total(peers.failures.sum(axis=1)), _due(peers, peers.days))
    windows = _windows(peers)
    found = pd.concat([_test(peers, window, tested, spread) for window in windows])
    # Half the chance goes to the tests of all failures, and the faults share the other half.
    tests = max(tested.sum(), FEWEST_BATCHES) * len(WINDOW_DAYS) * 2 * np.where(found.is_total, 1, len(lives.faults))
    found = found.assign(adjusted=found.p_value * tests)
    found["stands_out"] = found.adjusted < FALSE_ALARM_CHANCE
    strongest = (
        found[found.p_value < STILL_SUSPECT].sort_values(["batch", "adjusted"], kind="stable").drop_duplicates("batch")
    )
    in_year = windows[-1].seen[:, 0].astype(int)
    strongest = strongest.assign(
        failures_in_year=in_year[strongest.place], in_service=lives.in_service[strongest.place]
    )
    return strongest[COLUMNS].reset_index(drop=True)


def chance_of_so_many(seen: np.ndarray, due: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Of a Poisson count of `seen` or more, where the mean is lognormal about `due`.

    The count reaches `seen` when the mean exceeds a gamma variable of that shape, so this averages over that variable.
    Its low tail decides a small chance, so the points are spaced evenly on the normal scale.
    """
    scores = np.linspace(-9, 5, 141)
    counts, place = np.unique(seen, return_inverse=True)
    needed = np.log(gammaincinv(counts[:, None], ndtr(scores)))[place]
    density = np.exp(-(scores**2) / 2)
    return ndtr((np.log(due)[:, None] - needed) / spread[:, None]) @ density / density.sum()


@dataclass(frozen=True)
class _Window:
    """Days in service [batch, band], and failures [batch, kind]. The first kind is all faults together."""

    length: int
    days: np.ndarray
    seen: np.ndarray
    due: np.ndarray


def _windows(peers: Peers) -> list[_Window]:
    """Each adds a stretch of days to the one before, so that a storm counts only against the meters that met it."""
    windows, shorter = [], _Window(0, np.zeros(1), np.zeros(1), np.zeros(1))
    for length in WINDOW_DAYS:
        days, failures = peers.record_since(peers.last_day - length + 1)
        seen = _with_total(failures.sum(axis=1))
        added = _raised_with_the_fleet(seen - shorter.seen, _due(peers, days - shorter.days))
        windows.append(shorter := _Window(length, days, seen, shorter.due + added))
    return windows


def _raised_with_the_fleet(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    """A storm or a hard winter is no batch's fault: where the others had more than their due, so may this one."""
    raised = due
    for _ in range(CAP_ROUNDS):
        capped = cap(seen, raised)
        others_seen, others_due = (each.sum(axis=0) - each + FEWEST_FAILURES for each in (capped, due))
        raised = due * (others_seen / others_due).clip(1)
    return raised


def _test(peers: Peers, window: _Window, tested: np.ndarray, spread: np.ndarray) -> pd.DataFrame:
    """A row per batch and fault, or all faults, with enough failures to test."""
    seen, due = window.seen, window.due
    batch, kind = np.nonzero(tested[:, None] & (seen >= FEWEST_FAILURES) & (seen >= SMALLEST_RATIO * due) & (due > 0))
    # The others' rate is itself uncertain, and so is their share of a rare fault.
    by_band = (peers.rate * window.days)[batch]
    doubt = ((by_band / by_band.sum(axis=1, keepdims=True)) ** 2 / peers.support[batch]).sum(axis=1)
    doubt += (kind > 0) / (peers.failures.sum(axis=(0, 1)) - peers.failures.sum(axis=1) + 1)[batch, kind - 1]
    excess = (seen - due)[batch]
    fault = np.where(kind > 0, kind, 1 + excess[:, 1:].argmax(axis=1))
    names = peers.lives.faults[fault - 1]
    is_named = (excess[np.arange(len(batch)), fault] >= NAMED_SHARE * excess[:, 0]) | (kind > 0)
    of_fault = pd.DataFrame(
        {"fault_type": names, "fault_failures": seen[batch, fault], "fault_expected": due[batch, fault]}
    )
    return of_fault.where(pd.Series(is_named & (names != UNNAMED)), axis=0).assign(
        batch=peers.lives.batches.batch.array[batch],
        place=batch,
        window_days=window.length,
        is_total=kind == 0,
        failures=seen[batch, 0].astype(int),
        expected=due[batch, 0],
        p_value=chance_of_so_many(seen[batch, kind], due[batch, kind], np.sqrt(spread[kind] ** 2 + doubt)),
    )


def _due(peers: Peers, days: np.ndarray) -> np.ndarray:
    return _with_total(np.einsum("ba,baf->bf", days, peers.fault_rates))


def _with_total(by_fault: np.ndarray) -> np.ndarray:
    """All faults together come first."""
    return np.column_stack([by_fault.sum(axis=1), by_fault])


def _spreads(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
    """How far sound batches' log rates stray, in all and for each fault, from the variance of their capped counts."""
    usual = np.r_[USUAL_SPREAD, np.full(seen.shape[1] - 1, USUAL_FAULT_SPREAD)]
    counts = cap(seen, due)
    # A batch that is due few failures says little.
    telling = (due / (due + 1 / usual**2)) ** 2
    beyond_chance = ((counts - due) ** 2 - counts) / due.clip(1e-9) ** 2
    variance = ((telling * beyond_chance).sum(axis=0).clip(0) + USUAL_SPREAD_BATCHES * np.expm1(usual**2)) / (
        telling.sum(axis=0) + USUAL_SPREAD_BATCHES
    )
    return np.sqrt(np.log1p(variance))
