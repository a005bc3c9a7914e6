"""Whether the rows that would be stored as one unit are in truth different equipment."""

import re

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.intake.evidence import Evidence
from dga_platform.intake.fields import QUANTITY_COLUMNS
from dga_platform.intake.names import gases_named, names_other_measure, stated_scale
from dga_platform.intake.unit_names import is_blank
from dga_platform.intake.vocabulary import IGNORE
from dga_platform.intake.words import is_one_of, mentions, plain

UNREAD = "unread "
"""Starts the name, in a frame, of a column that is carried along only to be judged here."""
MAX_CLASHING_SHARE, MAX_CLASHES_IN_ANY_FILE = 0.25, 2
# Gas levels follow a column if they jump by this factor when its value changes, and far less when it does not.
JUMP_FACTOR, TIMES_THE_USUAL_STEP = 1.5, 3
READINGS_IN_A_SERIES = 24
SERIAL_DIGITS = 5
# Without their fractions.
_RATED_KV = "0 3 4 6 10 11 12 13 15 20 22 23 24 25 30 33 34 35 44 46 60 63 66 69 70 90 110 115 120 132 138 150 154 161"
_RATED_KV += " 220 225 230 275 330 345 380 400 420 500 525 735 750 765 1000"
_SAMPLE = ["unit_id", "sampled_at", "source"]


def may_name_equipment(cells: Evidence) -> bool:
    header = cells.header
    if _is_nameplate(header):
        return True
    if cells.holds_measurements or cells.holds_dates or cells.holds_clocks or gases_named(header):
        return False
    if cells.holds_numbers:
        is_quantity = mentions(header, "unread", "other_numbers") and not _is_numbering(header)
        return not (is_quantity or _is_about_samples(header) or stated_scale(header) or names_other_measure(header))
    return not (cells.holds_prose and _is_about_samples(header)) and (bool(cells.filled) or not cells.is_whole)


def refuse_mixed_units(readings: pd.DataFrame, is_named: bool) -> None:
    """Several transformers under one name would make one nonsensical history. `readings` holds whole units."""
    readings = readings.reset_index(drop=True)
    sites = readings[["unit_id", "site"]].dropna().drop_duplicates()
    sites = sites[~sites.assign(site=sites["site"].map(plain)).duplicated()]
    for unit, site in sites[sites["unit_id"].duplicated()].head(1).to_numpy():
        raise UserError(
            f"unit {unit!r} is at {site!r} and at another site; if these are different transformers use"
            " --column 'SITE HEADER=unit_prefix' (=unit_id if sites name them), otherwise --column 'SITE HEADER=ignore'"
        )
    for name in [name for name in readings if str(name).startswith(UNREAD)]:
        header = str(name).removeprefix(UNREAD)
        rows = _varying(readings, readings[name], header)
        if len(rows) and (sign := _sign_of_splitting(rows, header, is_named)):
            raise _refusal(rows, readings[name], header, sign, is_named)
    if not is_named and clashes_often(readings):
        raise UserError(
            "it has several different readings for the same times, and no column of units that is recognised;"
            " name one with --column 'HEADER=unit_id', or confirm with --unit that it is all one unit"
        )


def clashes_often(readings: pd.DataFrame) -> bool:
    """Whether more rows contradict another than corrections would explain."""
    shared = readings[readings.duplicated(_SAMPLE, keep=False)]
    distinct = shared.drop_duplicates([*_SAMPLE, *QUANTITY_COLUMNS])
    clashes = int(_differing(distinct).duplicated(_SAMPLE).sum())
    return clashes > max(MAX_CLASHES_IN_ANY_FILE, MAX_CLASHING_SHARE * (len(readings) - len(shared) + len(distinct)))


