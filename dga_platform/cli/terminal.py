"""Tables for the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from datetime import date

import click

NARROWEST_TEXT = 40


def echo_table(header: Sequence[str], rows: Sequence[Sequence[object]], colours: Sequence[str | None] = ()) -> None:
    """The last column wraps on a terminal; in a pipe each row is one line."""
    cells = [[as_text(cell) for cell in row] for row in [header, *rows]]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    indent = sum(widths) + 2 * len(widths)
    room = shutil.get_terminal_size().columns - indent
    wraps, lines = sys.stdout.isatty() and room >= NARROWEST_TEXT, []
    for (*fixed, text), colour in zip(cells, [None, *(colours or [None] * len(rows))], strict=True):
        if wraps:
            text = f"\n{' ' * indent}".join(textwrap.wrap(text, room))
        start = "  ".join(cell.ljust(width) for cell, width in zip(fixed, widths, strict=True))
        lines.append(f"{click.style(start, fg=colour)}  {text}".rstrip())
    click.echo("\n".join(lines))


def as_text(cell: object) -> str:
    """Control characters in a unit's name or a comment must not drive the terminal."""
    text = "-" if cell is None else f"{cell:%F}" if isinstance(cell, date) else str(cell)
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
