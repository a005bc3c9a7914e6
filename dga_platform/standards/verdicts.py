"""Fault types for a frame of samples. Nothing here asks whether there is a fault: gate on levels and rates first."""

from itertools import product

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, FAULTS
from dga_platform.standards import duval, indicators, ratios
from dga_platform.standards.samples import UNDETERMINED, Samples, first_match

METHOD_NAMES = {
    "duval_triangle_1": "Duval triangle 1",
    "duval_triangle_4": "Duval triangle 4",
    "duval_triangle_5": "Duval triangle 5",
    "duval_pentagon_1": "Duval pentagon 1",
    "duval_pentagon_2": "Duval pentagon 2",
    "iec_ratios": "IEC 60599 ratios",
    "rogers": "Rogers ratios",
    "doernenburg": "Doernenburg ratios",
    "key_gas": "Key gas",
    "dlt_code": "DL/T 722 code",
    "dlt_fault": "DL/T 722 fault",
    "co2_co": "CO2/CO",
    "c2h2_h2": "C2H2/H2",
    "o2_n2": "O2/N2",
}
# Our reading, as fault codes, of the pentagon's stray gassing and of Rogers' and DL/T 722's words.
_FAULT_OF_WORDS = {
    "S": "T1",
    "normal": "N",
    "partial discharge": "PD",
    "low-energy discharge": "D1",
    "low-energy discharge with overheating": "D1",
    "arcing": "D2",
    "arc": "D2",
    "arc with overheating": "D2",
    "low-temperature thermal": "T1",
    "overheating below 150 °C": "T1",
    "overheating at 150 to 300 °C": "T1",
    "thermal below 700 °C": "T2",
    "overheating at 300 to 700 °C": "T2",
    "thermal above 700 °C": "T3",
    "overheating above 700 °C": "T3",
}
# Within five detection limits a laboratory is good to about 30%, enough to cross a zone.
RELIABLE_IN_DETECTION_LIMITS = 5
# Hydrogen leads at this many times the methane, ethane and ethylene, with acetylene under this share of it.
HYDROGEN_LEADS, ACETYLENE_TRACE = 3, 0.01


def method_verdicts(samples: pd.DataFrame, detection: np.ndarray | None = None) -> pd.DataFrame:
    """One text column for each of METHOD_NAMES, None where the method does not apply.

    `samples` has `<gas>_ppm` columns, any of which may be absent. `detection` holds the instrument's detection limits,
    [7] or [rows, 7]; a laboratory's by default.
    """
    gases = Samples.from_frame(samples, detection)
    triangle_1 = duval.triangle_1(gases)
    centroid = duval.pentagon_centroid(gases)
    dlt_code, dlt_fault = ratios.dlt_three_ratios(gases)
    air = samples.reindex(columns=["o2_ppm", "n2_ppm"]).to_numpy(float, na_value=np.nan)
    columns = {
        "duval_triangle_1": triangle_1,
        "duval_triangle_4": duval.triangle_4(gases, triangle_1),
        "duval_triangle_5": duval.triangle_5(gases, triangle_1),
        "duval_pentagon_1": duval.zone_of(centroid, duval.PENTAGON_1_ZONES),
        "duval_pentagon_2": duval.zone_of(centroid, duval.PENTAGON_2_ZONES),
        "iec_ratios": ratios.iec_ratios(gases),
        "rogers": ratios.rogers(gases),
        "doernenburg": ratios.doernenburg(gases),
        "key_gas": indicators.key_gas(gases),
        "dlt_code": dlt_code,
        "dlt_fault": dlt_fault,
        "co2_co": indicators.co2_co(gases),
        "c2h2_h2": indicators.c2h2_h2(gases),
        "o2_n2": indicators.o2_n2(*air.T),
    }
    return pd.DataFrame(columns, index=samples.index, dtype=object)


