"""The limits that the platform's own status uses."""

import numpy as np
import pandas as pd

from dga_platform.gases import is_gas
from dga_platform.standards.limits import Limits, limits_for
from dga_platform.standards.settings import LimitSettings

# Most monitors measure oxygen but not nitrogen. Oil in service rarely holds less than this.
LEAST_NITROGEN_PPM = 20_000
# A monitor's acetylene wanders by this many detection limits, which is as much as IEEE's laboratory limits.
ACETYLENE_ALLOWANCE = 3


def measured_ratio(cases: pd.DataFrame) -> pd.Series:
    return cases.o2_ppm / cases.n2_ppm.where(cases.n2_ppm > 0)


def likely_limits(cases: pd.DataFrame, overrides: LimitSettings) -> Limits:
    """IEEE's own verdict takes its strict columns unless O2/N2 was measured; ours uses what else is known."""
    by_oxygen, by_sealing = cases.o2_ppm / LEAST_NITROGEN_PPM, cases.preservation.map({"sealed": 0.0})
    return limits_for(cases.assign(o2_n2=measured_ratio(cases).fillna(by_oxygen).fillna(by_sealing)), overrides)


def level_limits(cases: pd.DataFrame, limits: Limits, acetylene_noise: np.ndarray | float = 0) -> dict[str, np.ndarray]:
    """As values for `evidence_frame`. IEEE's tables hold for mineral oil; a user's own limits hold as given."""
    is_acetylene, is_mineral = is_gas("c2h2"), cases.is_mineral.to_numpy(bool)[:, None]
    shares_oil = (cases.tap_changer == "communicating").to_numpy(bool)[:, None]
    # Only a discharge makes acetylene, in any fluid.
    in_other_fluids = np.where(is_acetylene, limits.iec_level, np.nan)
    found = {}
    for name, table in (("lower", "ieee_table_1"), ("upper", "ieee_table_2")):
        ieee, is_users = getattr(limits, table), limits.overridden[table]
        in_mineral_oil = np.where(is_acetylene & shares_oil, limits.iec_level, ieee + is_acetylene * acetylene_noise)
        found[f"{name}_ppm"] = np.where(is_users, ieee, np.where(is_mineral, in_mineral_oil, in_other_fluids))
        found[f"{name}_is_users"] = is_users
    # A user who lowers an upper limit means that level to be serious.
    is_lowered = found["upper_is_users"] & ~limits.overridden["serious_level"]
    serious = np.where(
        is_lowered, np.minimum(limits.serious_level, found["upper_ppm"].clip(min=0.1)), limits.serious_level
    )
    return found | {
        "serious_ppm": serious,
        "shares_tap_changer_oil": shares_oil,
        "rise_limit_is_users": limits.overridden["ieee_table_3"],
    }
