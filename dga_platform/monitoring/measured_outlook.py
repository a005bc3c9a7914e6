"""How long there is, as far as it needs no forecast: none for a gas that is over, and a lab's trend."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from dga_platform.monitoring.rules import ACT
from dga_platform.outlook import ACTING_GASES, CHANCE_DAYS, NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS
from dga_platform.series.lab_error import SURE
from dga_platform.standards.trends import YEAR_DAYS

KEY = ["day", "unit_id"]
LONGEST_DAYS = 3650
# The rates behind the earliest, likely and latest day, in standard deviations: an 80% range.
RATE_RANGE = ndtri([0.9, 0.5, 0.1])


def measured_outlook(gases: pd.DataFrame) -> pd.DataFrame:
    """Per day and unit that has any. `gases` has rows of `gas_assessments`, with their verdict's `sampled_on`."""
    over = gases[(gases.status == ACT) & (gases.ppm > gases.act_ppm)].assign(
        limit=lambda rows: rows.act_ppm,
        **dict.fromkeys(NEXT_LIMIT_DAYS + UPPER_LIMIT_DAYS, 0),
        **dict.fromkeys(CHANCE_DAYS, 1),
    )
    growing = gases[(gases.rate_ppm_per_year > gases.rate_error_ppm_per_year) & (gases.ppm <= gases.act_ppm)]
    next_limit = growing.watch_ppm.where(growing.ppm <= growing.watch_ppm, growing.act_ppm)
    acting = growing[growing.gas.isin(ACTING_GASES)]
    to_next = _first(over, _by_trend(growing, next_limit, NEXT_LIMIT_DAYS), NEXT_LIMIT_DAYS)
    to_upper = _first(over, _by_trend(acting, acting.act_ppm, UPPER_LIMIT_DAYS), UPPER_LIMIT_DAYS)
    both = [
        to_next[[*KEY, *NEXT_LIMIT_DAYS]].assign(limit_gas=to_next.gas, next_limit_ppm=to_next.limit),
        to_upper[[*KEY, *UPPER_LIMIT_DAYS, *CHANCE_DAYS]].assign(
            upper_gas=to_upper.gas, upper_limit_ppm=to_upper.limit
        ),
    ]
    # pandas cannot merge two frames that were read without a row, as for a fleet with oil tests only.
    return pd.concat([each.set_index(KEY) for each in both], axis=1).reset_index()


def _by_trend(gases: pd.DataFrame, limit: pd.Series, names: tuple[str, ...]) -> pd.DataFrame:
    """Along the long-run rate from the newest sample."""
    age, room = (gases.day - gases.sampled_on).dt.days, limit - gases.ppm
    rate, deviation = gases.rate_ppm_per_year / YEAR_DAYS, gases.rate_error_ppm_per_year / SURE / YEAR_DAYS
    # Only a sample can show that a limit has been passed, so the count stops at 1.
    days = [(np.ceil(room / (rate + each * deviation)) - age).clip(lower=1) for each in RATE_RANGE]
    return gases.assign(
        limit=limit,
        **{name: each.where(each <= LONGEST_DAYS) for name, each in zip(names, days, strict=True)},
        **{name: ndtr((rate - room / (age + within)) / deviation).round(2) for name, within in CHANCE_DAYS.items()},
    )


def _first(over: pd.DataFrame, ahead: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    earliest, likely, _ = names
    gases = pd.concat([over, ahead]).dropna(subset=earliest).assign(room=lambda rows: rows.limit / rows.ppm)
    return gases.sort_values([likely, earliest, "room", "gas"]).drop_duplicates(KEY)
