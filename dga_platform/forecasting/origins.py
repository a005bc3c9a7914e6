"""Origins: the units and days that forecasts are issued from. Every forecaster learns from and answers for these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pandas as pd

from dga_platform.forecasting.features import Features, describe
from dga_platform.forecasting.windows import HORIZONS, completed, newest, windows, with_total
from dga_platform.series.history import Panel
from dga_platform.units import family_of

ORIGINS_PER_PASS = 96  # few enough for the windows to stay in the processor's cache
FEWEST_DAYS = 14  # a series with less history is left to the simple model


@dataclass(frozen=True)
class Origins:
    """Positions in a panel, ordered by day and transformer. Only `actual` looks past an origin's day."""

    panel: Panel
    unit: np.ndarray
    day: np.ndarray
    # [origins, target, other]: each gas's inputs. Without it, as in training, they are selected from the panel.
    selection: np.ndarray | None = None

    @classmethod
    def where(cls, panel: Panel, wanted: np.ndarray) -> "Origins":
        """The days among wanted[units, days], or wanted[days], on which the unit has a measured value."""
        unit, day = np.nonzero(wanted & measured_days(panel))
        order = np.lexsort((np.array(panel.unit_ids, dtype=str)[unit], transformers(panel)[unit], day))
        return cls(panel, unit[order], day[order])

    @classmethod
    def sample(cls, panel: Panel, most: int, first_day: int = 0) -> "Origins":
        """About `most` origins at the most, drawn with a fixed seed, sister phases together."""
        available = measured_days(panel) & (np.arange(len(panel.days)) >= first_day)
        draws = np.random.default_rng(0).random(available.shape)[transformers(panel)]
        return cls.where(panel, available & (draws * available.sum() < most))

    def __len__(self) -> int:
        return len(self.unit)

    def take(self, wanted: np.ndarray) -> "Origins":
        """Some of these origins. What has been computed is kept, sister phases' paths included."""
        part = Origins(self.panel, self.unit[wanted], self.day[wanted], self._selection(wanted))
        if "features" in vars(self):
            vars(part)["features"] = Features(*(array[wanted] for array in self.features))
        return part

    def _selection(self, part: np.ndarray | slice) -> np.ndarray | None:
        return None if self.selection is None else self.selection[part]

    def windows(self, values: np.ndarray, part: slice = slice(None)) -> np.ndarray:
        return windows(values, self.panel.restarts, self.unit[part], self.day[part])

    @cached_property
    def family(self) -> np.ndarray:
        """A rising number, shared by sister phases on one day."""
        return self.day * len(self.panel.unit_ids) + transformers(self.panel)[self.unit]

    def passes(self, size: int) -> list[slice]:
        """Parts of about this size that keep each family whole."""
        starts = np.unique(np.searchsorted(self.family, self.family[::size]))
        return list(map(slice, starts, [*starts[1:], None]))

    @cached_property
    def last(self) -> np.ndarray:
        """[origins, gases]: the newest measured value, which "no change" repeats."""
        measured = with_total(self.panel.ppm)
        last = measured[self.unit, self.day]
        partial = np.isnan(last).any(axis=1)
        earlier = newest(windows(measured, self.panel.restarts, self.unit[partial], self.day[partial]))[0]
        last[partial] = np.where(np.isnan(last[partial]), earlier, last[partial])
        return last

    @cached_property
    def actual(self) -> np.ndarray:
        """[origins, gases, horizons]: what was then measured; NaN past the panel's end or a new baseline."""
        unit, target = self.unit[:, None], self.day[:, None] + HORIZONS
        inside = np.minimum(target, len(self.panel.days) - 1)
        baseline = self.panel.restarts.cumsum(axis=1)
        comparable = (target == inside) & (baseline[unit, inside] == baseline[unit, self.day[:, None]])
        return np.where(comparable[..., None], with_total(self.panel.ppm[unit, inside]), np.nan).mT

    @cached_property
    def features(self) -> Features:
        daily = np.concatenate([completed(self.panel), self.panel.extras], axis=2, dtype=np.float32)
        latest = with_total(self.panel.latest).astype(np.float32)
        year_share = self.panel.days.day_of_year.to_numpy()[self.day] / 365.25
        parts = [
            describe(
                self.windows(daily, part),
                self.windows(latest, part),
                self.family[part],
                year_share[part],
                self._selection(part),
            )
            for part in self.passes(ORIGINS_PER_PASS)
        ]
        return Features(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def established(self) -> np.ndarray:
        """[origins, gases]: whether the series has history enough for a learned model."""
        return self.features.days >= FEWEST_DAYS


class Forecaster(Protocol):
    @property
    def name(self) -> str: ...

    def fit(self, origins: Origins) -> Self:
        """Learn from these origins and their outcomes."""

    def predict(self, origins: Origins) -> np.ndarray:
        """ppm[origins, gases, horizons, (p10, p50, p90)], in order and never negative; NaN where it has no answer."""


def measured_days(panel: Panel) -> np.ndarray:
    return ~np.isnan(panel.ppm).all(axis=2)


def transformers(panel: Panel) -> np.ndarray:
    """A number for each unit, shared by sister phases."""
    return pd.factorize(np.array([family_of(name) for name in panel.unit_ids]), sort=True)[0]


def in_ppm(origins: Origins, change: np.ndarray) -> np.ndarray:
    """A forecast from change[origins, gases, horizons, quantiles], given in units of the series' noise."""
    return np.maximum(origins.last[..., None, None] + change * origins.features.noise[..., None, None], 0)
