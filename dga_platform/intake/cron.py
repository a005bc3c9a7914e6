"""Checking a schedule before Dagster sees it, as one that it refuses would stop every job from loading."""

import re

_SHORTHANDS = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
# For minute, hour, day, month and weekday: the least and greatest value, and the values' names.
_FIELDS: tuple[tuple[int, int, list[str]], ...] = (
    (0, 59, []),
    (0, 23, []),
    (1, 31, []),
    (1, 12, _MONTHS),
    (0, 7, _WEEKDAYS),
)
_TERM = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*)?", re.A)


def checked_cron(schedule: str) -> str:
    fields = schedule.lower().split()
    if len(fields) == len(_FIELDS):
        fields[2::2] = ["*" if field == "?" else field for field in fields[2::2]]
        values = [_values(field, *limits) for field, limits in zip(fields, _FIELDS, strict=True)]
        days, months = values[2] or set(), values[3]
        never_comes = months == {2} and days and days <= {30, 31}
        if None not in values and not never_comes:
            return schedule
    if schedule in _SHORTHANDS:
        return schedule
    raise ValueError(
        f"{schedule!r} is not a schedule of five fields (minute hour day month weekday), as in */15 * * * *"
    )


def _values(field: str, least: int, most: int, names: list[str]) -> set[int] | None:
    """The values that a field names, or None if it is not valid."""
    values = set()
    for term in field.split(","):
        if not (parts := _TERM.fullmatch(term)):
            return None
        for word in filter(None, parts.groups()):
            value = names.index(word) + least if word in names else int(word) if word.isdecimal() else -1
            if not least <= value <= most:
                return None
            values.add(value)
    return values
