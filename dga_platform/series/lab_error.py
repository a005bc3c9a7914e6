"""How far a laboratory's results scatter when the oil has not changed."""

import numpy as np

# The lower end of the 10% to 20% that is reported for replicates.
VARIATION = 0.1
# A change counts as real beyond this many standard deviations, plus the detection limit.
SURE = 2


def scatter_of_change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The standard deviation of the difference between two results, in ppm."""
    return VARIATION * np.hypot(before, after)


def error_of_change(before: np.ndarray, after: np.ndarray, detection: np.ndarray) -> np.ndarray:
    """The largest difference between two results that measurement alone explains, in ppm."""
    return SURE * scatter_of_change(before, after) + detection
