"""The network in the Bayesian Interchange Format. pgmpy's writer is too slow for a table of millions of cells."""

import re
from collections.abc import Iterator
from itertools import product

from dga_platform.meters.network import Network


def bif_lines(network: Network) -> Iterator[str]:
    """BIF has no quoting, so a state is written as its number and the letters and digits of its name: s3_RS_485."""
    states = {
        node: [re.sub(r"\W+", "_", f"s{number} {name}") for number, name in enumerate(names)]
        for node, names in network.states.items()
    }
    yield "network meter_faults {\n}\n"
    for node, names in states.items():
        yield f"variable {node} {{\n  type discrete [ {len(names)} ] {{ {', '.join(names)} }};\n}}\n"
    for node, parents in network.parents.items():
        yield f"probability ( {node}{' | ' if parents else ''}{', '.join(parents)} ) {{\n"
        numbers = ", ".join(["%.10g"] * len(states[node]))
        rows = network.tables[node].reshape(-1, len(states[node]))
        for given, row in zip(product(*(states[parent] for parent in parents)), rows, strict=True):
            label = f"({', '.join(given)})" if parents else "table"
            yield f"  {label} {numbers % tuple(row.tolist())};\n"
        yield "}\n"
