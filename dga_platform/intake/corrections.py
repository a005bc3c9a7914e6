"""Files of corrections to units' names and to samples."""

import pandas as pd

from dga_platform.corrections import ACTIONS, MERGE, OF_UNITS, REASSIGN, RENAME
from dga_platform.intake.fields import UNIT, Field, Schema
from dga_platform.intake.gas_rows import blame, with_columns
from dga_platform.intake.words import aliases, words

CORRECTION_FILES = Schema(
    "corrections",
    (
        UNIT,
        Field("action", "text", aliases("correction")),
        Field("day", "day", aliases("sample date, sampled on, date")),
        Field("sampled_at", "time"),
        Field("source", "text"),
        Field("to_unit", "text", aliases("to, new name, new unit, into")),
        Field("author", "text", words("fields", "author")),
        Field("reason", "text", aliases("why, comment, note")),
    ),
    needs=(("unit_id",), ("action",), ("author",), ("reason",)),
)


def corrections_of(frame: pd.DataFrame) -> pd.DataFrame:
    """`sampled_at` picks one of a day's results, and is in UTC as `readings` shows it."""
    rows = with_columns(frame, day="datetime64[s]", sampled_at="datetime64[s]", source="str", to_unit="str")
    action, source = rows["action"].str.lower(), rows["source"].str.lower().fillna("lab")
    of_sample, needs_target = ~action.isin(OF_UNITS), action.isin([RENAME, MERGE, REASSIGN])
    problems = {
        "it names no unit": rows["unit_id"].isna(),
        f"its action is not one of {', '.join(ACTIONS)}": ~action.isin(ACTIONS),
        "it does not say who (author) and why (reason)": rows["author"].isna() | rows["reason"].isna(),
        "it names no to_unit": needs_target & rows["to_unit"].isna(),
        "it does not give the sample's day": of_sample & rows["day"].isna(),
        "its source is not lab or monitor": ~source.isin(["lab", "monitor"]),
    }
    for problem, has_it in problems.items():
        rows = blame(rows, has_it, problem)
    return rows.assign(
        action=action,
        source=source.where(of_sample),
        day=rows["day"].where(of_sample),
        sampled_at=rows["sampled_at"].where(of_sample),
        to_unit=rows["to_unit"].where(needs_target),
    )
