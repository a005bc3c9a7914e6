"""The days after which a monitor stopped showing a gas as it was.

Until enough readings follow, the finding of such a day holds.
"""

import numpy as np
import pandas as pd

from dga_platform.events import TREATMENTS
from dga_platform.gases import FAULT_GASES, GASES
from dga_platform.series.days import day_numbers, numbered_days
from dga_platform.series.spikes import SMALLEST_JUMP_PPM

# After a gap or a logged treatment, so many days with readings give new evidence.
CONFIRMING_DAYS = 3
# After a fall that nobody has explained, they must also span this long, so that a live fault can show itself again.
DOUBTFUL_DAYS = 30
# A fall takes the gas under this share of each of its last few days, which no spike lasts for.
FALLEN_SHARE, DAYS_BEFORE_A_FALL = 0.6, 3
# A logged treatment explains a fall this many days from it.
EXPLAINS_WITHIN_DAYS = 7
# Whatever came before this many days with readings is settled.
ENOUGH_DAYS = DOUBTFUL_DAYS + DAYS_BEFORE_A_FALL + 2


def interruptions(values: pd.DataFrame, starts: pd.DataFrame, days: pd.DatetimeIndex) -> pd.DataFrame:
    """Those that last into `days`: unit_id, gas, found_on (the last day before it), resumed_on and ended_on.

    `values` has the monitors' days as first known (unit_id, day and the gases), with at least ENOUGH_DAYS values of
    each gas before `days` where there are as many. `starts` has the monitors' baseline starts.
    """
    values = values.sort_values(["unit_id", "day"])
    unit, unit_ids = pd.factorize(values.unit_id)
    starts = starts.assign(unit=unit_ids.get_indexer(starts.unit_id))
    found = []
    for gas in FAULT_GASES:
        ppm = values[f"{gas}_ppm"].to_numpy(float)
        measured = ~np.isnan(ppm)
        series = _Series(unit[measured], day_numbers(values.day)[measured])
        rows = _of_one_gas(series, ppm[measured], starts[starts.unit >= 0], SMALLEST_JUMP_PPM[GASES.index(gas)])
        rows = rows[(rows.found_on < day_numbers(days[-1])) & ~(rows.ended_on <= day_numbers(days[0]))]
        dates = {name: numbered_days(rows[name].to_numpy(float)) for name in ("found_on", "resumed_on", "ended_on")}
        found.append(pd.DataFrame({"unit_id": unit_ids[rows.unit], "gas": gas, **dates}))
    return pd.concat(found, ignore_index=True)


class _Series:
    """The days on which each unit has a value, in order."""

    _DAYS_PER_UNIT = 1_000_000

    def __init__(self, unit: np.ndarray, day: np.ndarray) -> None:
        self.unit, self.day, self.rows = unit, day, np.arange(len(unit))

    def first_from(self, unit: np.ndarray, day: np.ndarray) -> np.ndarray:
        """The row of the unit's first value on or after the day, or the row past its last."""
        return np.searchsorted(self.unit * self._DAYS_PER_UNIT + self.day, unit * self._DAYS_PER_UNIT + day)

    def taken(self, values: np.ndarray, row: np.ndarray, unit: np.ndarray) -> np.ndarray:
        """NaN where the row is not that unit's."""
        row = np.where((row < 0) | (row >= len(values)), len(values), row)
        return np.where(np.append(self.unit, -1)[row] == unit, np.append(values, np.nan)[row], np.nan)

    def day_at(self, row: np.ndarray, unit: np.ndarray) -> np.ndarray:
        return self.taken(self.day, row, unit)


def _of_one_gas(series: _Series, ppm: np.ndarray, starts: pd.DataFrame, smallest_fall: float) -> pd.DataFrame:
    unit, rows = series.unit, series.rows
    resumed_on, confirmed_on = (series.day_at(rows + ahead, unit) for ahead in (1, CONFIRMING_DAYS))
    lately = np.min([series.taken(ppm, rows - back, unit) for back in range(DAYS_BEFORE_A_FALL)], axis=0)
    after = series.taken(ppm, rows + 1, unit)
    fell = (after < FALLEN_SHARE * lately) & (after < lately - smallest_fall)

    start_unit, start_day = starts.unit.to_numpy(int), day_numbers(starts.day)
    before_start = series.first_from(start_unit, start_day) - 1
    is_own = ~np.isnan(series.day_at(before_start, start_unit))
    is_logged = starts.cause.isin(TREATMENTS).to_numpy()
    restarted, doubtful = (np.isin(rows, before_start[is_own & which]) for which in (True, ~is_logged))
    doubtful |= fell

    at = np.flatnonzero((resumed_on != series.day + 1) | restarted | doubtful)
    found = pd.DataFrame({"unit": unit[at], "found_on": series.day[at], "resumed_on": resumed_on[at]})
    long_after = series.first_from(unit[at], np.nan_to_num(resumed_on[at]).astype(int) + DOUBTFUL_DAYS)
    ended_on = np.where(
        doubtful[at], np.maximum(confirmed_on[at], series.day_at(long_after, unit[at])), confirmed_on[at]
    )

    explained_on = series.day_at(series.first_from(start_unit, start_day) + CONFIRMING_DAYS - 1, start_unit)
    treatments = pd.DataFrame({"unit": start_unit, "treated_on": start_day, "explained_on": explained_on})[is_logged]
    later = found.reset_index().merge(treatments)
    later = later[later.treated_on > later.found_on - EXPLAINS_WITHIN_DAYS]
    explained_on = later.groupby("index").explained_on.min().reindex(found.index).to_numpy(float)
    return found.assign(ended_on=np.fmin(ended_on, np.maximum(explained_on, confirmed_on[at])))
