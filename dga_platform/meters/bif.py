"""The network in the Bayesian Interchange Format."""

import re
from dataclasses import replace

from dga_platform.meters.network import Network


def to_bif(network: Network) -> str:
    """BIF has no quoting, so a state is written as its number and the letters and digits of its name: s3_RS_485."""
    from pgmpy.readwrite import BIFWriter

    states = {
        node: tuple(re.sub(r"\W+", "_", f"s{number} {name}") for number, name in enumerate(names))
        for node, names in network.states.items()
    }
    model = replace(network, states=states).to_pgmpy()
    model.name = "meter_faults"
    return str(BIFWriter(model))
