"""Fills gaps by temporal BPMF, many at a time."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, MAX_PPM
from dga_platform.imputation.gaps import SETTLING_DAYS, find_gaps
from dga_platform.imputation.matrices import Matrix, matrices_for
from dga_platform.imputation.smoother import Walk, smooth
from dga_platform.imputation.temporal import fit_walk
from dga_platform.series.history import Panel

ESTIMATES = ["ppm", "p10_ppm", "p90_ppm"]
BAND_DEVIATIONS = 1.2816  # 80% of a normal distribution lies this near its mean
DECIMALS = 3

MATRICES_HELD = 2048
BATCH = 64  # larger batches fall out of the processor's cache


def fill_panel(panel: Panel) -> np.ndarray:
    """[ESTIMATES, units, days, gases] for every gap in a panel, NaN elsewhere."""
    rows = fill_matrices(matrices_for(panel, find_gaps(panel)))
    filled = np.full((len(ESTIMATES), *panel.ppm.shape), np.nan)
    unit, gas = pd.Index(panel.unit_ids).get_indexer(rows.unit_id), pd.Index(GASES).get_indexer(rows.gas)
    filled[:, unit, panel.days.get_indexer(rows.day), gas] = rows[ESTIMATES].to_numpy().T
    return filled


def fill_matrices(matrices: Iterable[Matrix]) -> pd.DataFrame:
    """One row per missing cell: `unit_id`, `day`, `gas`, the ESTIMATES and `settled_on`."""
    frames, waiting = [_as_rows([], [])], iter(matrices)
    while held := list(itertools.islice(waiting, MATRICES_HELD)):
        frames.append(_as_rows(held, _estimate(held)))
    return pd.concat(frames, ignore_index=True)


def _estimate(matrices: Sequence[Matrix]) -> list[np.ndarray]:
    """[missing days, gases, ESTIMATES] for each matrix."""
    walks: dict[int, tuple[np.ndarray, ...]] = {}
    estimates = {}
    for places, batch in _batches(matrices, lambda matrix: (matrix.rows.shape, matrix.effort)):
        walk = fit_walk(np.stack([m.rows for m in batch]), np.stack([m.row_days for m in batch]), batch[0].effort)
        walks.update(zip(places, zip(*walk, strict=True), strict=True))
    for places, batch in _batches(matrices, lambda matrix: matrix.around.shape):
        walk = Walk(*map(np.stack, zip(*(walks[place] for place in places), strict=True)))
        means, deviations = smooth(np.stack([matrix.around for matrix in batch]), walk)
        for place, matrix, mean, deviation in zip(places, batch, means, deviations, strict=True):
            mean, reach = mean[matrix.missing], BAND_DEVIATIONS * deviation[matrix.missing]
            best = _as_reported(mean, matrix.rows[:, : len(matrix.gases)])
            estimates[place] = np.dstack([best, np.minimum(mean - reach, best), np.maximum(mean + reach, best)])
    return [estimates[place] for place in range(len(matrices))]


def _as_reported(mean: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Round to 0.1 ppm the gases that are mostly measured so. For a trace gas that is the median of what was missed."""
    in_tenths = (np.abs(measured - measured.round(1)) < 1e-6).mean(axis=0) > 0.5
    return np.where(in_tenths, mean.round(1), mean)


def _batches(matrices: Sequence[Matrix], key: Callable[[Matrix], Hashable]) -> Iterator[tuple[list[int], list[Matrix]]]:
    """Matrices that share a key, with their places in the list."""
    alike = defaultdict(list)
    for place, matrix in enumerate(matrices):
        alike[key(matrix)].append(place)
    for places in alike.values():
        for start in range(0, len(places), BATCH):
            yield places[start : start + BATCH], [matrices[place] for place in places[start : start + BATCH]]


def _as_rows(matrices: Sequence[Matrix], estimates: Sequence[np.ndarray]) -> pd.DataFrame:
    cells = [len(matrix.missing_days) * len(matrix.gases) for matrix in matrices]
    days = [np.empty(0, "datetime64[s]"), *(m.missing_days.repeat(len(m.gases)) for m in matrices)]
    gases = [np.empty(0, int), *(np.tile(m.gases, len(m.missing_days)) for m in matrices)]
    values = [np.empty((0, len(ESTIMATES))), *(each.reshape(-1, len(ESTIMATES)) for each in estimates)]
    last_missing = np.array([matrix.missing_days[-1] for matrix in matrices], "datetime64[s]")
    return pd.DataFrame(
        {
            "unit_id": pd.Index([matrix.unit_id for matrix in matrices], dtype="str").repeat(cells),
            "day": np.concatenate(days).astype("datetime64[s]"),
            "gas": pd.Index(GASES)[np.concatenate(gases)],
            **dict(zip(ESTIMATES, np.concatenate(values).clip(0, MAX_PPM).round(DECIMALS).T, strict=True)),
            "settled_on": last_missing.repeat(cells) + np.timedelta64(1 + SETTLING_DAYS, "D"),
        }
    )
