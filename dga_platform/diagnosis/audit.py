"""Finds the labelled cases that would mislead a learner, and says what to mend."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from dga_platform.diagnosis.bounds import allowed_faults, bounds
from dga_platform.diagnosis.families import NO_FAULT
from dga_platform.diagnosis.features import as_ppm, as_samples
from dga_platform.diagnosis.labels import right_answers
from dga_platform.diagnosis.splits import close_pairs
from dga_platform.diagnosis.starter import Starter, shipped_starter
from dga_platform.gases import FAULT_GASES, GAS_NAMES, GASES
from dga_platform.standards.limits import standard_tables

PER_CENT = "the gases are in ppm, not in per cent"
SWAPPED = "no two gas columns are swapped"
UNRELIABLE = "the source's labels mostly fit their gases"
RULED_OUT = "the gases allow the label"
COPY = "the case is no copy of another"
CHECKS = (PER_CENT, SWAPPED, UNRELIABLE, RULED_OUT, COPY)

# Rounded shares add up to within this part of 100, or of 1. Sums in ppm do so by chance, as often as just beside it.
SUM_TOLERANCE, BESIDE_IN_TOLERANCES, TIMES_CHANCE = 0.01, 20, 4
# No source or stretch is condemned on fewer rows than this.
FEWEST_SIGNS = 3
# A few odd labels in a row happen, so a stretch has this many rows, or all those of its source.
SHORTEST_STRETCH = 8
# A stretch must fit its labels this much better when swapped, as a log of the odds, to pay for each of its ends.
COST_OF_AN_END = 8.0
# Added to each label's probability, so that one wrong label cannot pay for an end.
LABEL_NOISE = 0.05
# Of the labels that only one order of two columns allows, this share for the wrong order shows swapped rows mixed in,
# provided that they are this share of all the rows too.
MIXED_IN, MIXED_IN_OF_ALL = 0.25, 0.1
# Sound public sets have up to 10% of labels that the gases rule out. Labels drawn at random have over 50%.
MOST_RULED_OUT = 0.3
SAME_VALUE = np.log(1.01)

_SWAPS = list(combinations(range(len(FAULT_GASES)), 2))
_SERIOUS_PPM = standard_tables()["serious_level"]["all"][[GASES.index(gas) for gas in FAULT_GASES]]

Finding = tuple[np.ndarray, str, str]  # positions, the check, and the advice


def audit_cases(cases: pd.DataFrame, starter: Starter | None = None) -> pd.DataFrame:
    """On the cases' index: the one of CHECKS that each fails as `check`, and `advice`. Both are None for a sound case.

    `cases` is in the order of its files, with the five gases, `fault` and optionally `file`, `source`, `unit_id` and
    `sampled_on`. A dated case is judged with those known by the end of its quarter, so no later case changes that.
    """
    about = cases.reindex(columns=["file", "source", "unit_id", "sampled_on"]).reset_index(drop=True)
    ppm, truth = as_ppm(cases), right_answers(cases.fault.to_numpy(str))
    possible, fit = _fit_by_order(ppm, truth, starter or shipped_starter())
    known_from = pd.to_datetime(about.sampled_on).dt.to_period("Q").rank(method="dense").fillna(0).to_numpy()
    check, advice = np.full((2, len(cases)), None)

    def record(rows: np.ndarray, failed: str, words: str) -> None:
        rows = rows[pd.isna(check[rows])]
        check[rows], advice[rows] = failed, words

    # The second pass is for a file that names many small sources, such as a paper for each case.
    for origin in (["file", "source"], ["file"]):
        source = np.where(pd.isna(check), about.groupby(origin, dropna=False).ngroup(), -1)
        for quarter, each in np.unique(np.column_stack([known_from, source])[source >= 0], axis=0):
            known = np.flatnonzero((source == each) & (known_from <= quarter))
            for found, failed, words in _of_source(ppm[known], possible[:, known], fit[:, known]):
                record(known[found][known_from[known[found]] == quarter], failed, words)
    for finding in _ruled_out(ppm, truth, ~possible[0]):
        record(*finding)
    sound = np.flatnonzero(pd.isna(check))
    for found, failed, words in _copies(ppm[sound], truth[sound], about.iloc[sound], known_from[sound]):
        record(sound[found], failed, words)
    return pd.DataFrame({"check": check, "advice": advice}, cases.index, dtype=object)


def summary_of(cases: pd.DataFrame, findings: pd.DataFrame) -> list[str]:
    """A line for each file, source and piece of advice. Single labels and copies are only counted."""
    origin = cases.reindex(columns=["file", "source"]).astype(object).fillna("").reset_index(drop=True)
    findings = findings.reset_index(drop=True)
    counted = {RULED_OUT: "the gases rule the label out", COPY: "copied from another case"}
    words = findings.check.map(counted).fillna(findings.advice)
    lines = []
    for (file, source, advice), count in origin.assign(advice=words).value_counts(sort=False).items():
        where = " of " + ", ".join(filter(None, [file, source and f"source {source}"])) if file or source else ""
        lines.append(f"{count:,} {'case' if count == 1 else 'cases'}{where} left out: {advice}")
    return lines


def _fit_by_order(ppm: np.ndarray, truth: np.ndarray, starter: Starter) -> tuple[np.ndarray, np.ndarray]:
    """[orders, cases]: whether the label is possible, and its log probability; as given, then after each of _SWAPS."""
    possible, fit = [], []
    for swap in [(), *_SWAPS]:
        swapped = ppm.copy()
        swapped[:, list(swap)] = ppm[:, list(swap[::-1])]
        allowed = allowed_faults(as_samples(swapped))
        fit.append(np.log((starter.by_networks(swapped, allowed) * truth).sum(axis=1) + LABEL_NOISE))
        allowed[:, NO_FAULT] = (swapped <= _SERIOUS_PPM).all(axis=1)
        possible.append((allowed & truth).any(axis=1))
    return np.array(possible), np.array(fit)


def _of_source(ppm: np.ndarray, possible: np.ndarray, fit: np.ndarray) -> Iterator[Finding]:
    """What is wrong with one source as a whole, or with stretches of its rows."""
    yield _in_per_cent(ppm), PER_CENT, "the five gases add up to 100%; give them in ppm, or leave these rows out"
    mended, broken = possible & ~possible[0], possible[0] & ~possible
    orders, stretches, rest = _likeliest_orders(fit), [], np.ones(len(ppm), bool)
    for rows in np.split(np.arange(len(ppm)), np.flatnonzero(np.diff(orders)) + 1):
        order = orders[rows[0]]
        is_long = len(rows) >= min(SHORTEST_STRETCH, len(ppm))
        if is_long and mended[order, rows].sum() >= max(FEWEST_SIGNS, broken[order, rows].sum()):
            stretches.append(rows)
            rest[rows] = False
    mixed_in = [
        order
        for order, (better, worse) in enumerate(zip(mended, broken, strict=True))
        if _is_telling(better, MIXED_IN_OF_ALL) and _is_telling(better[rest & (better | worse)], MIXED_IN)
    ]
    if mixed_in:
        order = max(mixed_in, key=lambda order: (fit[order] - fit[0])[mended[order]].sum())
        advice = "look swapped in rows scattered among sound ones; check them against the original tables"
        yield np.arange(len(ppm)), SWAPPED, f"{_names(order)} {advice}"
    for rows in stretches:
        stretch = f"from {_as_text(ppm[rows[0]])} to {_as_text(ppm[rows[-1]])} ppm"
        yield rows, SWAPPED, f"{_names(orders[rows[0]])} look swapped in the rows {stretch}; swap them back"
    if _is_telling(ruled_out := ~possible[0, rest], MOST_RULED_OUT):
        advice = f"the gases rule out {ruled_out.mean():.0%} of the labels; check the headers and [intake.labels]"
        yield np.flatnonzero(rest), UNRELIABLE, advice


def _is_telling(signs: np.ndarray, least_share: float) -> bool:
    return bool(signs.sum() >= max(FEWEST_SIGNS, least_share * len(signs)))


def _in_per_cent(ppm: np.ndarray) -> np.ndarray:
    total = ppm.sum(axis=1)
    gap = np.minimum(abs(total / 100 - 1), abs(total - 1)) / SUM_TOLERANCE
    by_chance = ((gap > 1) & (gap <= BESIDE_IN_TOLERANCES)).sum() / (BESIDE_IN_TOLERANCES - 1)
    return np.flatnonzero((gap <= 1) & ((gap <= 1).sum() >= max(FEWEST_SIGNS, TIMES_CHANCE * by_chance)))


def _likeliest_orders(fit: np.ndarray) -> np.ndarray:
    """For each row the order of the columns that best explains the labels, changing seldom: Viterbi's algorithm."""
    orders = np.arange(len(fit))
    # The top of a file is the likeliest place for a stretch to start.
    best, came_from = np.where(orders == 0, 0, -COST_OF_AN_END / 2), []
    for row in fit.T:
        by_changing = best.max() - COST_OF_AN_END
        came_from.append(np.where(best >= by_changing, orders, best.argmax()))
        best = np.maximum(best, by_changing) + row
    path = [best.argmax()]
    for earlier in came_from[:0:-1]:
        path.append(earlier[path[-1]])
    return np.array(path[::-1])


