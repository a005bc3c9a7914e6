"""Readings from a table: whose they are, when they were sampled, and whether by a monitor or a lab."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.gases import ppm_columns
from dga_platform.intake.clocks import in_utc
from dga_platform.intake.fields import (
    GAS_FIELDS,
    QUANTITY_COLUMNS,
    ROW_PER_GAS,
    SAMPLED_AT,
    SITE,
    UNIT,
    Field,
    Schema,
    aliases,
)
from dga_platform.intake.gas_rows import blame, gather_gases, with_columns, with_gas_columns
from dga_platform.intake.names import plain
from dga_platform.intake.spool import whole_units
from dga_platform.intake.table import Table

PHASE = Field("phase", "text", aliases("compartment, 相别"))
SOURCE = Field("source", "text", aliases("data source, sample source, sample type, 数据来源, 来源"))
READING_FILES = Schema(
    "readings",
    (UNIT, SITE, Field("unit_prefix", "text"), PHASE, SAMPLED_AT, SOURCE, *GAS_FIELDS, *ROW_PER_GAS),
    needs=((*ppm_columns(), "value"), ("sampled_at",)),
)
_SOURCE_WORDS = {"lab": r"\blab|off-?line|manual|portable|离线|实验室|化验", "monitor": r"monitor|on-?line|sensor|在线"}
_COLUMNS = ["unit_id", "site", "sampled_at", "is_utc", "source", "gas", *QUANTITY_COLUMNS, "below_limit"]
_PLACE = ["sheet", "line", "content", "problem"]
MAX_CLASHING_SHARE = 0.25
LAB_SPACING, MONITOR_SPACING = pd.Timedelta(days=14), pd.Timedelta(days=2)


def reading_batches(table: Table, unit: str | None, file_unit: str) -> Iterator[pd.DataFrame]:
    """Whole units at a time, in UTC. `unit` stands in for a blank or missing unit, `file_unit` for a missing one."""
    sheets_are_units = len(table.sheets) > 1 and not table.has("unit_id") and _sheets_overlap(table)
    frames = (_named(frame, unit, file_unit, sheets_are_units) for frame in table.frames())
    parts = max(len(layout.parts) for _, layout in table.sheets)
    for batch in whole_units(frames, table.row_count * parts):
        is_empty = batch[QUANTITY_COLUMNS].isna().all(axis=1) & batch["problem"].isna()
        table.skipped["without a measurement"] += int(is_empty.sum())
        batch = batch[~is_empty]
        batch = blame(batch, batch["sampled_at"].isna(), "it has no date")
        batch = blame(batch, batch["unit_id"].isna(), "it names no unit")
        batch = in_utc(batch, table.conventions.time_zone)
        is_bad = batch["problem"].notna()
        gathered = gather_gases(batch[~is_bad], ["unit_id", "sampled_at", "source"])
        _refuse_mixed_units(gathered, is_named=bool(unit) or table.has("unit_id"))
        yield pd.concat([gathered, batch[is_bad]], ignore_index=True)


def _refuse_mixed_units(readings: pd.DataFrame, is_named: bool) -> None:
    """Several transformers under one name would make one nonsensical history."""
    sites = readings[["unit_id", "site"]].dropna().drop_duplicates()
    sites = sites[~sites.assign(site=sites["site"].map(plain)).duplicated()]
    for unit, site in sites[sites["unit_id"].duplicated()].head(1).to_numpy():
        raise UserError(
            f"unit {unit!r} is at {site!r} and at another site; if these are different transformers use"
            " --column 'SITE HEADER=unit_prefix' (=unit_id if sites name them), otherwise --column 'SITE HEADER=ignore'"
        )
    if not is_named:
        distinct = readings.drop_duplicates(["unit_id", "sampled_at", "source", *QUANTITY_COLUMNS])
        clashes = distinct.duplicated(["unit_id", "sampled_at", "source"])
        if clashes.sum() > 2 and clashes.mean() > MAX_CLASHING_SHARE:
            raise UserError(
                "it has several different readings for the same times, and no column of units that is recognised;"
                " name one with --column 'HEADER=unit_id', or confirm with --unit that it is all one unit"
            )


def _sheets_overlap(table: Table) -> bool:
    """Sheets that cover the same period are different units; otherwise they continue each other."""
    spans: dict[tuple[str, str], tuple[pd.Timestamp, pd.Timestamp]] = {}
    for frame in table.frames():
        for part, times in frame.dropna(subset="sampled_at").groupby("part")["sampled_at"]:
            key = (str(part), frame["sheet"].iloc[0])
            ends = [times.min(), times.max(), *spans.get(key, ())]
            spans[key] = min(ends), max(ends)
    ordered = sorted((part, *span) for (part, _), span in spans.items())
    return any(one[0] == other[0] and (other[1] < one[2] or one == other) for one, other in itertools.pairwise(ordered))


def _named(frame: pd.DataFrame, unit: str | None, file_unit: str, sheets_are_units: bool) -> pd.DataFrame:
    frame = with_columns(with_gas_columns(frame), site="str", phase="str", source="str")
    if "unit_id" not in frame:
        frame["unit_id"] = unit or file_unit
        frame["unit_id"] += "/" + frame["sheet"].str.strip() if sheets_are_units else ""
    elif unit:
        frame["unit_id"] = frame["unit_id"].fillna(unit)
    if "unit_prefix" in frame:
        frame["unit_id"] = frame["unit_prefix"] + " " + frame["unit_id"]
    for part in (frame["phase"].fillna(""), frame["part"]):
        if (part != "").any():
            frame["unit_id"] = frame["unit_id"].mask(part != "", frame["unit_id"] + "/" + part)
    # Any other word in a source column, such as a lab's own name, leaves the source to be inferred.
    words = {word: _source_of(word) for word in frame["source"].dropna().unique()}
    frame["source"] = frame["source"].map(words).astype("str") if words else frame["source"]
    return frame[_COLUMNS + _PLACE]


def _source_of(word: str) -> str | None:
    return next((source for source, pattern in _SOURCE_WORDS.items() if re.search(pattern, word, re.I)), None)


def bottle_delays(readings: pd.DataFrame) -> np.ndarray:
    """The seconds to add to each time, so that a file's different lab results for one unit and time all stay.

    Rows that only add gases to each other are one sample. The file's order makes no difference.
    """
    key, readings = ["unit_id", "sampled_at"], readings.reset_index(drop=True)
    lab = readings[readings["source"] == "lab"]
    shared = lab[lab.duplicated(key, keep=False)]
    differing = shared[shared.groupby(key)[QUANTITY_COLUMNS].transform("nunique").gt(1).any(axis=1)]
    bottle = differing.groupby([*key, *QUANTITY_COLUMNS], dropna=False).ngroup()
    delays = bottle - bottle.groupby([differing[name] for name in key]).transform("min")
    return delays.reindex(readings.index, fill_value=0).to_numpy(int)


def inferred_sources(readings: pd.DataFrame, stored: pd.DataFrame, newest: pd.DataFrame, zone: str) -> pd.DataFrame:
    """A `source` and a `reason` for each unit.

    `stored` holds the readings already known over the same period, and `newest` the last of each unit and source.
    """
    samples = readings[["unit_id", "sampled_at"]].drop_duplicates().sort_values(["unit_id", "sampled_at"])
    units = samples["unit_id"]
    gaps = samples["sampled_at"].diff().where(units == units.shift()).groupby(units)
    spacing, is_series = gaps.median(), gaps.count() >= 2
    is_dated_only = _is_midnight(samples["sampled_at"], zone).groupby(units).all()

    def only_source(known: pd.DataFrame) -> pd.Series:
        pairs = known[["unit_id", "source"]].drop_duplicates().drop_duplicates("unit_id", keep=False)
        return pairs.set_index("unit_id")["source"].reindex(spacing.index)

    same_times = samples.merge(stored[["unit_id", "sampled_at", "source"]])
    is_repeat = same_times.groupby("unit_id").size().reindex(spacing.index) * 2 > gaps.size()
    repeated, usual = only_source(same_times), only_source(newest)
    timed_monitors = newest[(newest["source"] == "monitor") & ~_is_midnight(newest["sampled_at"], zone)]
    rules: list[tuple[pd.Series, pd.Series | str, str]] = [
        (is_repeat & repeated.notna(), repeated, "like the readings already stored for those times"),
        (is_series & (spacing >= LAB_SPACING), "lab", "as the samples are weeks apart"),
        (is_dated_only & spacing.index.isin(timed_monitors["unit_id"]), "lab", "as they have no time of day"),
        (is_series & (spacing <= MONITOR_SPACING), "monitor", "as the samples are at most days apart"),
        (usual.notna(), usual, "like the unit's earlier readings"),
        (spacing >= LAB_SPACING, "lab", "as the samples are weeks apart"),
        (spacing.isna() & ~spacing.index.isin(timed_monitors["unit_id"]), "lab", "as there is a single sample"),
    ]
    conditions = [holds.to_numpy() for holds, _, _ in rules]
    return pd.DataFrame(
        {
            "source": np.select(conditions, [np.asarray(source, object) for _, source, _ in rules], "monitor"),
            "reason": np.select(conditions, [reason for _, _, reason in rules], "as the samples are not weeks apart"),
        },
        spacing.index,
    )


def _is_midnight(instants: pd.Series, zone: str) -> pd.Series:
    wall = instants.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
    return wall == wall.dt.normalize()
