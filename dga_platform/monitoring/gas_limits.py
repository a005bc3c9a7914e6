"""The limits that the platform's own status uses."""

import numpy as np
import pandas as pd

from dga_platform.equipment import KINDS, TANKS, TRIANGLE_2
from dga_platform.fluids import AS_MINERAL, FLUIDS
from dga_platform.gases import CARBON_OXIDES, is_gas
from dga_platform.standards.compartments import thresholds
from dga_platform.standards.limits import Limits, limits_for
from dga_platform.standards.settings import LimitSettings

# Most monitors measure oxygen but not nitrogen. Oil in service rarely holds less than this.
LEAST_NITROGEN_PPM = 20_000
# A monitor's acetylene wanders by this many detection limits, which is as much as IEEE's laboratory limits.
ACETYLENE_ALLOWANCE = 3
# A kind or a fluid has one cited threshold, which is its lower limit. The upper one is this many times that, and
# at least the serious level.
UPPER_MULTIPLE = 2
EQUIPMENT_FACTS = ["kind", "fluid", "is_mineral_tank", "is_sealed_part", "switches_in_oil"]


def with_equipment_facts(units: pd.DataFrame) -> pd.DataFrame:
    """For units with their `kind` and `fluid`."""
    return units.assign(
        is_mineral_tank=units.kind.isin(TANKS) & units.fluid.isin(AS_MINERAL),
        is_sealed_part=units.kind.isin([name for name, kind in KINDS.items() if kind.is_sealed_part]),
        switches_in_oil=units.kind.isin([name for name, kind in KINDS.items() if kind.method == TRIANGLE_2]),
    )


def measured_ratio(cases: pd.DataFrame) -> pd.Series:
    return cases.o2_ppm / cases.n2_ppm.where(cases.n2_ppm > 0)


def likely_limits(cases: pd.DataFrame, overrides: LimitSettings) -> Limits:
    """IEEE's own verdict takes its strict columns unless O2/N2 was measured; ours uses what else is known."""
    by_oxygen, by_sealing = cases.o2_ppm / LEAST_NITROGEN_PPM, cases.preservation.map({"sealed": 0.0})
    return limits_for(cases.assign(o2_n2=measured_ratio(cases).fillna(by_oxygen).fillna(by_sealing)), overrides)


def level_limits(cases: pd.DataFrame, limits: Limits, acetylene_noise: np.ndarray | float = 0) -> dict[str, np.ndarray]:
    """As values for `evidence_frame`: a user's own limits, else those of the kind or fluid, else IEEE's for a tank."""
    is_acetylene, threshold = is_gas("c2h2"), thresholds(cases.kind, cases.fluid)
    shares_oil = (cases.tap_changer == "communicating").to_numpy(bool)[:, None]
    # A threshold of 0 means "detected".
    threshold = np.maximum(threshold, limits.lab_detection)
    own = {"lower": threshold, "upper": np.maximum(UPPER_MULTIPLE * threshold, np.nan_to_num(limits.serious_level))}
    found = {}
    for name, table in (("lower", "ieee_table_1"), ("upper", "ieee_table_2")):
        ieee, is_users = getattr(limits, table), limits.overridden[table]
        # Carbon oxides come from the paper, so no fluid makes a tank's limits stricter.
        is_papers = is_gas(*CARBON_OXIDES) & cases.kind.isin(TANKS).to_numpy()[:, None]
        usual = np.where(np.isnan(threshold) | (is_papers & (ieee > own[name])), ieee, own[name])
        found[f"{name}_is_own"] = usual != ieee
        usual = np.where(is_acetylene & shares_oil, limits.iec_level, usual + is_acetylene * acetylene_noise)
        found[f"{name}_ppm"] = np.where(is_users, ieee, usual)
        found[f"{name}_is_users"] = is_users
    # One limit of the user's takes the other along.
    lower, upper = found["lower_ppm"], found["upper_ppm"]
    found["lower_ppm"] = np.where(found["upper_is_users"], np.minimum(lower, upper), lower)
    found["upper_ppm"] = np.maximum(found["lower_ppm"], upper)
    steady_ethane = cases.fluid.map({name: fluid.steady_ethane_ppm for name, fluid in FLUIDS.items()}).to_numpy(float)
    # A user who lowers an upper limit means that level to be serious.
    is_lowered = found["upper_is_users"] & ~limits.overridden["serious_level"]
    serious = np.where(
        is_lowered, np.minimum(limits.serious_level, found["upper_ppm"].clip(min=0.1)), limits.serious_level
    )
    return found | {
        "serious_ppm": serious,
        "usual_ppm": np.where(is_gas("c2h6") & ~found["lower_is_users"], steady_ethane[:, None], np.nan),
        "shares_tap_changer_oil": shares_oil,
        "rise_limit_is_users": limits.overridden["ieee_table_3"],
    }
