"""Finding the header in a sheet, and which column holds which field."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from dga_platform.errors import UserError
from dga_platform.intake.fields import GAS_MEASURE, GAS_NAME, GAS_VALUE, UNIT, Field, Schema
from dga_platform.intake.grid import MAX_COLUMNS
from dga_platform.intake.names import gas_header, is_concentration, measure_scale, plain
from dga_platform.intake.vocabulary import IGNORE, Column, Vocabulary

HEAD_ROWS = 100
HEADER_CANDIDATES = 5
_VAGUE_UNIT_NAMES = ("id", "name", "tag", "编号", "名称")
_TIME_OF_DAY = re.compile(r"(?:[上下]午\s*)?\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?\s*(?:[ap]m|z|[+-][\d:]+)?", re.I)
_NUMBER_OR_DATE = re.compile(r"^[<>\-\s]*\d|\d{4}")
_UNDER_A_HEADER = re.compile(r"[(\[].*|[-–—=:]+|kv|t|kg|years|°c|utc|[dmy]{2,4}[-/.][dmy]{2}.*", re.I)


class NoTable(UserError):
    """A sheet holds nothing of the kind asked for."""


@dataclass(frozen=True)
class Layout:
    header: list[str]
    header_line: int
    last_header_line: int
    columns: list[Column]

    @property
    def parts(self) -> list[str]:
        return list(dict.fromkeys(column.part for column in self.columns if column.field.kind == "gas")) or [""]

    @property
    def ignored(self) -> list[str]:
        used = {index for column in self.columns for index in (column.index, column.clock_index)}
        return [" ".join(name.split()) for index, name in enumerate(self.header) if name and index not in used]


def find_layout(rows: list[list[str]], lines: list[int], vocabulary: Vocabulary) -> Layout:
    """`rows` are the first of a sheet. The header is the first of those that give the most fields."""
    counts = [vocabulary.count(row) for row in rows]
    if not any(counts):
        raise NoTable(_missing(vocabulary.schema, next(iter(vocabulary.schema.needs), ()), []))
    layouts, failures = [], []
    for at in sorted(range(len(rows)), key=lambda at: -counts[at])[:HEADER_CANDIDATES]:
        try:
            layouts += [_layout_at(at, rows, lines, vocabulary)] if 2 * counts[at] >= max(counts) else []
        except NoTable as error:
            failures.append(error)
    if not layouts:
        raise failures[0]
    return max(layouts, key=lambda layout: (len({column.field for column in layout.columns}), -layout.header_line))


def _layout_at(at: int, rows: list[list[str]], lines: list[int], vocabulary: Vocabulary) -> Layout:
    width = len(rows[at])
    if width > MAX_COLUMNS:
        raise UserError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    padded = [[cell.strip() for cell in row[:width]] + [""] * (width - len(row)) for row in rows]
    above = padded[at - 1] if at else [""] * width
    has_second_row = at + 1 < len(rows) and _continues_header(padded[at + 1], vocabulary)
    below = padded[at + 1] if has_second_row else [""] * width
    header = [own or upper or lower for own, upper, lower in zip(padded[at], above, below, strict=True)]
    body = padded[at + 1 + has_second_row :]

    found = [vocabulary.find(index, name) or vocabulary.find(index, below[index]) for index, name in enumerate(header)]
    columns = [column for column in found if column]
    columns = _with_measures(_with_measures(columns, below), above)
    columns = _choose_gases(columns, above, header) + _choose_others(columns, body, vocabulary.schema)
    columns = _one_shape(columns)
    columns += _vaguely_named_unit(columns, header, body, vocabulary)
    names = {column.field.name for column in columns}
    for group in vocabulary.schema.needs:
        if not names.intersection(group):
            raise NoTable(_missing(vocabulary.schema, group, header))
    return Layout(header, lines[at], lines[at + has_second_row], sorted(columns, key=lambda column: column.index))


def _missing(schema: Schema, group: tuple[str, ...], header: list[str]) -> str:
    wanted = "a gas" if "h2_ppm" in group and len(group) > 1 else " or ".join(group) or schema.title
    seen = f" among {', '.join(repr(name[:30]) for name in header[:15] if name)}" if header else ""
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


def _choose_gases(columns: list[Column], above: list[str], header: list[str]) -> list[Column]:
    gases = [column for column in columns if column.field.kind == "gas" and column.field is not GAS_VALUE]
    mapped = {(column.field, column.part) for column in gases if column.rank < 0}
    gases = [column for column in gases if column.rank < 0 or (column.field, column.part) not in mapped]
    gases = _without_doubtful_parts(gases)
    if _repeated(gases):  # Perhaps the row above names a phase over each run of gases.
        groups = [next((name for name in reversed(above[: column.index + 1]) if name), "") for column in gases]
        grouped = [_in_group(column, group) for column, group in zip(gases, groups, strict=True)]
        named = [column for column in grouped if column]
        if named and not _repeated(named):
            return named if len({column.part for column in named}) > 1 else [replace(c, part="") for c in named]
        gap = next((index for index in range(gases[0].index, len(header)) if not header[index]), len(header))
        gases = [column for column in gases if column.index < gap]  # What stands beyond a gap is another table.
    if pair := _repeated(gases):
        first, second = pair
        raise UserError(
            f"columns {first.index + 1} ({first.header!r}) and {second.index + 1} ({second.header!r}) both hold"
            f" {first.field.name}; rename one, as in 'A: {first.header}', or drop it with --column 'HEADER={IGNORE}'"
        )
    return gases


def _in_group(column: Column, group: str) -> Column | None:
    """None under a heading such as "Limits"."""
    return replace(column, part=" ".join(group.split())) if gas_header(f"{group} H2") else None


def _without_doubtful_parts(gases: list[Column]) -> list[Column]:
    """Words beside a gas's name are a phase ("H2 phase A") only if they set whole runs of gases apart."""
    sure = [column for column in gases if column.rank <= 0]
    doubtful: dict[str, list[Column]] = defaultdict(list)
    for column in gases:
        if column.rank > 0:
            doubtful[column.part].append(column)
    fields = [{column.field for column in run} for run in doubtful.values()]
    if not sure and len(fields) > 1 and all(run & fields[0] for run in fields):
        return gases
    taken = {column.field for column in sure}
    return sure + [replace(c, part="") for run in doubtful.values() for c in run if c.field not in taken]


