"""Simulated labelled cases: a typical sample of each fault, scaled and blurred."""

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import COLUMNS

# T2 is put where Duval's triangle says T3.
TYPICAL = {
    "N": (12, 6, 5, 3, 0),
    "PD": (900, 50, 15, 1, 0),
    "D1": (300, 50, 10, 40, 250),
    "D2": (500, 150, 20, 300, 300),
    "DT": (200, 400, 60, 400, 150),
    "T1": (40, 150, 200, 15, 0),
    "T2": (100, 250, 220, 400, 0),
    "T3": (100, 400, 100, 1200, 10),
}


def simulated_cases(each=10, faults=tuple(TYPICAL), seed=0, blur=0.2):
    random, labels = np.random.default_rng(seed), np.repeat(faults, each)
    noise = random.normal(0, blur, (len(labels), 5)) + random.normal(0, blur, (len(labels), 1))
    ppm = np.array([TYPICAL[label] for label in labels]) * np.exp(noise)
    return pd.DataFrame(ppm.round(2), columns=COLUMNS).assign(fault=labels)


def swapped(cases, one="c2h6_ppm", other="c2h4_ppm"):
    return cases.rename(columns={one: other, other: one})


def samples(*rows):
    return pd.DataFrame(list(rows), columns=COLUMNS)
