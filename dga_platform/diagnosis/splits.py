"""Cross-validation folds that keep near-duplicate cases, and cases of one unit, on one side."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dga_platform.diagnosis.features import shares

# Compiled case tables repeat one another with rounding, and sometimes in per cent.
SAME_LEVEL = np.log(1.1)
SAME_SHARES = np.log(1.02)


def duplicate_groups(ppm: np.ndarray, unit_ids: pd.Series | None = None) -> np.ndarray:
    """A group number for each case, linking those with every gas within 10%, every share within 2%, or one unit."""
    links = [close_pairs(np.log(ppm + 0.5), SAME_LEVEL), close_pairs(np.log(shares(ppm) + 0.001), SAME_SHARES)]
    if unit_ids is not None:
        known = np.flatnonzero(unit_ids.notna())
        _, first, unit = np.unique(unit_ids.iloc[known].to_numpy(str), return_index=True, return_inverse=True)
        links.append(np.column_stack([known, known[first[unit]]]))
    starts, ends = np.concatenate(links).T
    return connected_components(coo_array((np.ones(len(starts)), (starts, ends)), (len(ppm),) * 2), directed=False)[1]


def assign_folds(labels: np.ndarray, groups: np.ndarray, folds: int, seed: int = 0) -> np.ndarray:
    """A fold number for each case. Groups go whole, largest first, to the fold with least of their classes so far."""
    codes, group = np.unique(labels, return_inverse=True)[1], np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((group.max() + 1, codes.max() + 1))
    np.add.at(counts, (group, codes), 1)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    filled, fold_of = np.zeros((folds, counts.shape[1])), np.zeros(len(counts), int)
    for each in shuffled[np.argsort(-counts.sum(axis=1)[shuffled], kind="stable")]:
        fold_of[each] = np.lexsort((filled.sum(axis=1), filled @ counts[each]))[0]
        filled[fold_of[each]] += counts[each]
    return fold_of[group]


def close_pairs(points: np.ndarray, tolerance: float) -> np.ndarray:
    """[pairs, 2] row numbers. Exact repeats link to their first only, or n of them would make n² pairs."""
    distinct, first, repeat_of = np.unique(points, axis=0, return_index=True, return_inverse=True)
    close = KDTree(distinct).query_pairs(tolerance, p=np.inf, output_type="ndarray")
    return np.concatenate([first[close], np.column_stack([np.arange(len(points)), first[repeat_of]])])
