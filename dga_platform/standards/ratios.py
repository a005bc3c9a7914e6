"""The gas-ratio methods: IEC 60599, Rogers, Doernenburg and the three-ratio code of DL/T 722."""

import re
from itertools import product

import numpy as np

from dga_platform.gases import FAULT_GASES
from dga_platform.standards.samples import UNDETERMINED, Samples, first_match

LOW_CONFIDENCE = " (low confidence)"
DOERNENBURG_L1_PPM = {"h2": 100, "ch4": 120, "c2h2": 1, "c2h4": 50, "c2h6": 65, "co": 350}

_DLT_STEPS = (0.1, 1, 3)
# Per ratio, its digit in each of the four bands, then "?" for a ratio of two undetected gases.
_DLT_DIGITS = ("0112?", "1022?", "0012?")
_DLT_CODES = ["".join(digits) for digits in product(*_DLT_DIGITS)]
_DLT_FAULTS = {
    "00[01]": "overheating below 150 °C" + LOW_CONFIDENCE,  # editions differ on which of the two codes this is
    "020": "overheating at 150 to 300 °C",
    "021": "overheating at 300 to 700 °C",
    "0.2": "overheating above 700 °C",
    "010": "partial discharge",
    "2[01].": "low-energy discharge",
    "22.": "low-energy discharge with overheating",
    "1[01].": "arc",
    "12.": "arc with overheating",
}


def iec_ratios(samples: Samples) -> np.ndarray:
    """The D1 and D2 rows overlap; a sample in both is "D1|D2"."""
    acetylene, methane, ethylene = _basic_ratios(samples)
    d1 = (acetylene > 1) & _between(methane, 0.1, 0.5) & (ethylene > 1)
    d2 = _between(acetylene, 0.6, 2.5) & _between(methane, 0.1, 1) & (ethylene > 2)
    faults = [
        ("PD", (methane < 0.1) & (ethylene < 0.2)),
        ("D1|D2", d1 & d2),
        ("D1", d1),
        ("D2", d2),
        ("T1", (methane > 1) & (ethylene < 1)),
        ("T2", (acetylene < 0.1) & (methane > 1) & _between(ethylene, 1, 4)),
        ("T3", (acetylene < 0.2) & (methane > 1) & (ethylene > 4)),
    ]
    return first_match(faults, UNDETERMINED, samples.usable(*FAULT_GASES))


def rogers(samples: Samples) -> np.ndarray:
    acetylene, methane, ethylene = _basic_ratios(samples)
    no_arc = acetylene < 0.1
    arcing = _between(acetylene, 0.1, 3) & _between(methane, 0.1, 1) & (ethylene > 3)
    cases = [
        ("normal", no_arc & _between(methane, 0.1, 1) & (ethylene < 1)),
        ("partial discharge", no_arc & (methane < 0.1) & (ethylene < 1)),
        ("arcing" + LOW_CONFIDENCE, arcing & samples.acetylene_is_noise),
        ("arcing", arcing),
        ("low-temperature thermal", no_arc & _between(methane, 0.1, 1) & _between(ethylene, 1, 3)),
        ("thermal below 700 °C", no_arc & (methane > 1) & _between(ethylene, 1, 3)),
        ("thermal above 700 °C", no_arc & (methane > 1) & (ethylene > 3)),
    ]
    return first_match(cases, UNDETERMINED, samples.usable(*FAULT_GASES))


def doernenburg(samples: Samples) -> np.ndarray:
    """Marked low confidence where the gases are too low for the method's own validity check."""
    pairs = [("ch4", "h2"), ("c2h2", "c2h4"), ("c2h2", "ch4"), ("c2h6", "c2h2")]
    r1, r2, r3, r4 = (samples.ratio(*pair) for pair in pairs)
    arcing = (r1 > 0.1) & (r1 < 1) & (r2 > 0.75) & (r3 > 0.3) & (r4 < 0.4)
    faults = [
        ("thermal", (r1 > 1) & (r2 < 0.75) & (r3 < 0.3) & (r4 > 0.4)),
        ("partial discharge", (r1 < 0.1) & (r3 < 0.3) & (r4 > 0.4)),
        ("arcing", arcing),
    ]

    def any_above(*gases: str, times: int = 1) -> np.ndarray:
        return np.any([samples.ppm[gas] > times * DOERNENBURG_L1_PPM[gas] for gas in gases], axis=0)

    valid = any_above("h2", "ch4", "c2h2", "c2h4", times=2) & any_above("c2h6", "co")
    valid &= np.all([any_above(*pair) for pair in pairs], axis=0) & ~(arcing & samples.acetylene_is_noise)
    doubtful = [(name + LOW_CONFIDENCE, holds & ~valid) for name, holds in faults]
    return first_match(doubtful + faults, UNDETERMINED, samples.usable(*FAULT_GASES))


def dlt_three_ratios(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The three-digit code and the fault that it stands for."""
    bands = [np.where(np.isnan(ratio), 4, np.digitize(ratio, _DLT_STEPS)) for ratio in _basic_ratios(samples)]
    index = np.ravel_multi_index(bands, [len(digits) for digits in _DLT_DIGITS])
    faults = [[_dlt_fault(code, noise) for code in _DLT_CODES] for noise in (False, True)]
    code = np.array(_DLT_CODES, dtype=object)[index]
    fault = np.array(faults, dtype=object)[samples.acetylene_is_noise.astype(int), index]
    unusable = ~samples.usable(*FAULT_GASES)
    code[unusable] = fault[unusable] = None
    return code, fault


def _dlt_fault(code: str, acetylene_is_noise: bool) -> str:
    for pattern, fault in _DLT_FAULTS.items():
        if re.fullmatch(pattern, code):
            return fault + LOW_CONFIDENCE if acetylene_is_noise and code[0] != "0" else fault
    return UNDETERMINED


def _basic_ratios(samples: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return samples.ratio("c2h2", "c2h4"), samples.ratio("ch4", "h2"), samples.ratio("c2h4", "c2h6")


def _between(ratio: np.ndarray, low: float, high: float) -> np.ndarray:
    return (ratio >= low) & (ratio <= high)
