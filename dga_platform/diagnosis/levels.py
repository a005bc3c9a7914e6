"""What can be said of a lone sample before naming a fault: whether it is readable, and how high its levels are."""

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.gases import FAULT_GASES, GAS_NAMES, GASES, MAX_PPM, ppm_columns
from dga_platform.standards.ieee import lab_status
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings

_NUMBERS = ppm_columns((*GASES, "o2", "n2"))
_WITHIN = {1: "every level measured is within IEEE Table 1"}


def readable(samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The samples with every gas a number, blank throughout in an unreadable row; and each such row's problem."""
    if not set(ppm_columns(GASES)) & set(samples.columns):
        raise UserError(f"the samples have none of the columns {', '.join(ppm_columns(GASES))}")
    given = samples.reindex(columns=[*_NUMBERS, "fluid", "problem"]).reset_index(drop=True)
    gases = pd.DataFrame({name: pd.to_numeric(given[name], errors="coerce") for name in _NUMBERS}).astype(float)
    problem = given.problem.astype(object)
    for name in _NUMBERS:
        wrong = given[name].notna() & ~gases[name].between(0, MAX_PPM)
        problem[problem.isna() & wrong] = f"{name} is not a number from 0 to {MAX_PPM:,}"
    problem[problem.isna() & gases[ppm_columns(GASES)].isna().all(axis=1)] = "no gas was measured"
    problem[problem.isna() & given.fluid.notna() & (given.fluid != "mineral")] = "the methods are for mineral oil only"
    gases[problem.notna()] = np.nan
    return samples.assign(**{name: gases[name].to_numpy() for name in _NUMBERS}), problem


def status_by_default_limits(ppm: np.ndarray) -> np.ndarray:
    """The IEEE status of [rows, 5] levels in a unit of which nothing is known."""
    limits = limits_for(pd.DataFrame(index=[0]))
    tables, fault_gases = (limits.ieee_table_2, limits.ieee_table_1), np.isin(GASES, FAULT_GASES)
    return np.select([(ppm > table[:, fault_gases]).any(axis=1) for table in tables], [3, 2], 1)


def level_findings(samples: pd.DataFrame, overrides: LimitSettings | None) -> pd.DataFrame:
    """`status` by the IEEE levels, the deciding comparison in `words`, and the status of the five fault gases alone."""
    limits = limits_for(samples.assign(o2_n2=samples.o2_ppm / samples.n2_ppm), overrides)
    ppm = samples[ppm_columns(GASES)].to_numpy(copy=True)
    ppm[np.nansum(ppm, axis=1) == 0] = np.nan  # zero throughout is an instrument's "no result"
    days = np.zeros((len(ppm), 1))
    every_gas = lab_status(ppm[:, None], days, limits)
    fault_gases = lab_status(np.where(np.isin(GASES, FAULT_GASES), ppm, np.nan)[:, None], days, limits)
    words = [
        f"{GAS_NAMES[gas]} {value:g} ppm is above {limit:g} (IEEE Table {status - 1:g})"
        if gas
        else _WITHIN.get(status, "")
        for gas, value, limit, status in every_gas[["gas", "value", "limit", "status"]].to_numpy().tolist()
    ]
    return pd.DataFrame({"status": every_gas.status, "words": words, "fault_gas_status": fault_gases.status})
