"""Array helpers that numpy lacks."""

import numpy as np


def nan_median(values: np.ndarray, axis: int) -> np.ndarray:
    """np.nanmedian without its warning for empty slices, and several times faster on short axes."""
    ordered = np.sort(values, axis=axis)
    count = np.sum(~np.isnan(values), axis=axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, middle, axis) for middle in ((count - 1) // 2, count // 2))
    return np.squeeze((low + high) / 2, axis)
