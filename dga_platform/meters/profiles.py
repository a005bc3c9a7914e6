"""A network's answers and tables as frames. A profile is one combination of the factors that the network uses."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dga_platform.meters.factors import LEVELS, RANKS, UNKNOWN, encode
from dga_platform.meters.network import Network


def top_faults(network: Network, profiles: pd.DataFrame) -> pd.DataFrame:
    """Columns `<level>_<rank>` and `<level>_<rank>_probability`; empty where a level has fewer faults than that."""
    chances = network.predict(profiles)
    columns: dict[str, object] = {}
    for level, node in LEVELS.items():
        chance = chances.get(node, np.empty((len(profiles), 0)))
        order = np.argsort(-chance, axis=1, kind="stable")
        for place, rank in enumerate(RANKS):
            known = place < chance.shape[1]
            columns[f"{level}_{rank}"] = pd.Index(network.states[node]).take(order[:, place]) if known else None
            # Rounded, so that the last bit cannot depend on which other profiles were scored alongside.
            likelihood = chance[np.arange(len(chance)), order[:, place]].round(12) if known else np.nan
            columns[f"{level}_{rank}_probability"] = likelihood
    return pd.DataFrame(columns, index=profiles.index)


def node_rows(network: Network) -> pd.DataFrame:
    rows = [
        (node, place, len(network.states[node]), "|".join(parents) or None)
        for place, (node, parents) in enumerate(network.parents.items(), start=1)
    ]
    return pd.DataFrame(rows, columns=["node", "place", "states", "parents"])


def table_rows(network: Network) -> Iterator[pd.DataFrame]:
    """Each node's table in long form: a column per parent, then `state`, `probability` and `support`."""
    for node, parents in network.parents.items():
        cells = pd.MultiIndex.from_product(
            [network.states[each] for each in (*parents, node)], names=[*parents, "state"]
        )
        yield cells.to_frame(index=False).assign(
            node=node,
            probability=network.tables[node].ravel(),
            support=np.repeat(network.support[node], len(network.states[node])),
        )


def distance_from_pgmpy(network: Network, profiles: pd.DataFrame) -> float:
    """The largest difference between our probabilities and those of pgmpy's variable elimination."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # pgmpy warns about its own imports
        from pgmpy.inference import VariableElimination

    elimination, ours = VariableElimination(network.to_pgmpy()), network.predict(profiles)
    codes = encode(profiles, {node: names for node, names in network.states.items() if node not in LEVELS.values()})
    distance = 0.0
    for row in range(len(profiles)):
        evidence = {node: network.states[node][each[row]] for node, each in codes.items() if each[row] != UNKNOWN}
        for node, chances in ours.items():
            theirs = elimination.query([node], evidence, show_progress=False).values
            distance = np.maximum(distance, np.abs(theirs - chances[row]).max())
    return float(distance)
