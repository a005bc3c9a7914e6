"""Lab readings into one sample per unit and day."""

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, GAS_NAMES, GASES, is_gas, ppm_columns
from dga_platform.series import faulty
from dga_platform.series.cleaning import Sifted
from dga_platform.series.lab_error import error_of_change
from dga_platform.series.spikes import SMALLEST_JUMP_PPM

KEY = ["unit_id", "day"]
AIR_COLUMNS = ppm_columns(("o2", "n2"))
# Two bottles disagree when they differ by this many times what measurement explains.
DISAGREEMENT = 2


def lab_samples(readings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The samples in order of unit and day, and the doubts (unit_id, day, flag, reason) that their bottles raise.

    Of several bottles the highest value holds, since handling loses gas and does not make it.
    """
    sifted = Sifted(readings)
    bottles = sifted.readings[KEY].join(pd.DataFrame(sifted.ppm, columns=ppm_columns()))
    air = sifted.readings[AIR_COLUMNS]
    # No oil is free of carbon dioxide or nitrogen: a zero stands for "not measured".
    bottles = bottles.assign(
        co2_ppm=bottles.co2_ppm.where(bottles.co2_ppm > 0),
        o2_ppm=air.o2_ppm.mask(faulty.impossible(air.o2_ppm)),
        n2_ppm=air.n2_ppm.mask(faulty.impossible(air.n2_ppm) | (air.n2_ppm == 0)),
        is_impossible=faulty.impossible(sifted.readings[ppm_columns(FAULT_GASES)]).any(axis=1),
    )
    grouped = bottles[bottles[ppm_columns()].notna().any(axis=1) | bottles.is_impossible].groupby(KEY)
    samples = grouped[ppm_columns()].max().join(grouped[AIR_COLUMNS].min()).assign(bottles=grouped.size()).reset_index()

    low, high = grouped[ppm_columns()].min().to_numpy(), samples[ppm_columns()].to_numpy()
    differs = is_gas(*FAULT_GASES) & (high - low > DISAGREEMENT * error_of_change(low, high, SMALLEST_JUMP_PPM))
    rows = np.flatnonzero(differs.any(axis=1))
    differences = [
        "the bottles of this day disagree: "
        + ", ".join(f"{GAS_NAMES[GASES[gas]]} {low[row, gas]:g} and {high[row, gas]:g}" for gas in gases)
        + " ppm"
        for row, gases in zip(rows, map(np.flatnonzero, differs[rows]), strict=True)
    ]
    impossible = samples.loc[grouped.is_impossible.any().to_numpy(bool), KEY]
    doubts = [
        samples.loc[rows, KEY].assign(flag="bottles disagree", reason=pd.array(differences, "str")),
        impossible.assign(flag="impossible", reason="a fault gas is negative or over a million ppm"),
    ]
    return samples, pd.concat(doubts)
