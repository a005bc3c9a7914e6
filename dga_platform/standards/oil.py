"""Grades for mineral oil in service, water saturation, and the age of paper."""

from typing import NamedTuple

import numpy as np
import pandas as pd

IEC, IEEE = "IEC 60422", "IEEE C57.106"
GOOD, FAIR, POOR = GRADES = ("good", "fair", "poor")
# The highest voltages of the lowest and the middle class, in kV. IEEE's top class starts at 230.
CLASS_TOPS = {IEC: (72.5, 170), IEEE: (69, 229.9)}


class OilLimits(NamedTuple):
    """For each voltage class, lowest first. A result as good as `good` is good, and one worse than `poor` is poor."""

    good: tuple[float, float, float]
    poor: tuple[float, float, float]


def _passing(low: float, middle: float, high: float) -> OilLimits:
    """IEEE knows no fair."""
    return OilLimits((low, middle, high), (low, middle, high))


def _in_every_class(good: float, poor: float) -> OilLimits:
    return OilLimits((good, good, good), (poor, poor, poor))


_IEC_BREAKDOWN = OilLimits(good=(40, 50, 60), poor=(30, 40, 50))
_D1816_1MM, _D1816_2MM = _passing(23, 28, 30), _passing(40, 47, 50)
_BY_FURFURAL = _in_every_class(0.75, 4)
INHIBITED_TENSION, LEAST_INHIBITOR = "interfacial_tension, inhibited", 0.08
LIMITS = {
    IEC: {
        "breakdown_iec": _IEC_BREAKDOWN,
        "breakdown": _IEC_BREAKDOWN,
        "water": OilLimits(good=(30, 20, 15), poor=(40, 30, 20)),
        "acidity": OilLimits(good=(0.15, 0.10, 0.10), poor=(0.30, 0.20, 0.15)),
        "dissipation_90c": OilLimits(good=(0.10, 0.10, 0.10), poor=(0.50, 0.50, 0.20)),
        "interfacial_tension": _in_every_class(25, 20),
        INHIBITED_TENSION: _in_every_class(28, 22),
        "inhibitor": _in_every_class(0.6, 0.4),  # shares of the original content
    },
    IEEE: {
        "breakdown_d1816_1mm": _D1816_1MM,
        "breakdown_d1816_2mm": _D1816_2MM,
        "breakdown_d1816": OilLimits(good=_D1816_2MM.good, poor=_D1816_1MM.poor),
        "breakdown_d877": _passing(26, 26, 26),
        "breakdown": _D1816_2MM,
        "water": _passing(35, 25, 20),
        "acidity": _passing(0.20, 0.15, 0.10),
        "interfacial_tension": _passing(25, 30, 32),
        INHIBITED_TENSION: _passing(25, 30, 32),
        "power_factor_25c": _passing(0.5, 0.5, 0.5),
        "power_factor_100c": _passing(5, 5, 5),
        "inhibitor": _in_every_class(LEAST_INHIBITOR, LEAST_INHIBITOR),
    },
    "DL/T 596": {"furfural": _BY_FURFURAL},
}
HIGHER_IS_BETTER = ("breakdown", "interfacial tension", "inhibitor")
NEW_PAPER_DP = 1200


def standard_limits(test: str, kv: float, preferred: str, higher_is_better: bool) -> tuple[str | None, float, float]:
    """The standard, and its good and poor boundaries. A test that the preferred standard lacks takes another's.

    With no voltage, good is good in every class and poor is poor in every class.
    """
    standard = next((name for name in (preferred, *LIMITS) if test in LIMITS[name]), None)
    if standard is None:
        return None, np.nan, np.nan
    limits = LIMITS[standard][test]
    if np.isnan(kv):
        strictest, mildest = (max, min) if higher_is_better else (min, max)
        return standard, strictest(limits.good), mildest(limits.poor)
    voltage_class = sum(kv > top for top in CLASS_TOPS.get(standard, ()))
    return standard, limits.good[voltage_class], limits.poor[voltage_class]


def grade(value: pd.Series, good: pd.Series, poor: pd.Series, higher_is_better: pd.Series) -> pd.Series:
    """Empty where there is no limit."""
    worse = np.where(higher_is_better, -1, 1)
    beyond_good, beyond_poor = ((worse * (value - limit)).round(9) for limit in (good, poor))
    grades = np.select([beyond_poor > 0, beyond_good > 0], [POOR, FAIR], GOOD)
    return pd.Series(grades, value.index, "str").where(beyond_poor.notna())


def water_saturation_ppm(celsius: pd.Series) -> pd.Series:
    """The most water that mineral oil holds."""
    return 10 ** (7.0895 - 1567 / (celsius + 273.15))


def polymerisation(furfural_ppm: pd.Series) -> pd.DataFrame:
    """The paper's degree of polymerisation by each model. No furfural gives no estimate."""
    furfural = furfural_ppm.where(furfural_ppm > 0)
    by_model = {
        "Chendong": (1.51 - np.log10(furfural)) / 0.0035,
        "Stebbins": (4.51 - np.log10(880 * furfural)) / 0.0035,
        "De Pablo": 7100 / (8.88 + furfural),
    }
    return pd.DataFrame(by_model).clip(0, NEW_PAPER_DP).round()
