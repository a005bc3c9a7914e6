"""The names that every part of the platform shares."""

from collections.abc import Iterable

import numpy as np

GASES = ("h2", "ch4", "c2h6", "c2h4", "c2h2", "co", "co2")
FAULT_GASES = GASES[:5]
HYDROCARBONS = GASES[1:5]
CARBON_OXIDES = ("co", "co2")

GAS_NAMES = {
    "h2": "hydrogen",
    "ch4": "methane",
    "c2h6": "ethane",
    "c2h4": "ethylene",
    "c2h2": "acetylene",
    "co": "carbon monoxide",
    "co2": "carbon dioxide",
    "thc": "total hydrocarbons",
    "o2": "oxygen",
    "n2": "nitrogen",
    "h2o": "moisture",
}

FAULT_NAMES = {
    "N": "no fault indicated",
    "PD": "partial discharge",
    "D1": "low-energy discharge",
    "D2": "high-energy discharge",
    "DT": "mixed thermal and electrical fault",
    "T1": "thermal fault below 300 °C",
    "T2": "thermal fault of 300 to 700 °C",
    "T3": "thermal fault above 700 °C",
}
FAULTS = tuple(FAULT_NAMES)

MAX_PPM = 1_000_000


def ppm_columns(gases: Iterable[str] = GASES) -> list[str]:
    return [f"{gas}_ppm" for gas in gases]


def by_gas(others: float = np.nan, **values: float) -> np.ndarray:
    """A value for each of GASES, in that order."""
    found = np.full(len(GASES), others, dtype=float)
    found[[GASES.index(gas) for gas in values]] = list(values.values())
    return found


def is_gas(*gases: str) -> np.ndarray:
    """A mask over GASES."""
    return by_gas(0, **dict.fromkeys(gases, 1)).astype(bool)


def of_gas(values: np.ndarray, gas: str) -> np.ndarray:
    """One gas's part of values[..., GASES]."""
    return values[..., GASES.index(gas)]
