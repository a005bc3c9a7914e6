"""Forecasts for the units that are gassing. Whatever forecasts calm gas gives way to the fault's own paths."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dga_platform.arrays import nan_median
from dga_platform.forecasting.fault_paths import PATH_DAYS, PATHS, fault_paths, with_scatter
from dga_platform.forecasting.origins import Forecaster, Origins
from dga_platform.forecasting.windows import HORIZONS, QUANTILES, TARGETS, WINDOW
from dga_platform.gases import FAULT_GASES, HYDROCARBONS
from dga_platform.series.growth import Growth, fit_growth
from dga_platform.series.onset import SIZE_PPM, Watched, find_onsets
from dga_platform.standards.trends import noise_floor

ONSET_SCORE = 4.5
# The fault's paths take over between these sizes. Most smaller rises are no fault, and level off.
FAULT_FROM_SIZE, ALL_FAULT_AT_SIZE = 0.05, 0.12
# Ethane swings with load, so it takes this many times as much.
ETHANE_MULTIPLE = 2.5
FAULT_SIZE_PPM = SIZE_PPM.mask(SIZE_PPM.index == "c2h6", ETHANE_MULTIPLE * SIZE_PPM).to_numpy()
# And for each gas, between these multiples of the error of what it has made.
INVOLVED_FROM, FULLY_INVOLVED_AT = 2, 4
# An old fault has become the unit's own noise. It shows as a climb in each of three spans, of this size in all.
CLIMB_SPAN_DAYS, CLIMB_SPANS, CLIMB_SIZE = 10, 3, 0.12
# A young unit has no noise to be judged by. It shows as a climb of that size over these few days.
YOUNG_SPAN_DAYS = 2
ORIGINS_PER_PASS = 256
# A day's median stands at its noon.
TARGET_DAYS = np.searchsorted(PATH_DAYS, HORIZONS - 0.5)
_OWN, _TOTAL = [TARGETS.index(gas) for gas in FAULT_GASES], TARGETS.index("thc")


@dataclass(frozen=True)
class Gassing:
    """The series that a fault is adding to, in order."""

    origin: np.ndarray  # [series]
    gas: np.ndarray  # [series]: positions in TARGETS
    share: np.ndarray  # [series]: how much of the forecast comes from the fault's paths
    paths: np.ndarray  # ppm[series, PATHS, PATH_DAYS]

    @classmethod
    def of(cls, origins: Origins, widening: float = 1) -> Self:
        """`widening` stretches the paths about their median."""
        found = [_gassing(origins, part) for part in origins.passes(ORIGINS_PER_PASS)]
        origin, gas, share, paths = map(np.concatenate, zip(*found, strict=True))
        for series in paths:
            median = np.median(series, axis=0)
            series[:] = np.where(series > median, median + widening * (series - median), series).clip(min=0)
        return cls(origin, gas, share, paths)

    def shares(self, origins: int) -> np.ndarray:
        """[origins, TARGETS]"""
        every = np.zeros((origins, len(TARGETS)))
        every[self.origin, self.gas] = self.share
        return every

    def paths_of(self, origin: np.ndarray, gas: np.ndarray) -> np.ndarray:
        return self.paths[np.searchsorted(self.origin * len(TARGETS) + self.gas, origin * len(TARGETS) + gas)]

    def over(self, calm: np.ndarray) -> np.ndarray:
        """A forecast for all the origins, from one that knows only calm gas."""
        forecast, share, series = calm.copy(), self.share[:, None, None], (self.origin, self.gas)
        if len(self.origin):
            quantiles = np.moveaxis(np.quantile(self.paths[..., TARGET_DAYS], QUANTILES, axis=1), 0, -1)
            forecast[series] = share * quantiles + (1 - share) * calm[series]
        return forecast


@dataclass
class WithGassing:
    """A forecaster as it would publish."""

    calm: Forecaster

    @property
    def name(self) -> str:
        return self.calm.name

    def fit(self, origins: Origins) -> Self:
        self.calm.fit(origins)
        return self

    def predict(self, origins: Origins) -> np.ndarray:
        return Gassing.of(origins).over(self.calm.predict(origins))


def _gassing(origins: Origins, part: slice) -> tuple[np.ndarray, ...]:
    watched = Watched.of(origins.panel, origins.unit[part], origins.day[part], WINDOW)
    climbs = _climbs(watched, CLIMB_SPAN_DAYS) | _climbs(watched, YOUNG_SPAN_DAYS)
    rows = np.flatnonzero(climbs | (find_onsets(watched, smallest=FAULT_FROM_SIZE / 2).score > ONSET_SCORE))
    growth = fit_growth(watched.take(rows))
    made, is_measured = growth.mean(growth.made), ~np.isnan(growth.level[:, 0])
    size = (made / FAULT_SIZE_PPM).max(axis=1, keepdims=True)
    involved = np.interp(made / growth.mean(growth.made_error), [INVOLVED_FROM, FULLY_INVOLVED_AT], [0, 1])

    share = np.zeros((len(rows), len(TARGETS)))
    share[:, _OWN] = np.interp(size, [FAULT_FROM_SIZE, ALL_FAULT_AT_SIZE], [0, 1]) * involved * is_measured
    in_total = [FAULT_GASES.index(gas) for gas in HYDROCARBONS]
    share[:, _TOTAL] = share[:, _OWN][:, in_total].max(axis=1) * is_measured[:, in_total].all(axis=1)
    row, gas = np.nonzero(share)
    paths = np.empty((len(row), PATHS, len(PATH_DAYS)))
    for at in np.unique(row):
        own = Growth(*(each[at, None] for each in growth))
        [by_gas] = np.nan_to_num(with_scatter(fault_paths(own), own))
        by_target = dict(zip(_OWN, by_gas, strict=True)) | {_TOTAL: by_gas[in_total].sum(axis=0)}
        paths[row == at] = [by_target[each] for each in gas[row == at]]
    return np.arange(len(origins))[part][rows[row]], gas, share[row, gas], paths


def _climbs(watched: Watched, span: int) -> np.ndarray:
    days = slice(-span * (CLIMB_SPANS + 1), None)
    daily = np.where((watched.baseline[:, days] == watched.baseline[:, -1:])[..., None], watched.daily[:, days], np.nan)
    steps = np.diff(nan_median(daily.reshape(len(daily), CLIMB_SPANS + 1, span, len(FAULT_GASES)), axis=2), axis=1)
    least = np.fmax(noise_floor(watched.daily), CLIMB_SIZE * SIZE_PPM.to_numpy() / CLIMB_SPANS)
    return (steps > least[:, None]).all(axis=1).any(axis=1)
