"""The K2 structure search and its score (Cooper and Herskovits, 1992).

pgmpy has no ordered search, and its K2 score adds a spurious term for each parent configuration that never occurs.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.special import gammaln

Parents = dict[str, tuple[str, ...]]

STATES_PER_PACK = 256


def k2_score(counts: np.ndarray) -> float:
    """The log Cooper-Herskovits score of one node, from counts[parent configuration, state]."""
    states, totals = counts.shape[1], counts.sum(axis=1)
    totals = totals[totals > 0]
    return float(len(totals) * gammaln(states) - gammaln(totals + states).sum() + gammaln(counts[counts > 1] + 1).sum())


class K2:
    """Searches over complete data: each column holds state numbers below its size. Scores are shared by searches."""

    def __init__(self, columns: Mapping[str, np.ndarray], sizes: Mapping[str, int], max_cells: int = 4_000_000) -> None:
        self.columns, self.sizes, self.max_cells = columns, sizes, max_cells
        self._scores: dict[tuple[str, frozenset[str]], float] = {}
        self._packs = {names: self._configurations(names) for names in _packs(list(columns), sizes)}

    def search(self, order: Sequence[str], cap: int, fixed: Parents | None = None) -> Parents:
        """Each node's parents, in the order in which they were added. Nodes in `fixed` keep the parents given."""
        fixed = fixed or {}
        return {node: fixed.get(node) or self._parents(node, order[:place], cap) for place, node in enumerate(order)}

    def cells(self, nodes: Sequence[str]) -> int:
        return math.prod(self.sizes[node] for node in nodes)

    def score(self, node: str, parents: Sequence[str]) -> float:
        key = node, frozenset(parents)
        if key not in self._scores:
            family = (*parents, node)
            counts = np.bincount(self._configurations(family), minlength=self.cells(family))
            self._scores[key] = k2_score(counts.reshape(-1, self.sizes[node]))
        return self._scores[key]

    def _parents(self, node: str, earlier: Sequence[str], cap: int) -> tuple[str, ...]:
        parents: tuple[str, ...] = ()
        while True:
            room = self.max_cells // self.cells((*parents, node)) if len(parents) < cap else 0
            candidates = [each for each in earlier if each not in parents and 1 < self.sizes[each] <= room]
            self._score_in_packs(node, parents, candidates)
            best = self._best(node, [parents, *((*parents, each) for each in candidates)])
            if best == parents:
                # Plain K2 stops here, and keeps an early parent that later ones have made redundant.
                best = self._best(node, [parents, *combinations(parents, max(len(parents) - 1, 0))])
            if best == parents:
                return parents
            parents = best

    def _best(self, node: str, options: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        return max(options, key=lambda parents: self.score(node, parents))

    def _score_in_packs(self, node: str, parents: tuple[str, ...], candidates: Sequence[str]) -> None:
        """Score several small candidates with one pass over the rows: count them jointly, then sum out the others."""
        wanted = {each for each in candidates if (node, frozenset((*parents, each))) not in self._scores}
        if len(wanted) < 2:
            return
        family, cells = self._configurations((*parents, node)), self.cells((*parents, node))
        for names, packed in self._packs.items():
            if len(wanted.intersection(names)) < 2 or cells * self.cells(names) > len(family):
                continue
            joint = np.bincount(packed * cells + family, minlength=cells * self.cells(names))
            for place, name in enumerate(names):
                if name in wanted:
                    counts = joint.reshape(self.cells(names[:place]), self.sizes[name], -1, cells).sum(axis=(0, 2))
                    self._scores[node, frozenset((*parents, name))] = k2_score(counts.reshape(-1, self.sizes[node]))

    def _configurations(self, names: Sequence[str]) -> np.ndarray:
        numbers = self.columns[names[0]].astype(np.int32)
        for name in names[1:]:
            numbers *= self.sizes[name]
            numbers += self.columns[name]
        return numbers


def _packs(names: Sequence[str], sizes: Mapping[str, int]) -> Iterator[tuple[str, ...]]:
    pack: tuple[str, ...] = ()
    for name in names:
        if pack and math.prod(sizes[each] for each in (*pack, name)) > STATES_PER_PACK:
            yield pack
            pack = ()
        pack += (name,)
    yield pack
