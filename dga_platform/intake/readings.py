"""Readings from a table: whose they are, when they were sampled, and whether by a monitor or a lab."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dga_platform.gases import ppm_columns
from dga_platform.intake.choices import stands_aside
from dga_platform.intake.clocks import in_utc
from dga_platform.intake.fields import (
    COMPARTMENT,
    EQUIPMENT_TYPE,
    GAS_FIELDS,
    GAS_NAME,
    PHASE,
    QUANTITY_COLUMNS,
    ROW_PER_GAS,
    SAMPLED_AT,
    SITE,
    SOURCE,
    TANK,
    UNIT,
    UNIT_AFFIXES,
    Schema,
)
from dga_platform.intake.gas_rows import blame, gather_gases, with_columns, with_gas_columns
from dga_platform.intake.layout import Layout
from dga_platform.intake.measurements import DETAIL_FIELDS, FLUID, LEFT_OUT, MEASUREMENT_FIELDS
from dga_platform.intake.splits import UNREAD, may_name_equipment, refuse_mixed_units
from dga_platform.intake.spool import whole_units
from dga_platform.intake.table import Table
from dga_platform.intake.unit_names import full_names
from dga_platform.quantities import QUANTITIES

_WHOSE = (UNIT, SITE, *UNIT_AFFIXES, PHASE, COMPARTMENT, TANK, EQUIPMENT_TYPE)
READING_FILES = Schema(
    "readings",
    (*_WHOSE, SAMPLED_AT, SOURCE, *GAS_FIELDS, *ROW_PER_GAS, *MEASUREMENT_FIELDS, *DETAIL_FIELDS, FLUID),
    needs=((*ppm_columns(), "value", *QUANTITIES), ("sampled_at",)),
)
_SOURCE_WORDS = {"lab": r"\blab|off-?line|manual|portable|离线|实验室|化验", "monitor": r"monitor|on-?line|sensor|在线"}
_COLUMNS = ["unit_id", "site", "sampled_at", "is_utc", "source", "gas", *QUANTITY_COLUMNS, "below_limit"]
_PLACE = ["sheet", "line", "content", "problem"]
# A unit is sampled by hand if this share of its gaps are weeks long, unless it has a monitor's run of readings.
LONG_GAP_SHARE, READINGS_IN_A_RUN = 0.25, 20
LAB_SPACING, MONITOR_SPACING, ONE_DAY = (pd.Timedelta(days=days) for days in (14, 2, 1))


def reading_batches(table: Table, unit: str | None, file_unit: str) -> Iterator[pd.DataFrame]:
    """Whole units at a time, in UTC. `unit` stands in for a blank or missing unit, `file_unit` for a missing one."""
    sheets_are_units = len(table.sheets) > 1 and not table.has("unit_id") and _sheets_overlap(table)
    unread = dict.fromkeys((name for _, layout in table.sheets for name in _suspects(layout)), "str")
    fields = {column.field for _, layout in table.sheets for column in layout.columns}
    measured = [field.name for field in MEASUREMENT_FIELDS if field in fields or GAS_NAME in fields]
    texts = [field.name for field in (*DETAIL_FIELDS, FLUID) if field in fields] + [LEFT_OUT] * bool(measured)
    others = dict.fromkeys(measured, "float") | dict.fromkeys(texts, "str") | unread
    frames = (
        with_columns(_named(frame, unit, file_unit, sheets_are_units), **others)[[*_COLUMNS, *_PLACE, *others]]
        for frame in table.frames(_suspects)
    )
    parts = max(len(layout.parts) for _, layout in table.sheets)
    for batch in whole_units(frames, table.row_count * parts):
        is_empty = batch[[*QUANTITY_COLUMNS, *measured]].isna().all(axis=1)
        if measured:
            batch = blame(batch, is_empty & batch[LEFT_OUT].notna(), batch[LEFT_OUT])
        is_empty &= batch["problem"].isna()
        table.skipped["without a measurement"] += int(is_empty.sum())
        batch = batch[~is_empty]
        batch = blame(batch, batch["sampled_at"].isna(), "it has no date")
        batch = blame(batch, batch["unit_id"].isna(), "it names no unit")
        batch = in_utc(batch, table.conventions.time_zone)
        is_bad = batch["problem"].notna()
        gathered = gather_gases(batch[~is_bad], ["unit_id", "sampled_at", "source"])
        refuse_mixed_units(gathered, is_named=bool(unit) or table.has("unit_id"))
        yield pd.concat([gathered, batch[is_bad]], ignore_index=True).drop(columns=list(unread))


def _suspects(layout: Layout) -> dict[str, int]:
    gases = [column for column in layout.columns if column.is_gas]
    # A lab's name or number that was found by its header alone may yet be what tells units apart.
    details = [
        layout.evidence[each.index] for each in layout.columns if each.field in DETAIL_FIELDS and not each.is_mapped
    ]
    return {
        UNREAD + layout.name_of(cells): cells.index
        for cells in (*layout.unread, *details)
        if may_name_equipment(cells) and not stands_aside(cells, gases, layout.evidence)
    }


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
    frame = with_columns(with_gas_columns(frame), site="str", source="str")
    if "unit_id" not in frame:
        frame["unit_id"] = unit or file_unit
        frame["unit_id"] += "/" + frame["sheet"].str.strip() if sheets_are_units else ""
    elif unit:
        frame["unit_id"] = frame["unit_id"].fillna(unit)
    frame["unit_id"] = full_names(frame, main_tank_as_written=True)
    # Any other word in a source column, such as a lab's own name, leaves the source to be inferred.
    words = {word: _source_of(word) for word in frame["source"].dropna().unique()}
    frame["source"] = frame["source"].map(words).astype("str") if words else frame["source"]
    return frame


def _source_of(word: str) -> str | None:
    return next((source for source, pattern in _SOURCE_WORDS.items() if re.search(pattern, word, re.I)), None)


def bottle_delays(readings: pd.DataFrame) -> np.ndarray:
    """The seconds to add to each time, so that a file's different lab results for one unit and time all stay.

    Rows that only add gases to each other are one sample. The file's order makes no difference.
    """
    key, readings = ["unit_id", "sampled_at"], readings.reset_index(drop=True)
    lab = readings[readings["source"] == "lab"]
    shared = lab[lab.duplicated(key, keep=False)]
    results = [*QUANTITY_COLUMNS, *(name for name in QUANTITIES if name in readings)]
    differing = shared[shared.groupby(key)[results].transform("nunique").gt(1).any(axis=1)]
    bottle = differing.groupby([*key, *results], dropna=False).ngroup()
    delays = bottle - bottle.groupby([differing[name] for name in key]).transform("min")
    return delays.reindex(readings.index, fill_value=0).to_numpy(int)


def inferred_sources(readings: pd.DataFrame, stored: pd.DataFrame, newest: pd.DataFrame, zone: str) -> pd.DataFrame:
    """A `source` and a `reason` for each unit.

    `stored` holds the readings already known over the same period, and `newest` the last of each unit and source.
    """
    samples = readings[["unit_id", "sampled_at"]].drop_duplicates().sort_values(["unit_id", "sampled_at"])
    units = samples["unit_id"]
    steps = samples["sampled_at"].diff().where(units == units.shift())
    gaps = steps.groupby(units)
    spacing, is_series = gaps.median(), gaps.count() >= 2
    is_dated_only = _is_midnight(samples["sampled_at"], zone).groupby(units).all()
    is_by_hand = (steps >= LAB_SPACING).groupby(units).sum() >= LONG_GAP_SHARE * gaps.count()
    is_lab_file = bool((is_by_hand & (is_dated_only | (gaps.count() > 0))).mean() >= 0.5)
    # A lab's follow-up samples are days apart too, but not many, nor several a day.
    is_run = (spacing <= MONITOR_SPACING) & (gaps.size() >= READINGS_IN_A_RUN) | (is_series & (spacing < ONE_DAY))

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
        (is_lab_file & is_series & ~is_run & (usual != "monitor"), "lab", "as most of the file is a lab's"),
        (is_series & (spacing <= MONITOR_SPACING), "monitor", "as the samples are at most days apart"),
        (usual.notna(), usual, "like the unit's earlier readings"),
        (spacing >= LAB_SPACING, "lab", "as the samples are weeks apart"),
        (is_lab_file & spacing.notna() & ~is_run, "lab", "as most of the file is a lab's"),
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
