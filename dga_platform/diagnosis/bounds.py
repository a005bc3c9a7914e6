"""What the gases rule out, whatever any model or case says. Each bound lies well outside the standards' own zones."""

from typing import NamedTuple

import numpy as np

from dga_platform.diagnosis.families import FAMILIES, IS_FAULT
from dga_platform.gases import FAULT_GASES, FAULTS, HYDROCARBONS
from dga_platform.standards.samples import Samples

# Shares of methane, ethylene and acetylene together, as in Duval's triangle 1.
DISCHARGE_LEAST_ACETYLENE = 0.01  # the triangle's mixed zone starts at 4%
ARCING_ACETYLENE = 0.2  # its thermal zones end at 15%
T2_LEAST_ETHYLENE, T3_LEAST_ETHYLENE = 0.05, 0.15  # its zones start at 20% and 50%
# Under this share of the hydrogen, acetylene may be a by-product of partial discharge.
ARCING_ACETYLENE_TO_HYDROGEN = 0.05
PD_LEAST_HYDROGEN_TO_HYDROCARBON = 0.5
# Ethylene to ethane. The ratio methods start T2 at 1, and T3 at 3 or 4.
T2_LEAST_RATIO, T3_LEAST_RATIO, T1_GREATEST_RATIO = 0.5, 1, 3


class Bound(NamedTuple):
    faults: tuple[str, ...]
    because: str
    rules_out: np.ndarray


def bounds(gases: Samples) -> list[Bound]:
    """A gas that was not measured rules nothing out."""
    h2, ch4, c2h6, c2h4, c2h2 = (gases.ppm[gas] for gas in ("h2", "ch4", "c2h6", "c2h4", "c2h2"))
    triangle = ch4 + c2h4 + c2h2
    most_hydrocarbon = np.fmax.reduce([ch4, c2h6, c2h4, c2h2])
    heating_gases = tuple(gas for gas in HYDROCARBONS if gas != "c2h2")
    return [
        Bound(
            FAMILIES["discharge"],
            "a discharge makes acetylene",
            gases.measured("c2h2") & gases.acetylene_is_noise | (c2h2 < DISCHARGE_LEAST_ACETYLENE * triangle),
        ),
        Bound(
            (*FAMILIES["partial discharge"], *FAMILIES["thermal"]),
            "only a discharge makes so much acetylene",
            ~gases.acetylene_is_noise
            & (c2h2 >= ARCING_ACETYLENE * triangle)
            & ~(c2h2 < ARCING_ACETYLENE_TO_HYDROGEN * h2),
        ),
        Bound(
            ("PD",),
            "partial discharge makes mostly hydrogen",
            gases.measured("h2") & ~gases.detected("h2") | (h2 < PD_LEAST_HYDROGEN_TO_HYDROCARBON * most_hydrocarbon),
        ),
        Bound(
            FAMILIES["thermal"],
            "hot oil makes methane, ethane or ethylene",
            gases.measured(*heating_gases) & ~gases.detected(*heating_gases),
        ),
        Bound(
            ("T1",),
            "oil below 300 °C makes little ethylene",
            gases.detected("c2h4") & (c2h4 > T1_GREATEST_RATIO * c2h6) & (c2h4 > ch4),
        ),
        Bound(
            ("T2",),
            "oil above 300 °C makes ethylene, about as much as ethane or more",
            (c2h4 < T2_LEAST_RATIO * c2h6) | (c2h4 < T2_LEAST_ETHYLENE * triangle),
        ),
        Bound(
            ("T3",),
            "oil above 700 °C makes much ethylene, and more than ethane",
            (c2h4 < T3_LEAST_RATIO * c2h6) | (c2h4 < T3_LEAST_ETHYLENE * triangle),
        ),
    ]


def allowed_faults(gases: Samples) -> np.ndarray:
    """[rows, FAULTS]: the fault types that no bound rules out. "N" is not one: the levels decide that."""
    allowed = IS_FAULT & gases.detected(*FAULT_GASES)[:, None]
    for bound in bounds(gases):
        allowed &= ~(bound.rules_out[:, None] & np.isin(FAULTS, bound.faults))
    return allowed
