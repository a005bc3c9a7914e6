"""Bringing tables with a row per gas, and tables with some gases only, into one shape."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dga_platform.intake.fields import QUANTITIES, QUANTITY_COLUMNS
from dga_platform.intake.measurements import measurement_header, missing_measure
from dga_platform.intake.names import PER_CENT, gas_header, is_concentration, measure_scale
from dga_platform.intake.numerals import limit_text


def blame(frame: pd.DataFrame, rows: pd.Series | np.ndarray, problem: str | pd.Series) -> pd.DataFrame:
    """Gives `rows` a problem, unless they have one."""
    if not rows.any():
        return frame
    return frame.assign(problem=frame["problem"].mask(rows & frame["problem"].isna(), problem))


def with_columns(frame: pd.DataFrame, **types: str) -> pd.DataFrame:
    """Adds as empty those of the named columns that the file lacks."""
    missing = {name: pd.Series(index=frame.index, dtype=kind) for name, kind in types.items() if name not in frame}
    return frame.assign(**missing)


def with_gas_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Every quantity gets its column. A row per gas fills just one, and `gas` says which."""
    if "gas" in frame:
        frame = _spread(with_columns(frame, measure="str"))
    return with_columns(frame, gas="str", **dict.fromkeys(QUANTITY_COLUMNS, "float"))


def _spread(frame: pd.DataFrame) -> pd.DataFrame:
    headers = {name: header for name in frame["gas"].dropna().unique() if (header := gas_header(name))}
    headers = {name: header for name, header in headers.items() if header.is_prefixed or not header.part}
    gas = frame["gas"].map({name: header.gas for name, header in headers.items()}).astype("str")
    measured = _spread_measurements(frame)
    is_measured = frame["gas"].notna() & measured["name"].notna()
    frame = blame(frame, gas.isna() & ~is_measured, "'" + frame["gas"].fillna("") + "' is not a gas that is kept")
    gas, frame = gas.mask(is_measured), frame.assign(measure=frame["measure"].mask(is_measured))

    scale = frame["measure"].map({name: measure_scale(name) for name in frame["measure"].dropna().unique()})
    scale = scale.astype(float)
    is_share = (scale == PER_CENT) & ~gas.isin([name for name in QUANTITIES if is_concentration(name, PER_CENT)])
    is_unknown = frame["measure"].notna() & scale.isna()
    frame = blame(frame, is_share | is_unknown, "'" + frame["measure"] + "' is not a concentration such as ppm")
    scale = scale.fillna(frame["gas"].map({name: header.scale for name, header in headers.items()}).astype(float))
    value = frame["value"].where(scale.isna() | (scale == 1), (frame["value"] * scale).round(9))

    is_below = frame["below_limit"].notna()
    limits = (2 * value[is_below]).map(limit_text).astype("str")
    return frame.drop(columns=["value", "measure"]).assign(
        gas=gas.fillna(measured["name"]),
        part=frame["gas"].map({name: header.part for name, header in headers.items()}).fillna("").astype("str"),
        below_limit=gas + limits.reindex(frame.index),
        **{f"{name}_ppm": value.where(gas == name) for name in QUANTITIES},
        **{name: measured["value"].where(measured["name"] == name) for name in measured["name"].dropna().unique()},
    )


def _spread_measurements(frame: pd.DataFrame) -> pd.DataFrame:
    """The `name` and `value` of each row that is a possible value of an oil test or the like."""
    found = pd.DataFrame({"name": pd.Series(index=frame.index, dtype="str"), "value": np.nan})
    headers = frame["gas"] + " " + frame["measure"].fillna("")
    for header in headers.dropna().unique():
        if (spelt := measurement_header(header)) and not missing_measure(header):
            value = (frame["value"] * (spelt.factor or 1)).round(9)
            rows = (headers == header) & ~((value < spelt.quantity.low) | (value > spelt.quantity.high))
            found.loc[rows, "name"], found.loc[rows, "value"] = spelt.quantity.name, value[rows]
    return found


def gather_gases(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Joins the rows that each hold one gas of a sample. A gas given again starts another row."""
    is_single = frame["gas"].notna()
    if not is_single.any():
        return frame
    single = frame[is_single]
    repeat = single.groupby([*keys, "gas"], dropna=False, sort=False).cumcount()
    sample = single.groupby([*(single[key] for key in keys), repeat], dropna=False, sort=False).ngroup()
    gathered = single.groupby(sample).first()
    gathered["below_limit"] = join_flags(split_flags(single).groupby(sample).first())
    return pd.concat([frame[~is_single], gathered], ignore_index=True)


def split_flags(frame: pd.DataFrame) -> pd.DataFrame:
    """`below_limit` as a column per quantity: its flag, "" if it has a value without one, NA if it has no value."""
    flags = pa.array(frame["below_limit"], pa.string())
    found = {
        name: pc.struct_field(pc.extract_regex(flags, rf"(?:^|\|)(?P<flag>{name}(?:<[^|]*)?)(?:\||$)"), 0).fill_null("")
        for name in QUANTITIES
    }
    split = pa.table(found).to_pandas().set_axis(frame.index)
    return split.where(frame[QUANTITY_COLUMNS].notna().to_numpy())


def join_flags(split: pd.DataFrame) -> pd.Series:
    joined = split[QUANTITIES[0]].fillna("")
    for name in QUANTITIES[1:]:
        joined = joined + "|" + split[name].fillna("")
    joined = joined.str.replace(r"\|+", "|", regex=True).str.strip("|")
    return joined.where(joined != "")
