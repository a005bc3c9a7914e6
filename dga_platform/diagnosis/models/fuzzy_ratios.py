"""The three-ratio code with fuzzy boundaries."""

import numpy as np

from dga_platform.gases import FAULT_GASES
from dga_platform.standards.samples import FLOOR_PPM, exact

# For each ratio: its lower and upper fuzzy boundary, and the code of the low, middle and high range.
RATIOS = {
    ("c2h2", "c2h4"): ((0.08, 0.12), (2.85, 3.15), (0, 1, 2)),
    ("ch4", "h2"): ((0.08, 0.12), (0.85, 1.15), (1, 0, 2)),
    ("c2h4", "c2h6"): ((0.9, 1.1), (2.9, 3.1), (0, 1, 2)),
}
# A gamma-shaped membership makes 95% of its change across the boundary.
GAMMA_DECAY = np.log(20)


def three_ratios(ppm: np.ndarray) -> np.ndarray:
    """[rows, 3]: C2H2/C2H4, CH4/H2 and C2H4/C2H6."""
    floored = {gas: np.maximum(values, FLOOR_PPM[gas]) for gas, values in zip(FAULT_GASES, ppm.T, strict=True)}
    return exact(np.column_stack([floored[top] / floored[bottom] for top, bottom in RATIOS]))


def memberships(ratios: np.ndarray) -> np.ndarray:
    """[rows, 3 ratios, 3 codes]: a falling gamma for the low range, a ridge for the middle, a rising gamma above."""
    result = np.empty((len(ratios), 3, 3))
    for at, (lower, upper, codes) in enumerate(RATIOS.values()):
        past_lower, past_upper = (np.maximum(ratios[:, at] - start, 0) / (end - start) for start, end in (lower, upper))
        ridge = (np.cos(np.pi * np.minimum(past_upper, 1)) - np.cos(np.pi * np.minimum(past_lower, 1))) / 2
        ranges = [np.exp(-GAMMA_DECAY * past_lower), ridge, 1 - np.exp(-GAMMA_DECAY * past_upper)]
        result[:, at, codes] = np.column_stack(ranges)
    return result


def fuzzy_code(ratios: np.ndarray) -> np.ndarray:
    """[rows, 3]: the code of greatest membership."""
    return memberships(ratios).argmax(axis=2)


def crisp_code(ratios: np.ndarray) -> np.ndarray:
    """[rows, 3]: the classic code, with each boundary at the middle of its fuzzy interval."""
    digits = [
        np.take(codes, np.digitize(ratio, exact(np.mean([lower, upper], axis=1))))
        for ratio, (lower, upper, codes) in zip(ratios.T, RATIOS.values(), strict=True)
    ]
    return np.column_stack(digits)
