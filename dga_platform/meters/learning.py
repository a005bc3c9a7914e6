"""From failures to a network: K2 under several node orders and caps, judged on the newest failures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.meters.factors import CATEGORY, FACTORS, FAULT, UNKNOWN, Codes, count, encode, states_of
from dga_platform.meters.k2 import K2, Parents
from dga_platform.meters.network import Network
from dga_platform.meters.scores import score, split_by_time
from dga_platform.meters.settings import MeterSettings
from dga_platform.meters.smoothing import probability_table

MAX_FAULTS = 500
# As a meter lives: made, delivered, stored, run.
LIFE = ("manufacturer", "communication", "batch", "specification", "supply_office", "storage_time", "running_time")
# The fault straight after the batch, last as in the paper, after the manufacturer, and first.
ORDERS = tuple((*LIFE[:place], FAULT, *LIFE[place:]) for place in (3, 7, 1, 0))
# A later, more complex candidate must gain this much log loss, in nats, to be preferred.
WORTHWHILE_GAIN = 0.0005


@dataclass(frozen=True)
class Candidate:
    """K2's graph for an order and a cap, with the factors that `_turn` and `_link` then joined to the fault."""

    order: tuple[str, ...]
    cap: int
    parents: Parents
    turned: tuple[str, ...] = ()
    linked: tuple[str, ...] = ()


class Fitter:
    """Fits tables to one set of failures, each table once however many networks share it."""

    def __init__(self, failures: pd.DataFrame) -> None:
        self.states = states_of(failures, (*FACTORS, FAULT, CATEGORY))
        for node in (FAULT, CATEGORY):
            if len(self.states.get(node, ())) > MAX_FAULTS:
                raise UserError(
                    f"{node} has {len(self.states[node]):,} different values, and the limit is {MAX_FAULTS}: "
                    "it should hold a fault's name or code, not free text"
                )
        self.codes = encode(failures, self.states)
        self._table = cache(lambda node, parents: probability_table(self.codes, self.states, node, parents))

    def network(self, parents: Parents) -> Network:
        if CATEGORY in self.states:
            parents = parents | {CATEGORY: (FAULT,)}
        return Network(
            {node: self.states[node] for node in parents},
            parents,
            {node: self._table(node, each) for node, each in parents.items()},
            {node: count(self.codes, self.states, (*each, node)).sum(axis=-1) for node, each in parents.items()},
        )


def fault_shares(failures: pd.DataFrame) -> Network:
    """The network that uses no factor, for when there are too few failures to learn one."""
    return Fitter(failures).network({FAULT: ()})


def learn(failures: pd.DataFrame, settings: MeterSettings) -> tuple[Network, dict[str, Any]]:
    """The best candidate, with its tables fitted again on all the failures, and how each candidate scored."""
    earlier, later = split_by_time(failures)
    fitter, final = Fitter(earlier), Fitter(failures)
    truth = encode(later, {FAULT: fitter.states[FAULT]})[FAULT]
    # Sizes are those of the final tables, which the limit on cells must hold for.
    columns = _complete(fitter.codes)
    search = K2(columns, {node: len(final.states[node]) for node in columns}, settings.max_table_cells)
    tried: list[Candidate] = []
    scores: dict[frozenset, dict[str, float]] = {}

    def scores_of(candidate: Candidate) -> dict[str, float]:
        structure = frozenset(candidate.parents.items())
        if structure not in scores:
            scores[structure] = score(fitter.network(candidate.parents).predict(later)[FAULT], truth)
        return scores[structure]

    def better(best: Candidate, new: Candidate) -> Candidate:
        tried.append(new)
        return new if scores_of(new)["log_loss"] < scores_of(best)["log_loss"] - WORTHWHILE_GAIN else best

    def summary(candidate: Candidate) -> dict[str, Any]:
        return {name: value for name, value in vars(candidate).items() if name != "parents"} | scores_of(candidate)

    candidates = list(_candidates(search, settings.max_parents))
    best = reduce(better, candidates, candidates[0])
    for factor in best.order[best.order.index(FAULT) + 1 :]:
        if linked := _link(search, best, factor):
            best = better(best, linked)
    metrics = summary(best) | {"held_out": len(later), "candidates": list(map(summary, tried))}
    return final.network(best.parents), metrics


def _complete(codes: Codes) -> Codes:
    """The complete records that K2 needs. The blankest factors are left out until half the records remain."""
    nodes = sorted(codes.keys() - {CATEGORY}, key=lambda node: ((codes[node] == UNKNOWN).sum(), node != FAULT, node))
    while True:
        complete = np.logical_and.reduce([codes[node] != UNKNOWN for node in nodes])
        if complete.mean() >= 0.5:
            return {node: codes[node][complete] for node in nodes}
        nodes.pop()


def _candidates(search: K2, max_parents: int) -> Iterator[Candidate]:
    """Simplest first."""
    for cap in range(1, max_parents + 1):
        for every_node in ORDERS:
            order = tuple(node for node in every_node if node in search.columns)
            found = Candidate(order, cap, search.search(order, cap))
            yield found
            if turned := _turn(search, found):
                yield turned


def _turn(search: K2, found: Candidate) -> Candidate | None:
    """Make parents of the fault's children, strongest first, as far as the cap and the table's size allow.

    K2's score prices each row of a table as if it were learned alone, so it will not give the fault a second parent
    beside a batch of 1,500 states, and finds the other factors as children. The fault's rows share their prior here,
    so they can bear more parents. The rest of the graph is searched again in the new order.
    """
    parents = found.parents[FAULT]
    children = [node for node in found.order if FAULT in found.parents[node]]
    for child in sorted(children, key=lambda node: search.score(node, ()) - search.score(node, (FAULT,))):
        if len(parents) < found.cap and search.cells((*parents, child, FAULT)) <= search.max_cells:
            parents += (child,)
    if parents == found.parents[FAULT]:
        return None
    place = found.order.index(FAULT)
    moved = sorted(found.order[place:], key=lambda node: node not in parents)
    order = (*found.order[:place], *moved)
    graph = search.search(order, found.cap, fixed={FAULT: tuple(sorted(parents))})
    return Candidate(order, found.cap, graph, turned=parents[len(found.parents[FAULT]) :])


def _link(search: K2, found: Candidate, factor: str) -> Candidate | None:
    """Make a later factor a child of the fault. K2's uniform prior misses a weak effect spread over many states."""
    parents = (*found.parents[factor], FAULT)
    if (
        FAULT in found.parents[factor]
        or len(parents) > found.cap
        or search.cells((*parents, factor)) > search.max_cells
    ):
        return None
    return replace(found, parents=found.parents | {factor: parents}, linked=(*found.linked, factor))
