"""Frames as plain rows, for templates, CSV, JSON and workbooks."""

import datetime as dt
from collections import defaultdict
from typing import Any

import pandas as pd

Row = dict[str, Any]


def records(frame: pd.DataFrame) -> list[Row]:
    """With None for every kind of null."""
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object, na_value=None).tolist()]


def by_unit(frame: pd.DataFrame) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in records(frame):
        rows[row["unit_id"]].append(row)
    return rows


def plain(value: Any) -> Any:
    """A frame holds days as instants, and whole numbers as floats once one of them is null."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dt.datetime):
        return value.date() if value.time() == dt.time() else value
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list) else value
