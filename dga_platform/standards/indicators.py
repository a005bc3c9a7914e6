"""Hints that accompany a diagnosis and never decide it: the key gas and three auxiliary ratios."""

import numpy as np

from dga_platform.gases import FAULT_GASES
from dga_platform.standards.samples import Samples, exact, first_match

UNREMARKABLE = "unremarkable"
TAP_CHANGER_GAS = "tap-changer gas suspected"
ARCING_ACETYLENE_SHARE = 0.1


def key_gas(samples: Samples) -> np.ndarray:
    """What the most abundant combustible gas points to."""
    ppm = samples.without_acetylene_noise().ppm
    fault_gases = np.stack([ppm[gas] for gas in FAULT_GASES])
    largest = fault_gases.max(axis=0)
    acetylene_counts = ppm["c2h2"] > ARCING_ACETYLENE_SHARE * fault_gases.sum(axis=0)
    meanings = [
        ("overheated paper", ppm["co"] > largest),
        ("arcing", acetylene_counts & (np.maximum(ppm["h2"], ppm["c2h2"]) == largest)),
        ("partial discharge", ppm["h2"] == largest),
    ]
    return first_match(
        meanings, "overheated oil", samples.measured(*FAULT_GASES) & samples.detected(*FAULT_GASES, "co")
    )


def co2_co(samples: Samples) -> np.ndarray:
    ratio = samples.ratio("co2", "co")
    meanings = [
        ("paper may be involved", ratio < 3),
        ("mild paper overheating or oil oxidation", (ratio > 10) & (samples.ppm["co2"] > 10_000)),
        ("paper ageing", ratio > 7),
    ]
    return first_match(meanings, UNREMARKABLE, ~np.isnan(ratio))


def c2h2_h2(samples: Samples) -> np.ndarray:
    ratio = samples.ratio("c2h2", "h2")
    return first_match([(TAP_CHANGER_GAS, (ratio > 2) & ~samples.acetylene_is_noise)], UNREMARKABLE, ~np.isnan(ratio))


def o2_n2(o2_ppm: np.ndarray, n2_ppm: np.ndarray) -> np.ndarray:
    ratio = exact(o2_ppm / np.where(n2_ppm > 0, n2_ppm, np.nan))
    meanings = [("little oxygen, normal if sealed", ratio < 0.05), ("oxygen is being consumed", ratio < 0.3)]
    return first_match(meanings, UNREMARKABLE, ~np.isnan(ratio))
