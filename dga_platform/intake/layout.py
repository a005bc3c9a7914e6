"""Finding the header in a sheet."""

import hashlib
import re
from dataclasses import dataclass, replace

from dga_platform.errors import UserError
from dga_platform.intake.cell_evidence import Evidence, gather
from dga_platform.intake.choices import choose, unread
from dga_platform.intake.fields import DATE_KINDS, Schema
from dga_platform.intake.grid import MAX_COLUMNS
from dga_platform.intake.names import gas_header, is_concentration, measure_scale
from dga_platform.intake.vocabulary import Column, Vocabulary, mapping_key
from dga_platform.intake.words import plain

HEAD_ROWS = 100
HEADER_CANDIDATES = 5
_NUMBER_OR_DATE = re.compile(r"^[<>\-\s]*\d|\d{4}")
_FIGURE = re.compile(r"[<>\d\s.,:/+-]+")
_UNDER_A_HEADER = re.compile(r"[(\[].*|[-–—=:]+|kv|t|kg|years|°c|utc|[dmy]{2,4}[-/.][dmy]{2}.*", re.I)


class NoTable(UserError):
    """A sheet holds nothing of the kind asked for."""


@dataclass(frozen=True)
class Head:
    """The first rows of a sheet that are not blank."""

    rows: list[list[str]]
    lines: list[int]
    is_whole: bool

    @property
    def candidates(self) -> list[list[str]]:
        """The rows that may be the header."""
        return self.rows[:HEAD_ROWS]


@dataclass(frozen=True)
class Layout:
    header: list[str]
    header_key: str
    header_line: int
    last_header_line: int
    columns: list[Column]
    evidence: list[Evidence]
    unread: list[Evidence]
    """Without the columns that the user set aside."""

    @property
    def parts(self) -> list[str]:
        return list(dict.fromkeys(column.part for column in self.columns if column.field.kind == "gas")) or [""]

    def name_of(self, cells: Evidence) -> str:
        """What a mapping calls a column: its header, or its position if another has the same header."""
        is_shared = sum(mapping_key(other.header) == mapping_key(cells.header) for other in self.evidence) > 1
        return f"column {cells.index + 1}" if is_shared else " ".join(cells.header.split())


def header_key(row: list[str]) -> str:
    """The same for files with the same header."""
    return hashlib.sha256("|".join(map(plain, row)).rstrip("|").encode()).hexdigest()


def find_layout(head: Head, vocabulary: Vocabulary) -> Layout:
    """The header is the first of the rows that give the most fields."""
    counts = [vocabulary.count(row) for row in head.candidates]
    likeliest = sorted(range(len(counts)), key=lambda at: -counts[at])[:HEADER_CANDIDATES]
    layouts, failures = [], []
    for at in [at for at in likeliest if counts[at] and 2 * counts[at] >= max(counts)]:
        try:
            layouts.append(_layout_at(at, head, vocabulary))
        except NoTable as error:
            failures.append(str(error))
    if not layouts:
        raise NoTable(_other_cause(head, vocabulary) or next(iter(failures), _nothing_known(head, vocabulary.schema)))
    return max(layouts, key=lambda layout: (len({column.field for column in layout.columns}), -layout.header_line))


def _layout_at(at: int, head: Head, vocabulary: Vocabulary) -> Layout:
    rows, width = head.rows, len(head.rows[at])
    if width > MAX_COLUMNS:
        raise UserError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    padded = [[cell.strip() for cell in row[:width]] + [""] * (width - len(row)) for row in rows]
    above = padded[at - 1] if at else [""] * width
    has_second_row = at + 1 < len(rows) and _continues_header(padded[at + 1], vocabulary)
    below = padded[at + 1] if has_second_row else [""] * width
    header = [own or upper or lower for own, upper, lower in zip(padded[at], above, below, strict=True)]
    body = [row for row in padded[at + 1 + has_second_row :] if row != padded[at]]

    evidence = gather(header, body, head.is_whole)
    found = [vocabulary.find(each.index, each.header, below[each.index]) for each in evidence]
    suggested = _with_measures(_with_measures([column for column in found if column], below), above)
    # What cells cannot supply is looked for first, so that a sheet of something else raises no question.
    by_cells = {field.name for field in vocabulary.schema.fields if field.meaning or field.kind in DATE_KINDS}
    _check_needs(vocabulary.schema, by_cells | {column.field.name for column in suggested}, header)
    columns = choose(suggested, evidence, above, vocabulary)
    _check_needs(vocabulary.schema, {column.field.name for column in columns}, header)
    lines = head.lines[at], head.lines[at + has_second_row]
    return Layout(header, header_key(rows[at]), *lines, columns, evidence, unread(columns, evidence, vocabulary))


def _check_needs(schema: Schema, names: set[str], header: list[str]) -> None:
    for group in schema.needs:
        if not names.intersection(group):
            raise NoTable(_missing(schema, group, header))


def _other_cause(head: Head, vocabulary: Vocabulary) -> str | None:
    """Why no header was found, if not for want of a known name."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head.rows]
    for row in filled[:HEAD_ROWS]:
        if len(row) == 1 and vocabulary.count(re.split(r"[,;\t|]", row[0])) > 1 and max(map(len, filled)) == 1:
            return "each row is a line of CSV in one cell; split it (Text to Columns), or load the CSV file itself"
    for row, line in zip(head.rows[HEAD_ROWS:], head.lines[HEAD_ROWS:], strict=True):
        if vocabulary.count(row) > 1:
            return f"its header is on line {line}, and must be within the first {HEAD_ROWS} rows; delete some above it"
    if filled and all(2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in row) > len(row) for row in filled[:3]):
        return "it has no header: add a first line that names the columns, as in unit,date,H2,CH4,C2H6,C2H4,C2H2"
    return None


def _nothing_known(head: Head, schema: Schema) -> str:
    widest = max(head.candidates, key=lambda row: sum(map(bool, row)), default=[])
    beyond = "" if head.is_whole else f" (the header must be within the first {HEAD_ROWS} rows)"
    return _missing(schema, next(iter(schema.needs), ()), widest) + beyond


def _missing(schema: Schema, group: tuple[str, ...], header: list[str]) -> str:
    wanted = "a gas" if "h2_ppm" in group and len(group) > 1 else " or ".join(group) or schema.title
    seen = f" among {', '.join(repr(name[:40]) for name in header[:40] if name)}" if header else ""
    return (
        f"found no column for {wanted}{seen}, as {schema.title} need;"
        f" name it with --column 'HEADER={next(iter(group), 'FIELD')}' ([intake.columns] in dga.toml)"
    )


def _continues_header(row: list[str], vocabulary: Vocabulary) -> bool:
    """A row of measures, or the same names in another language."""
    cells = [cell for cell in row if cell]
    if not cells or any(_NUMBER_OR_DATE.search(cell) for cell in cells):
        return False
    return (
        any(measure_scale(cell) for cell in cells)
        or all(_UNDER_A_HEADER.fullmatch(cell) for cell in cells)
        or sum(gas_header(cell) is not None for cell in cells) > 1
        or vocabulary.count(cells) == len(cells) > 1
    )


def _with_measures(columns: list[Column], row: list[str]) -> list[Column]:
    kept = []
    for column in columns:
        scale = measure_scale(row[column.index]) if column.field.kind == "gas" else None
        if is_concentration(column.field.name.removesuffix("_ppm"), scale):
            kept.append(replace(column, scale=scale) if scale else column)
    return kept
