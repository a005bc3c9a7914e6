"""Cause analysis: which factors tell about the fault, and whose mix of faults stands out."""

from itertools import combinations as pairs
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from dga_platform.meters.factors import FACTORS, FAULT, LEVELS, UNKNOWN, combinations, encode, states_of

FALSE_FINDING_CHANCE = 0.01
SMALLEST_RATIO = 1.5
SMALLEST_SUPPORT = 5
STANDOUT_COLUMNS = ["factor", "name", "level", "fault", "support", "failures", "expected", "ratio", "p_value"]


def mutual_information(first: np.ndarray, second: np.ndarray, given: np.ndarray) -> float:
    """I(first; second | given) in bits, from state numbers."""

    def entropy(*columns: np.ndarray) -> float:
        shares = np.bincount(combinations(columns)) / len(given)
        return -float(shares @ np.log2(shares))

    return max(0.0, entropy(given, first) + entropy(given, second) - entropy(given, first, second) - entropy(given))


def information(failures: pd.DataFrame) -> pd.DataFrame:
    """What each factor tells about the fault, alone and given each other, and about each other given the fault.

    Counting overstates information, the more so the more states there are: `chance_bits` is what the same count gives
    once the factor is shuffled within each state of `given`.
    """
    codes = encode(failures, states_of(failures, (*FACTORS, *LEVELS.values())))
    factors = [factor for factor in FACTORS if factor in codes]
    questions: list[tuple[str, str, str | None]] = []
    questions += [(factor, node, None) for factor in factors for node in LEVELS.values() if node in codes]
    questions += [(factor, FAULT, given) for factor, given in permutations(factors, 2)]
    questions += [(factor, other, FAULT) for factor, other in pairs(factors, 2)]
    strata = {node: column.astype(np.int32) for node, column in codes.items()} | {None: np.zeros(len(failures), int)}
    shuffled = np.random.default_rng(0).permutation(len(failures))
    by_stratum = {node: shuffled[np.argsort(column[shuffled], kind="stable")] for node, column in strata.items()}
    in_order = {node: np.argsort(column, kind="stable") for node, column in strata.items()}
    rows = []
    for factor, about, given in questions:
        known = (codes[factor] != UNKNOWN) & (codes[about] != UNKNOWN) & (strata[given] != UNKNOWN)
        if known.any():
            own, mixed = (order[given][known[order[given]]] for order in (in_order, by_stratum))
            bits = [mutual_information(codes[factor][at], codes[about][own], strata[given][own]) for at in (own, mixed)]
            rows.append((factor, about, given, *bits, len(own)))
    return pd.DataFrame(rows, columns=["factor", "about", "given", "bits", "chance_bits", "support"])


def standouts(failures: pd.DataFrame) -> pd.DataFrame:
    """The batches and manufacturers with clearly more of a fault than the others have at the same running times."""
    found = [
        _excesses(failures, factor, node).assign(factor=factor, level=level)
        for factor in ("batch", "manufacturer")
        for level, node in LEVELS.items()
        if failures[[factor, node]].notna().all(axis=1).any()
    ]
    return pd.concat(found, ignore_index=True)[STANDOUT_COLUMNS] if found else pd.DataFrame(columns=STANDOUT_COLUMNS)


def _excesses(failures: pd.DataFrame, factor: str, node: str) -> pd.DataFrame:
    counts = failures.groupby([factor, failures.running_time.fillna(""), node]).size().unstack(fill_value=0)
    others = counts.groupby(level=1).transform("sum") - counts
    # One failure with the fleet's own mix stands in where no other group has reached that age.
    others = others + counts.sum() / counts.sum().sum()
    expected = others.mul(counts.sum(axis=1) / others.sum(axis=1), axis=0).groupby(level=0).sum()
    table = pd.DataFrame({"failures": counts.groupby(level=0).sum().stack(), "expected": expected.stack()})
    table = table.rename_axis(["name", "fault"]).reset_index()
    table["support"] = table.groupby("name").failures.transform("sum")
    table["ratio"] = table.failures / table.expected
    table["p_value"] = bdtrc(table.failures - 1, table.support, (table.expected / table.support).clip(upper=1))
    clear = table.p_value * len(table) < FALSE_FINDING_CHANCE
    return table[clear & (table.ratio >= SMALLEST_RATIO) & (table.failures >= SMALLEST_SUPPORT)]