def rule_verdict(samples: pd.DataFrame, detection: np.ndarray | None = None) -> pd.DataFrame:
    """One fault type from all five gases, Duval's triangle 1 and the IEC ratios. Noise-level acetylene is none.

    Columns: `fault`, `fault_set` (every candidate, joined by "|"), `agreeing` (the methods that name `fault`), all None
    where the gases allow no verdict, and `low_confidence`.
    """
    as_read = Samples.from_frame(samples, detection)
    gases = as_read.without_acetylene_noise()
    triangle, iec = duval.triangle_1(gases), ratios.iec_ratios(gases)
    combined = _combined(gases, triangle, iec)
    verdict = pd.DataFrame(combined[:, :3], samples.index, ["fault", "fault_set", "agreeing"], dtype=object)
    verdict["low_confidence"] = (
        ~combined[:, 3].astype(bool)
        | (triangle != duval.triangle_1(as_read))
        | ~gases.detected(*FAULT_GASES, times=RELIABLE_IN_DETECTION_LIMITS)
    )
    return verdict


def rule_faults(gases: Samples, triangle: np.ndarray, iec: np.ndarray) -> np.ndarray:
    """The `fault` of `rule_verdict` alone, from the gases and the two methods' verdicts on them."""
    return _combined(gases, triangle, iec)[:, 0]


def faults_meant(verdict: str | None) -> list[str]:
    """Any method's verdict as fault codes: two where it names either, and none where it names no single type."""
    words = (verdict or "").removesuffix(ratios.LOW_CONFIDENCE)
    return [fault for fault in _FAULT_OF_WORDS.get(words, words).split("|") if fault in FAULTS]


def _combined(gases: Samples, triangle: np.ndarray, iec: np.ndarray) -> np.ndarray:
    """[rows, 4], as `_combine` gives them."""
    # With no hydrocarbon to go on, IEC's coarse scheme still recognises hydrogen on its own.
    hydrogen_alone = pd.isna(triangle) & (iec == UNDETERMINED) & (gases.ratio("ch4", "h2") < 0.2)
    iec = np.where(hydrogen_alone, "PD", iec)

    # Few combinations of verdicts occur, so each is combined once. Code -1, no verdict, picks the None at the end.
    codes, verdicts = zip(*map(pd.factorize, (_by_leading_gas(gases, triangle), triangle, iec)), strict=True)
    choices = [[*each, None] for each in verdicts]
    combined = np.array([_combine(*each) for each in product(*choices)], dtype=object)
    return combined.reshape(*map(len, choices), -1)[codes]


def _by_leading_gas(gases: Samples, triangle: np.ndarray) -> np.ndarray:
    """The triangle sees neither hydrogen nor ethane. Where one of them leads, its three gases may be mere traces."""
    h2, ch4, c2h6, c2h4, c2h2 = (gases.ppm[gas] for gas in ("h2", "ch4", "c2h6", "c2h4", "c2h2"))
    corrections = [
        ("PD", (h2 > HYDROGEN_LEADS * (ch4 + c2h6 + c2h4)) & (c2h2 < ACETYLENE_TRACE * h2) & gases.detected("h2")),
        ("T1", (triangle == "PD") & (h2 < ch4)),
        ("T1", (np.isin(triangle, ["T2", "T3"]) | pd.isna(triangle)) & (c2h6 > c2h4) & gases.detected("c2h6")),
    ]
    return first_match(corrections, None, gases.measured(*FAULT_GASES))


def _combine(
    leading: str | None, triangle: str | None, iec: str | None
) -> tuple[str | None, str | None, str | None, bool]:
    """The fault, the set, the methods that name the fault, and whether both do."""
    named = {
        METHOD_NAMES["duval_triangle_1"]: [triangle] if triangle else [],
        METHOD_NAMES["iec_ratios"]: iec.split("|") if iec and iec != UNDETERMINED else [],
    }
    candidates = ([leading] if leading else []) + [fault for faults in named.values() for fault in faults]
    if not candidates:
        return None, None, None, False
    # Hydrogen is what tells partial discharge from mild heating, and IEC's ratios see it.
    fault = "PD" if (triangle, iec) == ("T1", "PD") else candidates[0]
    agreeing = [method for method, faults in named.items() if fault in faults]
    return fault, "|".join(dict.fromkeys([fault, *candidates])), " and ".join(agreeing), len(agreeing) == len(named)
