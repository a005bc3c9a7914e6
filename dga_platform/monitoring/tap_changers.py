"""Evidence for tap changers that switch in oil. Their arcs make any amount of gas, so only the mix tells a fault."""

import numpy as np
import pandas as pd

from dga_platform.gases import is_gas, of_gas, ppm_columns
from dga_platform.standards import duval
from dga_platform.standards.compartments import ethylene_ratio
from dga_platform.standards.limits import Limits
from dga_platform.standards.samples import Samples

# The mix is read once one of the triangle's gases reaches this share of ethylene's serious level.
TELLING_SHARE = 0.5


def switching_evidence(
    ppm: np.ndarray, earlier: np.ndarray, limits: Limits, detection: np.ndarray
) -> dict[str, np.ndarray]:
    """Values for `evidence_frame`, all on ethylene's row. `earlier` is [cases, earlier readings, GASES]."""
    telling_ppm = TELLING_SHARE * of_gas(limits.serious_level, "c2h4")
    acetylene_detection = of_gas(detection, "c2h2")
    ratio = ethylene_ratio(of_gas(ppm, "c2h4"), of_gas(ppm, "c2h2"), acetylene_detection)
    before = ethylene_ratio(of_gas(earlier, "c2h4"), of_gas(earlier, "c2h2"), acetylene_detection[:, None])
    is_triangle_gas = is_gas(*duval.TRIANGLE_1_GASES)
    was_telling = (earlier[..., is_triangle_gas] >= telling_ppm[:, None, None]).any(axis=2)
    usual = pd.DataFrame(np.where(was_telling, before, np.nan)).median(axis=1).to_numpy()
    zone = duval.triangle_2(Samples.from_frame(pd.DataFrame(ppm, columns=ppm_columns()), detection))
    is_telling = (ppm[:, is_triangle_gas] >= telling_ppm[:, None]).any(axis=1)

    def on_ethylene(values: np.ndarray) -> np.ndarray:
        return np.where(is_gas("c2h4"), values[:, None], np.nan)

    return {
        "ratio": on_ethylene(np.where(of_gas(ppm, "c2h4") >= telling_ppm, ratio, np.nan)),
        "usual_ratio": on_ethylene(usual),
        "watch_ratio": on_ethylene(limits.ethylene_ratio["watch"]),
        "act_ratio": on_ethylene(limits.ethylene_ratio["act"]),
        "zone": np.where(is_telling & pd.notna(zone), zone, "N").astype(str)[:, None],
        "ratio_is_users": limits.overridden["ethylene_ratio"][:, None],
        "lacks_ratio": np.isnan(ratio)[:, None],
    }
