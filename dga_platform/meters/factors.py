"""The network's nodes, and the bands that turn two durations into factors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

DESCRIPTIONS = ("manufacturer", "batch", "supply_office", "specification", "communication")
FACTORS = (*DESCRIPTIONS, "storage_time", "running_time")
FAULT, CATEGORY = "fault_type", "fault_category"
LEVELS = {"category": CATEGORY, "type": FAULT}
RANKS = (1, 2, 3)
UNKNOWN = -1
DAYS_PER_YEAR = 365.25

Codes = dict[str, np.ndarray]
States = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Bands:
    """Half-open ranges of a duration. The last has no end."""

    edges: tuple[float, ...]
    unit: str
    days_per_unit: float

    @cached_property
    def first_days(self) -> np.ndarray:
        return np.ceil(np.array(self.edges) * self.days_per_unit).astype(int)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        closed = (f"{low:g}-{high:g} {self.unit}" for low, high in pairwise(self.edges))
        return (*closed, f"{self.edges[-1]:g}+ {self.unit}")

    def place_of(self, days: np.ndarray | pd.Series) -> np.ndarray:
        """Each duration's band, by number; UNKNOWN for a negative one."""
        return self.first_days.searchsorted(days, side="right") - 1

    def between(self, start: pd.Series, end: pd.Series | pd.Timestamp) -> pd.Series:
        """The band of each duration; missing where a date is, or where the end comes first."""
        days = (end - start).dt.days.fillna(-1)
        bands = pd.Categorical.from_codes(self.place_of(days), pd.Index(self.labels))
        return pd.Series(bands, start.index).astype("str")


STORAGE = Bands((0, 30, 90, 180, 365, 730), "days", 1)
RUNNING = Bands((*(half / 2 for half in range(17)), 9, 10, 12, 15), "years", DAYS_PER_YEAR)
BANDS = {"storage_time": STORAGE, "running_time": RUNNING}


def is_excluded(failed: pd.DataFrame, excluded_faults: Collection[str]) -> pd.Series:
    excluded = {name.strip().casefold() for name in excluded_faults}
    return failed[FAULT].str.casefold().isin(excluded) | failed[CATEGORY].str.casefold().isin(excluded)


def failure_factors(failed: pd.DataFrame, excluded_faults: Collection[str]) -> pd.DataFrame:
    """Failed meters with their running time, and in `excluded_because` why a failure is not learned from."""
    listed = is_excluded(failed, excluded_faults)
    unusable = failed.problem.str.startswith("impossible") | failed[FAULT].isna()
    return failed.assign(
        running_time=RUNNING.between(failed.installed_on, failed.failed_on),
        is_natural_disaster=listed,
        excluded_because=failed.problem.where(unusable).mask(listed, "natural disaster"),
    )


def states_of(failures: pd.DataFrame, nodes: Sequence[str]) -> States:
    """The values seen of each node that has any. Bands stay in order, with no hole."""
    states = {}
    for node in nodes:
        seen = sorted(failures[node].dropna().unique())
        if seen and node in BANDS:
            places = [BANDS[node].labels.index(label) for label in seen]
            seen = list(BANDS[node].labels[min(places) : max(places) + 1])
        if seen:
            states[node] = tuple(seen)
    return states


def encode(records: pd.DataFrame, states: Mapping[str, tuple[str, ...]]) -> Codes:
    """State numbers. A blank or unseen value is UNKNOWN, but a band beyond those seen counts as the nearest."""
    codes = {}
    for node, known in states.items():
        if node not in records:
            codes[node] = np.full(len(records), UNKNOWN, dtype=np.int32)
            continue
        places, values = pd.factorize(records[node])
        found = pd.Index(BANDS[node].labels if node in BANDS else known).get_indexer(values)
        if node in BANDS:
            nearest = (found - BANDS[node].labels.index(known[0])).clip(0, len(known) - 1)
            found = np.where(found == UNKNOWN, UNKNOWN, nearest)
        codes[node] = np.append(found, UNKNOWN).astype(np.int32)[places]
    return codes


def count(codes: Codes, states: States, nodes: Sequence[str]) -> np.ndarray:
    """Records per combination of the nodes' states, among the records in which all of them are known."""
    shape = [len(states[node]) for node in nodes]
    known = np.logical_and.reduce([codes[node] != UNKNOWN for node in nodes])
    cells = np.ravel_multi_index([codes[node][known] for node in nodes], shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def combinations(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Number the rows' distinct combinations of state numbers from 0, in order of appearance."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        numbers = pd.factorize(numbers * (int(column.max(initial=0)) + 2) + column)[0]
    return numbers