def _differing(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of each unit and time for which some gas has two values."""
    shared = rows[rows.duplicated(_SAMPLE, keep=False)]
    return shared[shared.groupby(_SAMPLE, dropna=False)[QUANTITY_COLUMNS].transform("nunique").gt(1).any(axis=1)]


def _is_nameplate(header: str) -> bool:
    is_fact = mentions(header, "unread", "serial") or mentions(header, "unread", "voltage")
    return is_fact and not mentions(header, "unread", "not_of_equipment")


def _is_about_samples(header: str) -> bool:
    return mentions(header, "unread", "about_samples")


def _is_numbering(header: str) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])(?:id|no|nr|number|code)(?![a-z])|编号", header))


def _varying(readings: pd.DataFrame, cells: pd.Series, header: str) -> pd.DataFrame:
    """The rows of the units in which the column has several values, each as a `code`."""
    is_voltage = _is_nameplate(header) and mentions(header, "unread", "voltage")

    def code(cell: str) -> str | None:
        if is_voltage and (rating := re.search(r"\d+", cell)):
            return rating[0]  # "66/11" and "66 kV" are one rating
        return None if is_blank(cell) else plain(cell)

    codes = cells.map({cell: code(cell) for cell in cells.dropna().unique()})
    rows = readings[[*_SAMPLE, *QUANTITY_COLUMNS]].assign(code=codes, cell=cells)
    if codes.nunique() > 1 and pd.notna(codes.iloc[0]) and 2 * codes.count() <= len(codes):
        rows["code"] = codes.groupby(rows["unit_id"]).ffill()  # A name is often written on its first row only.
    rows = rows.dropna(subset="code")
    return rows[rows.groupby("unit_id")["code"].transform("nunique") > 1]


def _sign_of_splitting(rows: pd.DataFrame, header: str, is_named: bool) -> str | None:
    """The first sign that the codes are different equipment, in words."""
    cells = rows["cell"].dropna().unique()
    are_numbers = all(re.fullmatch(r"[<>\d.,\s-]+", cell) for cell in cells)
    is_few = 2 * rows["code"].nunique() <= len(rows)
    if _is_nameplate(header):
        # A bare "kV" that is different each time is a measured voltage.
        is_measured = are_numbers and not mentions(header, "unread", "serial") and _is_measured(rows)
        return None if is_measured else "one piece of equipment has only one"
    if all(len(cell.split()) <= 2 for cell in cells) and any(mentions(c, "cells", "other_compartments") for c in cells):
        return None if re.search(r"(?i)comment|note|remark", header) else "they name compartments"
    if _is_about_samples(header) or all(is_one_of(cell, "cells", "no_names") for cell in cells):
        return None
    is_code = is_few if are_numbers else rows["code"].nunique() < len(rows)
    if is_code and _tells_clashes_apart(rows):
        return "it tells apart different readings for the same time"
    if is_code and _gases_follow(rows):
        return "the gas levels change with it"
    if is_few and _are_parallel_histories(rows):
        return "each has a history of its own over the same period"
    return "no other column names the unit" if not is_named and _look_like_names(rows, header, are_numbers) else None


def _is_measured(rows: pd.DataFrame) -> bool:
    """Whether any of these voltages is no usual rating."""
    return not rows["code"].astype("str").isin(_RATED_KV.split()).all()


def _tells_clashes_apart(rows: pd.DataFrame) -> bool:
    codes = _differing(rows).groupby(_SAMPLE, dropna=False)["code"].nunique()
    return len(codes) > 0 and bool((codes > 1).mean() > 0.5)


def _gases_follow(rows: pd.DataFrame) -> bool:
    """Whether the codes take turns in time, and the gases jump back and forth with them."""
    rows = rows.sort_values(["unit_id", "sampled_at"], kind="stable")
    levels, by_code = np.log1p(rows[ppm_columns(FAULT_GASES)].clip(lower=0)), [rows["unit_id"], rows["code"]]
    is_switch = rows["code"] != rows.groupby("unit_id")["code"].shift().fillna(rows["code"])
    is_return = is_switch & rows.duplicated(["unit_id", "code"])
    jumps = levels.groupby(rows["unit_id"]).diff().abs().mean(axis=1)[is_switch]
    steps = levels.groupby(by_code).diff().abs().mean(axis=1)[is_return]
    least = max(np.log(JUMP_FACTOR), TIMES_THE_USUAL_STEP * steps.median())
    takes_turns = is_return.sum() >= 2 and 4 * is_return.sum() >= len(rows)
    return bool(takes_turns and jumps.median() > least)


def _are_parallel_histories(rows: pd.DataFrame) -> bool:
    """Whether the file lists each code's rows together, and their periods overlap."""
    is_start = rows["code"] != rows.groupby("unit_id")["code"].shift()
    spans = rows.groupby(["unit_id", "code"])["sampled_at"].agg(["min", "max"]).sort_values(["unit_id", "min"])
    overlaps = spans["min"] < spans.groupby("unit_id")["max"].shift()
    return bool(is_start.sum() == len(spans) and overlaps.any())


def _look_like_names(rows: pd.DataFrame, header: str, are_numbers: bool) -> bool:
    """In a file that names no units, codes are taken for names unless the cells show otherwise."""
    rows = rows.sort_values("sampled_at", kind="stable")
    codes, gaps = rows["code"], rows["sampled_at"].diff().dropna()
    if len(rows) >= READINGS_IN_A_SERIES and gaps.median() <= pd.Timedelta(days=1) and gaps.nunique() < len(gaps) / 4:
        return False  # one monitor's regular series
    if codes.is_unique and (are_numbers or is_one_of(header, "unread", "vague")):
        in_order = pd.to_numeric(codes, errors="coerce") if are_numbers else codes
        counts_rows = are_numbers and in_order.sort_index().diff().dropna().eq(1).all()
        if in_order.is_monotonic_increasing or counts_rows:
            return False  # the samples' numbers
    if are_numbers:
        return _is_numbering(header) or bool((codes.str.len() >= SERIAL_DIGITS).all())
    return True


def _refusal(rows: pd.DataFrame, cells: pd.Series, header: str, sign: str, is_named: bool) -> UserError:
    unit = rows["unit_id"].iloc[0]
    own = rows[rows["unit_id"] == unit].drop_duplicates("code")
    one, other = cells.ffill()[own.index[:2]]
    option = f"'{header}=unit_suffix' (=compartment for parts of one)" if is_named else f"'{header}=unit_id'"
    return UserError(
        f"{header!r} is both {one[:40]!r} and {other[:40]!r} for unit {unit!r}, and {sign}; if these are different"
        f" equipment use --column {option}, otherwise --column '{header}={IGNORE}'"
    )
