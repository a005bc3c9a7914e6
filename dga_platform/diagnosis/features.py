"""What the learners see of the five gases."""

import numpy as np


def shares(ppm: np.ndarray) -> np.ndarray:
    """Each gas's part of the sum over the last axis; zeros where there is no gas."""
    return ppm / np.maximum(ppm.sum(axis=-1, keepdims=True), 1e-12)
