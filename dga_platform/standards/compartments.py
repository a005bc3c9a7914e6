"""Methods for what is not a tank of mineral oil: tap changers, bushings, instrument transformers and other fluids."""

import numpy as np
import pandas as pd

from dga_platform.equipment import KINDS, TRIANGLE_2
from dga_platform.fluids import AS_MINERAL, FLUIDS, EthyleneLines
from dga_platform.gases import GASES, by_gas
from dga_platform.standards import duval
from dga_platform.standards.samples import UNDETERMINED, Samples, exact

METHOD_NAMES = {
    "duval_triangle_2": "Duval triangle 2",
    "ethylene_ratio": "C2H4/C2H2",
    "duval_triangle_3": "Duval triangle 3",
    "iec_simplified": "IEC 60599 simplified ratios",
    "thresholds": "Thresholds of this kind or fluid",
}
# Outside this range of CO2/CO, paper is hot.
SOUND_PAPER = (1, 20)


def thresholds(kinds: pd.Series, fluids: pd.Series) -> np.ndarray:
    """[rows, GASES]: a kind's threshold, else the fluid's, else NaN. Switching in oil makes any amount of gas."""
    codes, pairs = pd.factorize(kinds + "/" + fluids)
    each = [by_gas(**_thresholds_of(*pair.split("/"))) for pair in pairs]
    return np.reshape(each, (-1, len(GASES)))[codes]


def _thresholds_of(kind: str, fluid: str) -> dict[str, float]:
    return {} if KINDS[kind].method == TRIANGLE_2 else {**FLUIDS[fluid].thresholds, **KINDS[kind].thresholds}


def threshold_standard(kind: str, fluid: str, gas: str) -> str:
    """Where a gas's threshold comes from; empty if it has none."""
    return next((each.standard for each in (KINDS[kind], FLUIDS[fluid]) if gas in each.thresholds), "")


def ethylene_ratio(ethylene: np.ndarray, acetylene: np.ndarray, acetylene_detection: np.ndarray) -> np.ndarray:
    """Heat against arcing. Acetylene that was not detected counts as its detection limit."""
    return exact(ethylene / np.maximum(acetylene, np.maximum(acetylene_detection, 0.1)))


def fluid_triangle(samples: Samples, fluids: pd.Series) -> np.ndarray:
    """Triangle 3 with each row's own lines, which for mineral oil is triangle 1."""
    lines = np.reshape([FLUIDS[name].lines for name in fluids], (-1, len(EthyleneLines._fields)))
    return duval.triangle_3(samples, EthyleneLines(*lines.T))


def iec_simplified(samples: Samples, discharge_ratio: np.ndarray) -> pd.DataFrame:
    """For bushings and instrument transformers: which findings hold. Several may."""
    paper = samples.ratio("co2", "co")
    return pd.DataFrame(
        {
            "PD": samples.ratio("ch4", "h2") < discharge_ratio,
            "discharge": (samples.ratio("c2h2", "c2h4") > 1) & ~samples.acetylene_is_noise,
            "hot oil": samples.ratio("c2h4", "c2h6") > 1,
            "hot paper": (paper < SOUND_PAPER[0]) | (paper > SOUND_PAPER[1]),
        }
    )


def discharge_ratios(kinds: pd.Series) -> np.ndarray:
    return np.array([KINDS[kind].discharge_ratio for kind in kinds], float)


def compartment_verdicts(samples: pd.DataFrame, detection: np.ndarray | None = None) -> pd.DataFrame:
    """One text column for each of METHOD_NAMES, None where it does not apply. `samples` also has `kind` and `fluid`."""
    gases, limits = Samples.from_frame(samples, detection), thresholds(samples.kind, samples.fluid)
    switches = np.array([KINDS[kind].method == TRIANGLE_2 for kind in samples.kind], bool)
    ratio = ethylene_ratio(gases.ppm["c2h4"], gases.ppm["c2h2"], gases.detection["c2h2"])
    discharge_ratio = discharge_ratios(samples.kind)
    found = iec_simplified(gases, discharge_ratio)
    over = pd.DataFrame({gas.upper(): gases.ppm[gas] > limits[:, at] for at, gas in enumerate(GASES)})
    columns = {
        "duval_triangle_2": (switches, duval.triangle_2(gases)),
        "ethylene_ratio": (switches & gases.usable("c2h4", "c2h2"), [f"{each:.2f}" for each in ratio]),
        "duval_triangle_3": (~switches & ~samples.fluid.isin(AS_MINERAL), fluid_triangle(gases, samples.fluid)),
        "iec_simplified": (~np.isnan(discharge_ratio), [each or UNDETERMINED for each in _those_true(found)]),
        "thresholds": (
            ~np.isnan(limits).all(axis=1),
            [f"over: {each}" if each else "within" for each in _those_true(over)],
        ),
    }
    verdicts = {
        name: np.where(applies, np.array(said, object), np.array(None)) for name, (applies, said) in columns.items()
    }
    return pd.DataFrame(verdicts, samples.index, dtype=object)


def _those_true(findings: pd.DataFrame) -> list[str]:
    return [", ".join(findings.columns[row]) for row in findings.to_numpy(bool)]
