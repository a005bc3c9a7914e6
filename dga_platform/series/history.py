"""A fleet's monitor days as arrays, exactly as they were known on any day."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, ppm_columns
from dga_platform.series.days import day_numbers

LAST_COLUMNS = [f"last_{name}" for name in ppm_columns()]
EXTRA_COLUMNS = ppm_columns(("o2", "h2o"))
VALUE_COLUMNS = [*ppm_columns(), *LAST_COLUMNS, *EXTRA_COLUMNS, "trusted"]


@dataclass(frozen=True)
class Panel:
    """Arrays of [units, days] or [units, days, gases], in ppm; NaN where nothing is known."""

    unit_ids: list[str]
    days: pd.DatetimeIndex
    ppm: np.ndarray  # the median of the day's trusted readings
    latest: np.ndarray  # the last of them
    counts: np.ndarray  # how many there were
    extras: np.ndarray  # oxygen and moisture
    filled: np.ndarray  # imputed values that were settled by the last day
    restarts: np.ndarray  # True on the first day of a new baseline

    @property
    def oxygen(self) -> np.ndarray:
        return self.extras[..., EXTRA_COLUMNS.index("o2_ppm")]


class History:
    """Built from the monitor's rows of `cleaned_days`, `imputed_values` and `baseline_starts`."""

    def __init__(
        self,
        unit_ids: Sequence[str],
        cleaned: pd.DataFrame,
        imputed: pd.DataFrame | None = None,
        restarts: pd.DataFrame | None = None,
    ) -> None:
        self.unit_ids = list(unit_ids)
        self._start = int(day_numbers(cleaned.day).min()) if len(cleaned) else 0
        span = int(day_numbers(cleaned.day).max()) - self._start + 1 if len(cleaned) else 0
        values = cleaned.reindex(columns=VALUE_COLUMNS).to_numpy(float)
        current = cleaned.superseded_on.isna().to_numpy()
        unit, day = self._units(cleaned), day_numbers(cleaned.day)
        self._current = np.full((len(self.unit_ids), span, len(VALUE_COLUMNS)), np.nan)
        self._current[unit[current], day[current] - self._start] = values[current]
        earlier = cleaned[~current]
        self._earlier = unit[~current], day[~current], values[~current]
        self._earlier_from, self._earlier_until = day_numbers(earlier.known_on), day_numbers(earlier.superseded_on)
        self._imputed = self._restarts = None
        if imputed is not None and len(imputed := imputed[imputed.gas.isin(GASES)]):
            gas, ppm = pd.Index(GASES).get_indexer(imputed.gas), imputed.ppm.to_numpy(float)
            self._imputed = self._units(imputed), day_numbers(imputed.day), gas, ppm, day_numbers(imputed.settled_on)
        if restarts is not None and len(restarts):
            self._restarts = self._units(restarts), day_numbers(restarts.day), day_numbers(restarts.known_on)

    def panel(self, day: pd.Timestamp, length: int) -> Panel:
        """The `length` days through `day`, as known at the end of `day`."""
        last = int(day_numbers(day))
        first = last - length + 1
        values = np.full((len(self.unit_ids), length, len(VALUE_COLUMNS)), np.nan)
        begin, end = max(first, self._start), min(last + 1, self._start + self._current.shape[1])
        if begin < end:
            values[:, begin - first : end - first] = self._current[:, begin - self._start : end - self._start]
        unit, at, earlier = self._earlier
        held = (self._earlier_from <= last) & (last < self._earlier_until) & (at >= first)
        values[unit[held], at[held] - first] = earlier[held]
        ppm, latest, extras, counts = np.split(values, [len(GASES), 2 * len(GASES), len(VALUE_COLUMNS) - 1], axis=2)

        filled, restarts = np.full(ppm.shape, np.nan), np.zeros(ppm.shape[:2], dtype=bool)
        if self._imputed is not None:
            unit, at, gas, estimate, settled = self._imputed
            known = (settled <= last) & (at >= first)
            filled[unit[known], at[known] - first, gas[known]] = estimate[known]
        if self._restarts is not None:
            unit, at, known_on = self._restarts
            known = (known_on <= last) & (at >= first)
            restarts[unit[known], at[known] - first] = True
        days = pd.date_range(end=day, periods=length)
        return Panel(list(self.unit_ids), days, ppm, latest, np.nan_to_num(counts[..., 0]), extras, filled, restarts)

    def _units(self, rows: pd.DataFrame) -> np.ndarray:
        return pd.Index(self.unit_ids).get_indexer(rows.unit_id)
