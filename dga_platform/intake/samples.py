"""Samples to diagnose: gases only, with no need of dates or unit names."""

from pathlib import Path

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.gases import GASES, ppm_columns
from dga_platform.intake.fields import (
    GAS_FIELDS,
    QUANTITY_COLUMNS,
    ROW_PER_GAS,
    TIME_NAMES,
    UNIT,
    Field,
    Schema,
    aliases,
)
from dga_platform.intake.gas_rows import blame, gather_gases, with_columns, with_gas_columns
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.table import open_table

# Dates are left as text: they only tell samples apart, so they need not be readable.
_DATE = Field("date", "text", TIME_NAMES)
SAMPLE_NAME = Field("sample", "text", aliases("sample id, sample no, sample number, case, case id, id, 样品编号, 编号"))
SAMPLES = Schema("samples", (UNIT, _DATE, SAMPLE_NAME, *GAS_FIELDS, *ROW_PER_GAS), ((*ppm_columns(GASES), "value"),))


def read_samples(path: Path, options: ReadOptions | None = None) -> pd.DataFrame:
    """One row per sample in the file's order. A row with a `problem` has no gases."""
    try:
        frames = list(open_table(path, SAMPLES, options or ReadOptions()).frames())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    if not frames:
        raise UserError(f"{path}: it has a header but no samples")
    samples = pd.concat(map(with_gas_columns, frames), ignore_index=True)
    samples = with_columns(samples, unit_id="str", date="str", sample="str").assign(position=samples.index)
    samples = gather_gases(samples, ["sheet", "unit_id", "part", "date", "sample"])
    samples = samples.sort_values("position", ignore_index=True)
    samples = blame(samples, samples[list(ppm_columns(GASES))].isna().all(axis=1), "no gas was measured")
    samples.loc[samples["problem"].notna(), QUANTITY_COLUMNS] = np.nan
    part = samples["part"].where(samples["part"] != "")
    samples["unit_id"] = (samples["unit_id"] + "/" + part).fillna(samples["unit_id"]).fillna(part)
    return samples[["unit_id", *QUANTITY_COLUMNS, "below_limit", "line", "problem"]]
