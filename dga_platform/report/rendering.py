"""The template environment that every page shares. Everything is escaped."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from dga_platform.report.values import plain

MISSING = "–"


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def fingerprint(context: dict[str, Any]) -> str:
    """Changes with what a page shows, and with the code and templates that show it."""
    shown = json.dumps(plain(context), default=str, check_circular=False)
    return hashlib.sha256(_own_checksum() + shown.encode()).hexdigest()[:32]


@cache
def _own_checksum() -> bytes:
    package = Path(__file__).parent
    sources = sorted([*package.glob("*.py"), *package.glob("templates/*")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def number(value: float | None) -> str:
    """Three significant digits, or all the digits before the point."""
    if value is None or value != value:
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3) + 0:.3g}"  # adding 0 turns -0 into 0


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.0%}"


def date(day: pd.Timestamp | None) -> str:
    return MISSING if day is None else day.date().isoformat()


def with_error(value: float | None, error: float | None) -> str:
    return number(value) if value is None or error is None else f"{number(value)} ± {number(error)}"


def duration(hours: float | None) -> str:
    if hours is None:
        return MISSING
    return "under an hour" if hours < 1 else f"{hours:.0f} h" if hours < 48 else f"{hours / 24:,.0f} days"


def sentence(text: str | None) -> str:
    """Capitalises the first letter only, so that formulas and codes keep their case."""
    return text[0].upper() + text[1:] if text else MISSING


class _RowsFirst(jinja2.Environment):
    """Reads `row.name` from a dict at once. Jinja would first look for an attribute, and fail, for every cell."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)


@cache
def _environment() -> jinja2.Environment:
    environment = _RowsFirst(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: MISSING if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(zip=zip)
    environment.filters.update(
        number=number, percent=percent, date=date, sentence=sentence, with_error=with_error, duration=duration
    )
    return environment
