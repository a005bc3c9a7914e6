"""The families of faults, and arithmetic on [rows, FAULTS] probabilities."""

import numpy as np

from dga_platform.gases import FAULTS

# A mixed fault is acted on as the discharge that it contains.
FAMILIES = {"partial discharge": ("PD",), "discharge": ("D1", "D2", "DT"), "thermal": ("T1", "T2", "T3")}
FAMILY_OF = {fault: family for family, faults in FAMILIES.items() for fault in faults}
NO_FAULT = FAULTS.index("N")
IS_FAULT = np.arange(len(FAULTS)) != NO_FAULT
IN_FAMILY = np.array([[FAMILY_OF.get(fault) == family for family in FAMILIES] for fault in FAULTS], float)


def normalised(weights: np.ndarray) -> np.ndarray:
    """Each row scaled to a sum of 1. A row of zeros stays so."""
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


def by_family(probabilities: np.ndarray) -> np.ndarray:
    """[rows, FAMILIES]"""
    return probabilities @ IN_FAMILY


def within_family(weights: np.ndarray) -> np.ndarray:
    """Each fault's share of its own family."""
    return weights * IS_FAULT / np.maximum(by_family(weights) @ IN_FAMILY.T, 1e-300)


def from_families(families: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Probabilities from the families' weights, and from weights that share each family out among its faults."""
    return normalised(within_family(classes) * (families @ IN_FAMILY.T))


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Positions in FAULTS: the likeliest fault of the likeliest family, since the family decides the action."""
    is_member = IN_FAMILY.T[by_family(probabilities).argmax(axis=1)] > 0
    return np.where(is_member, probabilities, -1).argmax(axis=1)


def chosen_faults(types: np.ndarray, is_normal: np.ndarray) -> np.ndarray:
    """[rows, FAULTS], true for the fault named: "N", else the likeliest, or none where the gases name none."""
    is_likeliest = (np.arange(len(FAULTS)) == likeliest(types)[:, None]) & (types > 0)
    return np.where(is_normal[:, None], ~IS_FAULT, is_likeliest)


def with_no_fault(types: np.ndarray, no_fault: np.ndarray) -> np.ndarray:
    """From the probabilities given that there is a fault, and the probability that there is none."""
    return np.where(IS_FAULT, types * (1 - no_fault[:, None]), no_fault[:, None])
