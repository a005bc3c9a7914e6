"""Whether the rows that would be stored as one unit are in truth different equipment."""

import re

import numpy as np
import pandas as pd

from dga_platform.equipment import KINDS, kind_named
from dga_platform.errors import UserError
from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.intake.cell_evidence import Evidence
from dga_platform.intake.fields import QUANTITY_COLUMNS
from dga_platform.intake.names import gases_named, names_other_measure, stated_scale
from dga_platform.intake.unit_names import is_blank
from dga_platform.intake.vocabulary import IGNORE
from dga_platform.intake.words import is_one_of, mentions, plain, words

UNREAD = "unread "
"""Starts the name, in a frame, of a column that is carried along only to be judged here."""
MAX_CLASHING_SHARE, MAX_CLASHES_IN_ANY_FILE = 0.25, 2
# Gas levels follow a column if they jump by this factor when its value changes, and far less when it does not.
JUMP_FACTOR, TIMES_THE_USUAL_STEP = 1.5, 3
READINGS_IN_A_SERIES = 24
SERIAL_DIGITS, WORDS_IN_A_COMPARTMENT = 4, 4
BREAKDOWN_KV = (5, 100)
# The usual ratings within that range, without their fractions.
_RATED_KV = "6 10 11 12 13 15 20 22 23 24 25 27 30 33 34 35 44 46 60 63 66 69 70 90"
_ACCESSORIES = [KINDS[name] for name in ("tap changer", "selector", "bushing")]
_SAMPLE = ["unit_id", "sampled_at", "source"]


def may_name_equipment(cells: Evidence) -> bool:
    header = cells.header
    if cells.counts_rows or mentions(header, "unread", "remarks"):
        return False
    if _is_on_nameplate(header, "serial", "voltage", "nameplate"):
        return True
    if cells.holds_measurements or cells.holds_dates or cells.holds_clocks or gases_named(header):
        return False
    if cells.holds_numbers:
        is_quantity = mentions(header, "unread", "other_numbers") and not mentions(header, "unread", "numbering")
        return not (is_quantity or _is_about_samples(header) or stated_scale(header) or names_other_measure(header))
    return bool(cells.filled) or not cells.is_whole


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


def _is_on_nameplate(header: str, *groups: str) -> bool:
    is_fact = any(mentions(header, "unread", group) for group in groups)
    return is_fact and not mentions(header, "unread", "not_of_equipment")


def _is_about_samples(header: str) -> bool:
    return mentions(header, "unread", "about_samples") and not mentions(header, "unread", "equipment")


def _varying(readings: pd.DataFrame, cells: pd.Series, header: str) -> pd.DataFrame:
    """The rows of the units in which the column has several values, each as a `code`."""
    is_voltage = _is_on_nameplate(header, "voltage")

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
    is_code = is_few if are_numbers else rows["code"].nunique() < len(rows)
    if _is_on_nameplate(header, "voltage") and are_numbers and _are_breakdown_voltages(rows["code"]):
        return None
    if _is_on_nameplate(header, "serial", "voltage"):
        return "one piece of equipment has only one"
    if _is_on_nameplate(header, "nameplate") and (_returns(rows).sum() >= 2 or _tells_clashes_apart(rows)):
        return "one piece of equipment has only one"
    if any(len(cell.split()) <= WORDS_IN_A_COMPARTMENT and kind_named(cell) in _ACCESSORIES for cell in cells):
        return "they name compartments"
    if all(is_one_of(cell, "cells", "no_names") for cell in cells):
        return None
    if _is_about_samples(header):
        is_sample_name = plain(header) in map(plain, ("sample", *words("fields", "sample")))
        return "it names no one sample" if is_sample_name and is_few and not is_named else None
    if is_code and _tells_clashes_apart(rows):
        return "it tells apart different readings for the same time"
    if is_code and _gases_follow(rows):
        return "the gas levels change with it"
    if is_few and _are_parallel_histories(rows):
        return "each has a history of its own over the same period"
    return "no other column names the unit" if not is_named and _look_like_names(rows, header, are_numbers) else None


def _are_breakdown_voltages(codes: pd.Series) -> bool:
    """A column called just "kV" may hold the oil's, which are seldom all usual ratings."""
    is_in_range = pd.to_numeric(codes, errors="coerce").between(*BREAKDOWN_KV)
    return bool(is_in_range.all() and not codes.isin(_RATED_KV.split()).all())


def _switches(rows: pd.DataFrame) -> pd.Series:
    return rows["code"] != rows.groupby("unit_id")["code"].shift().fillna(rows["code"])


def _returns(rows: pd.DataFrame) -> pd.Series:
    """The rows at which a unit goes back to a code that it had before."""
    rows = rows.sort_values(["unit_id", "sampled_at"], kind="stable")
    return _switches(rows) & rows.duplicated(["unit_id", "code"])


def _tells_clashes_apart(rows: pd.DataFrame) -> bool:
    codes = _differing(rows).groupby(_SAMPLE, dropna=False)["code"].nunique()
    return len(codes) > 0 and bool((codes > 1).mean() > 0.5)


def _gases_follow(rows: pd.DataFrame) -> bool:
    """Whether the codes take turns in time, and the gases jump back and forth with them."""
    rows = rows.sort_values(["unit_id", "sampled_at"], kind="stable")
    levels, by_code = np.log1p(rows[ppm_columns(FAULT_GASES)].clip(lower=0)), [rows["unit_id"], rows["code"]]
    is_switch, is_return = _switches(rows), _returns(rows)
    jumps = levels.groupby(rows["unit_id"]).diff().abs().mean(axis=1)[is_switch]
    steps = levels.groupby(by_code).diff().abs().mean(axis=1)[is_return]
    # The lower quartile, as a fault in one of them makes large steps of its own.
    least = max(np.log(JUMP_FACTOR), TIMES_THE_USUAL_STEP * steps.quantile(0.25, interpolation="lower"))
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
        are_serials = bool((codes.str.len() >= SERIAL_DIGITS).all())
        return are_serials or 2 * codes.nunique() <= len(codes) or mentions(header, "unread", "numbering")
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
