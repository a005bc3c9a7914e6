"""Exact variable elimination for many rows of evidence at once. pgmpy gives the same answers, a row at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dga_platform.meters.factors import UNKNOWN, Codes, combinations

ROWS_AT_ONCE = 100_000
CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class _Potential:
    """values[case, *hidden], and each evidence row's case. Rows that agree on what matters here share a case."""

    hidden: tuple[str, ...]
    values: np.ndarray
    cases: np.ndarray


def posterior(tables: Mapping[tuple[str, ...], np.ndarray], evidence: Codes, target: str, rows: int) -> np.ndarray:
    """P(target | evidence) as [row, state]. Tables are keyed by their axes: the parents, then the node."""
    states = next(table.shape[-1] for family, table in tables.items() if family[-1] == target)
    answer = np.empty((rows, states))
    patterns = np.zeros(rows, dtype=int)
    for codes in evidence.values():
        patterns = 2 * patterns + (codes == UNKNOWN)
    for pattern in np.unique(patterns):
        alike = np.flatnonzero(patterns == pattern)
        for part in np.array_split(alike, math.ceil(len(alike) / ROWS_AT_ONCE)):
            known = {node: codes[part] for node, codes in evidence.items() if codes[part[0]] != UNKNOWN}
            answer[part] = _eliminate([_observe(*each, known, len(part)) for each in tables.items()], target)
    return answer / answer.sum(axis=1, keepdims=True)


def _observe(family: tuple[str, ...], table: np.ndarray, known: Codes, rows: int) -> _Potential:
    seen = [axis for axis, node in enumerate(family) if node in known]
    cases = np.zeros(rows, dtype=int)
    for axis in seen:
        cases = cases * table.shape[axis] + known[family[axis]]
    values = np.ascontiguousarray(np.moveaxis(table, seen, range(len(seen))))
    hidden = tuple(node for node in family if node not in known)
    return _Potential(hidden, values.reshape(-1, *values.shape[len(seen) :]), cases)


def _eliminate(potentials: list[_Potential], target: str) -> np.ndarray:
    sizes = {node: size for each in potentials for node, size in zip(each.hidden, each.values.shape[1:], strict=True)}

    def neighbours(node: str) -> tuple[str, ...]:
        return tuple(sorted({other for each in potentials if node in each.hidden for other in each.hidden} - {node}))

    waiting = sorted(sizes.keys() - {target})
    while waiting:
        node = min(waiting, key=lambda node: math.prod(sizes[other] for other in neighbours(node)))
        waiting.remove(node)
        summed = _sum_out([each for each in potentials if node in each.hidden], neighbours(node), list(sizes))
        potentials = [*(each for each in potentials if node not in each.hidden), summed]
    # What does not mention the target is the same for all its states, and cancels.
    return math.prod(each.values[each.cases] for each in potentials if each.hidden)  # type: ignore[return-value]


def _sum_out(potentials: Sequence[_Potential], kept: tuple[str, ...], nodes: list[str]) -> _Potential:
    cases = combinations([each.cases for each in potentials])
    examples = np.unique(cases, return_index=True)[1]
    step = max(1, CELLS_AT_ONCE // max(each.values[0].size for each in potentials))

    def axes(hidden: Sequence[str]) -> list[int]:
        return [len(nodes), *map(nodes.index, hidden)]

    parts = []
    for start in range(0, len(examples), step):
        operands: list = []
        for each in potentials:
            operands += [each.values[each.cases[examples[start : start + step]]], axes(each.hidden)]
        parts.append(np.einsum(*operands, axes(kept), optimize=True))
    return _Potential(kept, np.concatenate(parts), cases)
