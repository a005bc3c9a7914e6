"""Samples to diagnose: gases only, with no need of dates or unit names."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from dga_platform.errors import UserError
from dga_platform.gases import FAULT_GASES, GASES, ppm_columns
from dga_platform.intake.dates import OrderEvidence, local_days, read_times
from dga_platform.intake.explain import remarks
from dga_platform.intake.fields import (
    COMPARTMENT,
    EQUIPMENT_TYPE,
    GAS_FIELDS,
    QUANTITY_COLUMNS,
    ROW_PER_GAS,
    SAMPLED_AT,
    TANK,
    UNIT,
    Field,
    Schema,
    named,
)
from dga_platform.intake.gas_rows import blame, gather_gases, with_columns, with_gas_columns
from dga_platform.intake.measurements import FLUID, fluid_of
from dga_platform.intake.missing_gases import may_be_a_gas, unexplained_numbers
from dga_platform.intake.settings import ReadOptions
from dga_platform.intake.table import Table, open_table
from dga_platform.intake.unit_names import full_names

log = logging.getLogger(__name__)

# Dates are left as text: they tell samples apart and find their histories, so they need not be readable.
_DATE = Field("date", "text", SAMPLED_AT.aliases)
SAMPLES = Schema(
    "samples",
    (UNIT, COMPARTMENT, TANK, EQUIPMENT_TYPE, FLUID, _DATE, named("sample"), *GAS_FIELDS, *ROW_PER_GAS),
    ((*ppm_columns(GASES), "value"),),
)


def read_samples(path: Path, options: ReadOptions | None = None) -> pd.DataFrame:
    """One row per sample in the file's order. A row with a `problem` has no gases.

    `unread` names what was not read and may be a fault gas that the sample lacks.
    """
    try:
        table = open_table(path, SAMPLES, options or ReadOptions())
        frames = list(table.frames())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    if not frames:
        raise UserError(f"{path}: it has a header but no samples")
    for remark in remarks(table):
        log.warning("%s: %s", path, remark)
    samples = pd.concat([with_gas_columns(_with_unread(frame, table)) for frame in frames], ignore_index=True)
    samples = with_columns(samples, unit_id="str", date="str", sample="str", fluid="str").assign(position=samples.index)
    # With no unit, a compartment's name still says its kind, as in "/OLTC".
    names = full_names(samples.assign(unit_id=samples["unit_id"].fillna("")).drop(columns="part"))
    samples = samples.assign(unit_id=names.mask(names == ""), fluid=fluid_of(samples["fluid"]))
    keys = ["sheet", "unit_id", "date", "sample"]
    samples["unread"] = samples.groupby(keys, dropna=False)["unread"].transform("first")
    samples = gather_gases(samples, [*keys, "part"])
    samples["unread"] = samples["unread"].where(samples[ppm_columns(FAULT_GASES)].isna().any(axis=1))
    samples = samples.sort_values("position", ignore_index=True)
    samples = blame(samples, samples[list(ppm_columns(GASES))].isna().all(axis=1), "no gas was measured")
    if samples["problem"].notna().all():
        line, problem = samples[["line", "problem"]].iloc[0]
        raise UserError(f"{path}: none of its {len(samples):,} rows can be read; line {line}: {problem}")
    samples.loc[samples["problem"].notna(), QUANTITY_COLUMNS] = np.nan
    part = samples["part"].where(samples["part"] != "")
    samples["unit_id"] = (samples["unit_id"] + "/" + part).fillna(samples["unit_id"]).fillna(part)
    samples["sampled_on"] = _days(samples, table)
    return samples[["unit_id", "sampled_on", *QUANTITY_COLUMNS, "below_limit", "line", "problem", "unread", "fluid"]]


def _days(samples: pd.DataFrame, table: Table) -> np.ndarray:
    """Empty where a date cannot be read for certain."""
    cells, evidence = pa.array(samples["date"].to_numpy(object, na_value=None), pa.string()), OrderEvidence()
    evidence.add(cells, samples["line"].to_numpy())
    try:
        return local_days(
            read_times(cells, table.conventions.date_order or evidence.order()), table.conventions.time_zone
        )
    except UserError:
        return np.full(len(samples), np.datetime64("NaT", "s"))


def _with_unread(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    if "gas" in frame:
        names = [name for name in frame["gas"].dropna().unique() if may_be_a_gas(name)]
        return frame.assign(unread=frame["gas"].where(frame["gas"].isin(names)))
    layout = next(layout for sheet, layout in table.sheets if sheet.name == frame["sheet"].iloc[0])
    headers = [cells.header for cells in unexplained_numbers(layout.unread, layout.columns, layout.evidence)]
    return frame.assign(unread=pd.Series(", ".join(headers) or None, frame.index, "str"))
