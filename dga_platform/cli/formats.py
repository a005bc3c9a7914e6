"""CSV and JSON for other programs."""

import csv
import io
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

TABLE, CSV, JSON = "table", "csv", "json"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

format_option = click.option(
    "--format", "form", type=click.Choice([TABLE, CSV, JSON]), default=TABLE, show_default=True, help="How to print it."
)


def echo_frame(frame: "pd.DataFrame", form: str) -> None:
    from dga_platform.report.values import records

    if form == JSON:
        echo_json(records(frame))
    else:
        echo_csv(list(frame.columns), records(frame))


def echo_json(content: object) -> None:
    from dga_platform.report.values import plain

    click.echo(json.dumps(plain(content), indent=1, allow_nan=False, default=lambda day: day.isoformat()))


def echo_csv(names: Sequence[str], rows: Sequence[dict[str, Any]]) -> None:
    from dga_platform.report.values import plain

    text = io.StringIO()
    csv.writer(text).writerows([names, *([_inert(plain(row[name])) for name in names] for row in rows)])
    click.echo(text.getvalue().encode(), nl=False)


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