def _ruled_out(ppm: np.ndarray, truth: np.ndarray, is_ruled_out: np.ndarray) -> Iterator[Finding]:
    mend = "check the label and the values"
    yield np.flatnonzero(is_ruled_out & truth[:, NO_FAULT]), RULED_OUT, f"a gas is at a serious level; {mend}"
    for bound in bounds(as_samples(ppm)):
        is_of_label = (truth & right_answers(np.array(["/".join(bound.faults)]))).any(axis=1)
        yield np.flatnonzero(is_ruled_out & is_of_label & bound.rules_out), RULED_OUT, f"{bound.because}; {mend}"
    yield np.flatnonzero(is_ruled_out), RULED_OUT, f"no gas reaches a laboratory's detection limit; {mend}"


def _copies(ppm: np.ndarray, truth: np.ndarray, about: pd.DataFrame, known_from: np.ndarray) -> Iterator[Finding]:
    """Of two cases with the same gases the first is kept, unless their labels disagree."""
    pairs = np.sort(close_pairs(np.log1p(ppm), SAME_VALUE), axis=1)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    first, second = np.take_along_axis(pairs, known_from[pairs].argsort(axis=1, kind="stable"), axis=1).T
    is_copy = np.ones(len(pairs), bool)
    for name in ("unit_id", "sampled_on"):  # samples of different units or days are alike by nature
        codes = pd.factorize(about[name])[0]
        is_copy &= (codes[first] == codes[second]) | (codes[first] < 0) | (codes[second] < 0)
    disagree = is_copy & ~(truth[first] & truth[second]).any(axis=1)
    both = np.concatenate([second[disagree], first[disagree & (known_from[first] == known_from[second])]])
    yield both, COPY, "another case has the same gases and a different label; keep the one that is right"
    yield second[is_copy], COPY, "an earlier case has the same gases; nothing needs mending"


def _names(order: int) -> str:
    return " and ".join(GAS_NAMES[FAULT_GASES[at]] for at in _SWAPS[order - 1])


def _as_text(ppm: np.ndarray) -> str:
    return "/".join(f"{gas:g}" for gas in ppm)
