"""Step three: how a file was understood, in words for people."""

import json
import textwrap

from dga_platform.intake.layout import Layout
from dga_platform.intake.measurements import missing_measure
from dga_platform.intake.rows import tidy_text
from dga_platform.intake.table import Table
from dga_platform.intake.vocabulary import IGNORE


def remarks(table: Table) -> list[str]:
    """What was decided or left out, which every import and diagnosis says."""
    layouts = [layout for _, layout in table.sheets]
    guesses = [
        f"{tidy_text(column.header)!r} read as {column.field.name}: {column.why}"
        for layout in layouts
        for column in layout.columns
        if column.why
    ]
    unread = dict.fromkeys(name for layout in layouts for name in _not_read(layout))
    skipped = [f"{count:,} {kind}" for kind, count in table.skipped.items() if count]
    order = table.conventions.date_order
    remembered = ", ".join(f"{header}={field}" for header, field in table.remembered.items())
    said = [
        *(remark for sheet, _ in table.sheets for remark in sheet.remarks),
        *([f"columns as given for an earlier file with this header: {remembered}"] if remembered else []),
        *guesses,
        *filter(None, (missing_measure(tidy_text(cells.header)) for layout in layouts for cells in layout.unread)),
        *([f"columns not read: {textwrap.shorten(', '.join(unread), 400)}"] if unread else []),
        *([f"dates read {order}"] if order else []),
        *([f"rows skipped: {', '.join(skipped)}"] if skipped else []),
        *(f"sheet {name!r} skipped: {reason.partition(';')[0]}" for name, reason in table.passed_over.items()),
    ]
    return list(dict.fromkeys(said))


def explanation(table: Table) -> list[str]:
    """Which column was taken for what. It is part of a file's checksum, so a new wording makes every file new."""
    said = [f"read as {table.sheets[0][0].description}"]
    said[0] += ", with decimal commas" if table.conventions.decimal_mark == "," else ""
    said[0] += f"; times without a zone are {table.conventions.time_zone}"
    for sheet, layout in table.sheets:
        said.append(f"{f'sheet {sheet.name!r}: ' if sheet.name else ''}header on line {layout.header_line}")
        for column in layout.columns:
            clock = "" if column.clock_index is None else f" + {layout.header[column.clock_index]}"
            part = f" of {column.part}" if column.part else ""
            scale = f" (times {column.scale:g})" if column.scale != 1 else ""
            said.append(f"  {tidy_text(column.header)}{clock} -> {column.field.name}{part}{scale}")
    return said


def mapping_to_paste(table: Table, file_name: str) -> list[str]:
    """Lines of dga.toml that give this reading of the file. Unread columns are comments, to be filled in."""
    lines: dict[str, str] = {}
    for _, layout in table.sheets:
        targets = {column.clock_index: column.field.name for column in layout.columns}
        targets |= {c.index: f"{c.part}: {c.field.name}" if c.part else c.field.name for c in layout.columns}
        unread = {cells.index for cells in layout.unread}
        for cells in [cells for cells in layout.evidence if not cells.is_empty]:
            key = layout.name_of(cells)
            line = f"{_quoted(key)} = {_quoted(targets.get(cells.index, IGNORE))}"
            lines.setdefault(key, f"# {line}" if cells.index in unread else line)
    return [f"[intake.files.{_quoted(file_name.replace('[', '[[]'))}.columns]", *lines.values()]


def _not_read(layout: Layout) -> list[str]:
    used = {index for column in layout.columns for index in (column.index, column.clock_index)}
    return [tidy_text(cells.header) for cells in layout.evidence if cells.index not in used and not cells.is_empty]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
