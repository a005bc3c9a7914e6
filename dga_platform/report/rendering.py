"""The template environment that every page shares. Everything is escaped."""

from functools import cache
from typing import Any

import jinja2
import pandas as pd

MISSING = "–"


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for a template, with None for every kind of null."""
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object, na_value=None)]


def number(value: float | None) -> str:
    """Three significant digits, or all the digits before the point."""
    if value is None or value != value:
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.0%}"


def date(day: pd.Timestamp | None) -> str:
    return MISSING if day is None else day.date().isoformat()


def sentence(text: str | None) -> str:
    """Capitalises the first letter only, so that formulas and codes keep their case."""
    return text[0].upper() + text[1:] if text else MISSING


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: MISSING if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(number=number, percent=percent, date=date, sentence=sentence)
    return environment
