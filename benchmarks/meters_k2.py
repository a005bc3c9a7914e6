"""K2 on the ALARM network: arcs recovered from 10,000 rows, and speed beside pyAgrum on 320,000.

python benchmarks/meters_k2.py DATA_FOLDER    # holds networks/alarm.bif.gz; needs `pip install pyagrum`
"""

import argparse
import gzip
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pyagrum
from pgmpy.readwrite import BIFReader

from dga_platform.meters.k2 import K2

CAP = 4
Arcs = set[tuple[str, str]]


def sample(model: Any, rows: int, seed: int) -> pd.DataFrame:
    """Forward sampling, as state numbers, with the columns in a true node order drawn from the seed."""
    random, columns = np.random.default_rng(seed), {}
    priority = dict(zip(sorted(model), random.random(len(model)), strict=True))
    for node in nx.lexicographical_topological_sort(model, key=priority.get):
        table = model.get_cpds(node)
        chances = np.moveaxis(table.values, 0, -1)[tuple(columns[parent] for parent in table.variables[1:])]
        columns[node] = (chances.cumsum(axis=-1)[..., :-1] < random.random((rows, 1))).sum(axis=1, dtype=np.int8)
    return pd.DataFrame(columns)


def ours(data: pd.DataFrame) -> Arcs:
    search = K2({node: data[node].to_numpy() for node in data}, {node: int(data[node].max()) + 1 for node in data})
    return {(parent, node) for node, parents in search.search(list(data), CAP).items() for parent in parents}


def pyagrum_search(data: pd.DataFrame) -> Callable[[], Arcs]:
    """pyAgrum's search, ready to run: the time it takes to load the rows is not counted."""
    learner = pyagrum.BNLearner(data.astype(str))
    learner.useK2(list(range(data.shape[1]))).useScoreK2().useNoPrior().setMaxIndegree(CAP)
    return lambda: {(data.columns[tail], data.columns[head]) for tail, head in learner.learnDAG().arcs()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    text = gzip.decompress((parser.parse_args().data / "networks" / "alarm.bif.gz").read_bytes()).decode()
    model = BIFReader(string=text).get_model()
    true = set(model.edges)

    found = [ours(sample(model, 10_000, seed)) for seed in range(20)]
    print("10,000 rows, 20 samples, each in its own true order")
    print("  arcs missing:", *(len(true - arcs) for arcs in found))
    print("  arcs extra:  ", *(len(arcs - true) for arcs in found))

    data = sample(model, 320_000, seed=0)
    print(f"\n{'320,000 rows':<14}{'seconds':>9}{'CPU seconds':>13}{'missing':>9}{'extra':>7}")
    for name, search in (("dga-platform", lambda: ours(data)), ("pyAgrum", pyagrum_search(data))):
        wall, cpu = time.perf_counter(), time.process_time()
        arcs = search()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name:<14}{wall:>9.2f}{cpu:>13.2f}{len(true - arcs):>9}{len(arcs - true):>7}")


if __name__ == "__main__":
    main()