def _repeated(columns: list[Column]) -> tuple[Column, Column] | None:
    seen: dict[tuple[Field, str], Column] = {}
    for column in columns:
        if (first := seen.setdefault((column.field, column.part), column)) is not column:
            return first, column
    return None


def _choose_others(columns: list[Column], body: list[list[str]], schema: Schema) -> list[Column]:
    def mostly(column: Column, test: Callable[[str], object]) -> bool:
        cells = [row[column.index] for row in body if row[column.index]]
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    chosen: dict[Field, Column] = {}
    clocks: dict[Field, int] = {}
    for column in sorted(columns, key=lambda column: (column.rank, column.index)):
        is_beside_date = column.field in chosen and plain(column.header) in ("time", "时间")
        is_clock = _TIME_OF_DAY.search if is_beside_date else _TIME_OF_DAY.fullmatch
        if column.field.kind == "time" and mostly(column, is_clock):
            clocks.setdefault(column.field, column.index)
        elif column.field.name == "unit_id" and mostly(column, measure_scale):  # "Unit" as in ppm
            if GAS_MEASURE in schema.fields:
                chosen.setdefault(GAS_MEASURE, replace(column, field=GAS_MEASURE))
        elif column.field.kind != "gas" or column.field is GAS_VALUE:
            chosen.setdefault(column.field, column)
    return [replace(column, clock_index=clocks.get(field)) for field, column in chosen.items()]


def _vaguely_named_unit(
    columns: list[Column], header: list[str], body: list[list[str]], vocabulary: Vocabulary
) -> list[Column]:
    """A column such as "ID" may name samples or units. It names units if its values, or the times, repeat."""
    times = [column for column in columns if column.field.kind == "time"]
    if not times or any(column.field is UNIT for column in columns):
        return []
    moments = [(row[times[0].index], row[times[0].clock_index or times[0].index]) for row in body]
    for index, name in enumerate(header):
        values = [row[index] for row in body if row[index]]
        if plain(name) in _VAGUE_UNIT_NAMES and values and not vocabulary.is_ignored(name):
            are_names = not all(value.isdigit() for value in values)
            if 2 * len(set(values)) <= len(values) or (are_names and 2 * len(set(moments)) <= len(moments)):
                return [Column(index, name, UNIT)]
    return []


def _one_shape(columns: list[Column]) -> list[Column]:
    """Either a column per gas or a row per gas."""
    per_gas = {GAS_NAME, GAS_VALUE, GAS_MEASURE}
    has_gas_columns = any(column.field.kind == "gas" and column.field is not GAS_VALUE for column in columns)
    if has_gas_columns or not {GAS_NAME, GAS_VALUE} <= {column.field for column in columns}:
        return [column for column in columns if column.field not in per_gas]
    return columns
