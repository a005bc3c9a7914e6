"""Each unit's series in the compact form that static/plots.js reads."""

import base64
import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, ppm_columns
from dga_platform.quantities import QUANTITIES
from dga_platform.report.content import UnitSeries
from dga_platform.report.duval_figures import PATH_COLUMNS, recent_paths
from dga_platform.report.values import Row

PLOTTED_GASES = (*GASES, "thc")
FLAGS = ("sentinel", "quality", "clock", "dead", "stuck", "jump", "spike")
BAND_COLUMNS = ("ppm", "p10_ppm", "p90_ppm")
SPARKLINE_DAYS = 90
LISTED_RESULTS = 3


class Series:
    """A frame's numeric columns, ready to be cut up by unit."""

    def __init__(self, frame: pd.DataFrame, columns: Sequence[str]) -> None:
        self.columns = [name.removesuffix("_ppm") for name in ("ago", *columns)]
        self._values = frame[["ago", *columns]].to_numpy("<f4", na_value=np.nan)
        self._rows = defaultdict(list, frame.groupby("unit_id", sort=False).indices)

    def of(self, unit_id: str) -> np.ndarray:
        return self._values[self._rows[unit_id]]

    def packed(self, unit_id: str, day: pd.Timestamp) -> dict[str, Any] | None:
        """Time counts from the series' own last day, so that one which has not grown is packed the same on any day."""
        if not len(values := self.of(unit_id)):
            return None
        last = math.floor(values[:, 0].max())
        values[:, 0] -= last
        origin = day.date() + timedelta(days=last)
        return {
            "origin": origin.isoformat(),
            "columns": self.columns,
            "values": base64.b64encode(values.tobytes()).decode(),
        }


def series_of(details: UnitSeries, judged: pd.DataFrame) -> dict[str, Series]:
    """`judged` has rows of `method_verdicts`, with the day that their gases were `sampled_on`."""
    excluded = details.excluded.assign(flag=pd.Index(FLAGS).get_indexer(details.excluded.flag))
    concerned = excluded.gases.str.get_dummies("|").reindex(columns=list(GASES), fill_value=0).to_numpy(bool)
    excluded[ppm_columns()] = excluded[ppm_columns()].where(concerned)

    # A value that was set aside is drawn once, as such.
    keys = ["unit_id", "ago"]
    set_aside = excluded.groupby(keys)[ppm_columns()].max().reindex(pd.MultiIndex.from_frame(details.raw[keys]))
    raw = details.raw[keys].join(details.raw[ppm_columns()].where(set_aside.isna().to_numpy()))

    def banded(frame: pd.DataFrame) -> Series:
        return Series(frame.assign(gas=pd.Index(PLOTTED_GASES).get_indexer(frame.gas)), ["gas", *BAND_COLUMNS])

    return {
        "monitor": Series(details.monitor, ppm_columns()),
        "raw": Series(raw, ppm_columns()),
        "excluded": Series(excluded, [*ppm_columns(), "flag"]),
        "imputed": banded(details.imputed),
        "forecast": banded(details.forecast),
        "duval": Series(recent_paths(details.monitor, details.lab, judged), PATH_COLUMNS),
    }


def lab_points(samples: list[Row]) -> list[Row]:
    return [
        {
            "day": sample["day"].date().isoformat(),
            "suspect": sample["is_suspect"],
            **{gas: sample[gas] for gas in GASES},
        }
        for sample in samples
    ]


def measured_gases(series: dict[str, Series], unit_id: str) -> list[str]:
    """By the unit's monitor."""
    values = np.concatenate([series[name].of(unit_id)[:, 1 : len(GASES) + 1] for name in ("monitor", "excluded")])
    return [gas for gas, absent in zip(GASES, np.isnan(values).all(axis=0), strict=True) if not absent]


def sparkline(monitor: np.ndarray, gas: str) -> str:
    """An SVG path of the gas's recent days, 90 wide and 24 high, broken at gaps. A steady gas runs along the middle."""
    ago, ppm = monitor[:, 0], monitor[:, 1 + GASES.index(gas)]
    shown = (ago > -SPARKLINE_DAYS) & ~np.isnan(ppm)
    x = (SPARKLINE_DAYS + ago[shown]).astype(int)
    top = max(ppm[shown].max(initial=1), 2 * ppm[shown].sum() / max(len(x), 1))
    y = (24.5 - 24 * ppm[shown] / top).astype(int)
    moves = np.where(np.diff(x, prepend=-SPARKLINE_DAYS) > 3, "M", "L")
    return "".join(map("{}{} {}".format, moves.tolist(), x.tolist(), y.tolist()))


def measured_beside(measured: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """By unit and quantity, what a monitor measures beside the gases."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for (unit_id, quantity), rows in measured.groupby(["unit_id", "quantity"]):
        days = dict(zip(rows.day.dt.strftime("%F"), rows.value.round(2).tolist(), strict=True))
        found[unit_id][quantity] = {"unit": QUANTITIES[quantity].unit, "days": days}
    return found
