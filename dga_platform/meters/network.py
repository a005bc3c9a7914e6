"""A learned network: its states, arcs and tables, and how it is stored and asked."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy

from dga_platform.meters.factors import CATEGORY, FACTORS, FAULT, States, encode
from dga_platform.meters.inference import posterior


@dataclass(frozen=True)
class Network:
    """`tables[node]` is P(node | parents) as [*parents, node]; `support[node]` counts the failures behind each row."""

    states: States
    parents: dict[str, tuple[str, ...]]
    tables: dict[str, np.ndarray]
    support: dict[str, np.ndarray]

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return [(parent, node) for node, parents in self.parents.items() for parent in parents]

    @property
    def relevant_factors(self) -> list[str]:
        """The factors that some path joins to the fault. No other can change a prediction."""
        reached = {FAULT}
        for _ in self.states:
            reached |= {node for arc in self.arcs if reached.intersection(arc) for node in arc}
        return [factor for factor in FACTORS if factor in reached]

    def predict(self, profiles: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each fault node, P(state | the factors known, and that the meter fails) as [profile, state]."""
        factors = self.relevant_factors
        evidence = encode(profiles, {factor: self.states[factor] for factor in factors})
        tables = {(*self.parents[node], node): self.tables[node] for node in (*factors, FAULT)}
        chances = {FAULT: posterior(tables, evidence, FAULT, len(profiles))}
        if CATEGORY in self.states:
            chances[CATEGORY] = chances[FAULT] @ self.tables[CATEGORY]
        return chances

    def to_pgmpy(self) -> Any:
        """The same network as a pgmpy DiscreteBayesianNetwork."""
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        model = DiscreteBayesianNetwork(self.arcs)
        model.add_nodes_from(self.states)
        for node, parents in self.parents.items():
            table = self.tables[node]
            names = {each: list(self.states[each]) for each in (node, *parents)}
            values = table.reshape(-1, table.shape[-1]).T
            model.add_cpds(TabularCPD(node, len(values), values, list(parents), list(table.shape[:-1]), names))
        return model

    def to_bytes(self) -> bytes:
        layout = json.dumps({"states": self.states, "parents": self.parents}).encode()
        arrays = {"layout": np.frombuffer(layout, np.uint8)}
        for node in self.parents:
            arrays[f"table {node}"] = np.array(self.tables[node], order="C")
            arrays[f"support {node}"] = np.array(self.support[node], order="C")
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Network":
        arrays = safetensors.numpy.load(content)
        layout = json.loads(arrays["layout"].tobytes())
        states, parents = ({node: tuple(each) for node, each in layout[part].items()} for part in ("states", "parents"))
        tables, support = ({node: arrays[f"{kind} {node}"] for node in parents} for kind in ("table", "support"))
        return cls(states, parents, tables, support)
