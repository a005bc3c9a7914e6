"""Step two: which column holds which field, from the headers' suggestions and the cells' evidence."""

from collections import defaultdict
from dataclasses import replace

from dga_platform.equipment import is_main_tank
from dga_platform.errors import UserError
from dga_platform.intake.cell_evidence import Evidence
from dga_platform.intake.fields import DATE_KINDS, GAS_MEASURE, ROW_PER_GAS, UNIT, Field
from dga_platform.intake.names import gas_header
from dga_platform.intake.vocabulary import IGNORE, Column, Vocabulary
from dga_platform.intake.words import is_one_of, mentions, plain

# How many of a vaguely named column's cells may stand without their companions, as slips.
MAX_SHARE_ALONE = 0.2


def choose(suggested: list[Column], evidence: list[Evidence], above: list[str], vocabulary: Vocabulary) -> list[Column]:
    """`above` is the row over the header."""
    gases = _choose_gases([column for column in suggested if column.is_gas], evidence, above)
    rivals: dict[tuple[Field, str], list[Column]] = defaultdict(list)
    for column in sorted(suggested, key=lambda column: (column.rank, column.index)):
        cells = evidence[column.index]
        if column.field is UNIT and cells.holds_measures:  # "Unit" as in ppm
            rivals[GAS_MEASURE, ""].append(replace(column, field=GAS_MEASURE))
        elif not column.is_gas and (column.is_mapped or _belongs(column, suggested, gases, evidence)):
            part = column.part if any(gas.part == column.part for gas in gases) else ""
            rivals[column.field, part].append(replace(column, part=part))
    chosen = gases + [best for columns in rivals.values() for best in _best(columns, evidence, vocabulary)]
    if gases or not vocabulary.schema.has_gases or not set(ROW_PER_GAS[:2]) <= {column.field for column in chosen}:
        chosen = [column for column in chosen if column.field not in ROW_PER_GAS]
    if chosen:
        chosen = _with_date(chosen, evidence, vocabulary)
        chosen += _by_codes(chosen, evidence, vocabulary) + _vaguely_named_unit(chosen, evidence, vocabulary)
    return sorted(chosen, key=lambda column: column.index)


def unread(chosen: list[Column], evidence: list[Evidence], vocabulary: Vocabulary) -> list[Evidence]:
    """The columns that are neither read nor set aside by the user."""
    used = {index for column in chosen for index in (column.index, column.clock_index)}
    return [
        cells
        for cells in evidence
        if cells.index not in used and not cells.is_empty and not vocabulary.is_ignored(cells.header, cells.index)
    ]


def stands_aside(cells: Evidence, gases: list[Column], evidence: list[Evidence]) -> bool:
    """Beyond an empty column, and filled in other rows than the gases: a legend or another table."""
    if not gases:
        return False
    first, last = gases[0].index, gases[-1].index
    between = evidence[last : cells.index] + evidence[cells.index : first]
    return any(each.is_empty for each in between) and (cells.is_short_list or not cells.fills_rows)


def _is_legend(cells: Evidence, gases: list[Column], evidence: list[Evidence]) -> bool:
    """Whether it explains, once each, the keys beside it, and another column holds nothing but those keys."""
    taken = {cells.index, *(column.index for column in gases)}
    others = [each for each in evidence if each.index not in taken and each.filled]
    keys = [each for each in others if abs(each.index - cells.index) == 1 and len(each.filled) == len(cells.filled)]
    return len(set(cells.filled)) == len(cells.filled) > 1 and any(
        len(set(key.filled)) == len(key.filled) and set(user.filled) <= set(key.filled) and user.cells != key.cells
        for key in keys
        for user in others
        if user.fills_rows
    )


def _belongs(column: Column, suggested: list[Column], gases: list[Column], evidence: list[Evidence]) -> bool:
    cells, field = evidence[column.index], column.field
    if stands_aside(cells, gases, evidence) or (field.meaning and _is_legend(cells, gases, evidence)):
        return False
    if field.kind == "measurement":
        return cells.may_hold_numbers
    if plain(column.header) not in map(plain, field.vague_aliases):
        return True
    companions = [evidence[other.index].cells for other in suggested if other.field.name in field.filled_with]
    alone = [row for row, cell in enumerate(cells.cells) if plain(cell) and not any(each[row] for each in companions)]
    return bool(companions) and len(alone) <= MAX_SHARE_ALONE * len(cells.filled)


def _best(rivals: list[Column], evidence: list[Evidence], vocabulary: Vocabulary) -> list[Column]:
    """Of the columns whose headers suggest one field, best header first."""
    field, mapped = rivals[0].field, [column for column in rivals if column.is_mapped]
    if field.kind == "name part":
        return sorted(rivals, key=lambda column: column.index)
    clocks = [column for column in rivals if field.kind == "time" and evidence[column.index].holds_clocks]
    if not (rivals := [column for column in rivals if column not in clocks]):
        return []
    has_codes = field.meaning is not None

    def demerits(column: Column) -> tuple[bool, ...]:
        cells = evidence[column.index]
        meanings = vocabulary.meanings(field, cells.filled) if has_codes else []
        return (
            not column.is_mapped,
            field.kind in DATE_KINDS and not cells.may_hold_dates,
            cells.is_short_list or not cells.fills_rows,
            2 * sum(map(bool, meanings)) <= len(meanings),
            field is UNIT and all(map(is_main_tank, set(cells.filled))),
            field is UNIT and cells.holds_prose,
        )

    best = min(rivals, key=demerits) if len(rivals) > 1 else rivals[0]
    for rival in rivals:
        if rival is best:
            continue
        ours, theirs = evidence[best.index], evidence[rival.index]
        if field.kind == "time" and _is_clock_beside(rival, theirs):
            clocks.append(rival)
        elif (
            rival.rank == best.rank
            and theirs.fills_rows
            and not theirs.is_short_list
            and (has_codes or rival in mapped)
        ):
            # Such as each method's own "Fault type": the one that is easier to read is no likelier to be the truth.
            if vocabulary.meanings(field, ours.cells) != vocabulary.meanings(field, theirs.cells):
                raise _both_hold(best, rival)
        elif has_codes and not best.is_mapped and _says_more(field, theirs, ours, vocabulary):
            best = rival
    return [replace(best, clock_index=clocks[0].index if clocks else None)]


def _is_clock_beside(column: Column, cells: Evidence) -> bool:
    """Spreadsheets often give a column of times a date as well."""
    return plain(column.header) in ("time", "时间") and cells.has_time_of_day


def _says_more(field: Field, one: Evidence, other: Evidence, vocabulary: Vocabulary) -> bool:
    """Whether `one` has a known code in more rows, and the same wherever both have."""
    ones, others = (vocabulary.meanings(field, each.cells) for each in (one, other))
    agree = all(this == that for this, that in zip(ones, others, strict=True) if this and that)
    return agree and sum(map(bool, ones)) > sum(map(bool, others))


def _both_hold(one: Column, other: Column) -> UserError:
    return UserError(
        f"columns {one.index + 1} ({one.header!r}) and {other.index + 1} ({other.header!r}) both hold"
        f" {one.field.name}; drop one, as with --column 'column {other.index + 1}={IGNORE}'"
        + (f", or name their phases, as in 'A: {one.header}'" if one.is_gas else "")
    )


def _with_date(chosen: list[Column], evidence: list[Evidence], vocabulary: Vocabulary) -> list[Column]:
    """Where a date is needed, the one column of dates is it, and the one column of clock times goes with it."""
    schema = vocabulary.schema
    field = next((each for each in schema.fields if each.kind in DATE_KINDS and (each.name,) in schema.needs), None)
    if field is None:
        return chosen
    others = [column for column in chosen if column.field is not field]
    date = next((column for column in chosen if column.field is field), None)
    spare = [cells for cells in unread(chosen, evidence, vocabulary) if cells.fills_rows]
    if date is None or not (date.is_mapped or evidence[date.index].may_hold_dates):
        dates = [each for each in spare if each.holds_dates and not mentions(each.header, "unread", "other_dates")]
        if len(dates) > 1:
            raise UserError(
                f"{' and '.join(repr(each.header) for each in dates)} all hold dates;"
                f" say which is meant, as with --column '{dates[0].header}={field.name}'"
            )
        date = Column(dates[0].index, dates[0].header, field, why="the one column of dates") if dates else date
    if date is None:
        return others
    if field.kind == "time" and date.clock_index is None and not evidence[date.index].is_past_midnight:
        clocks = [cells.index for cells in spare if cells.holds_clocks]
        date = replace(date, clock_index=clocks[0]) if len(clocks) == 1 else date
    return [*others, date]


def _by_codes(chosen: list[Column], evidence: list[Evidence], vocabulary: Vocabulary) -> list[Column]:
    """A field of codes that no header names is the one column that is full of them."""
    found, gases = [], [column for column in chosen if column.is_gas]
    for field in vocabulary.schema.fields:
        if field.meaning and all(column.field is not field for column in chosen):
            coded = [
                cells
                for cells in unread(chosen, evidence, vocabulary)
                if cells.fills_rows and not cells.is_short_list and not cells.holds_numbers
                if all(vocabulary.meanings(field, cells.filled)) and not _is_legend(cells, gases, evidence)
                if not is_one_of(cells.header, "unread", "vague")
            ]
            # T1 and T2 are transformers' names too.
            if len(coded) == 1 and {*vocabulary.meanings(field, coded[0].filled)} - {"T1", "T2", "T3"}:
                found.append(Column(coded[0].index, coded[0].header, field, why="the one column of such codes"))
    return found


def _vaguely_named_unit(chosen: list[Column], evidence: list[Evidence], vocabulary: Vocabulary) -> list[Column]:
    """A column such as "ID" may name samples or units. It names units if its values, or the times, repeat."""
    time = next((column for column in chosen if column.field.kind == "time"), None)
    if time is None or any(column.field is UNIT for column in chosen):
        return []
    moments = list(zip(evidence[time.index].cells, evidence[time.clock_index or time.index].cells, strict=True))
    for cells in unread(chosen, evidence, vocabulary):
        if cells.filled and is_one_of(cells.header, "unread", "vague"):
            repeats = 2 * len(set(cells.filled)) <= len(cells.filled)
            if repeats or (not cells.holds_numbers and 2 * len(set(moments)) <= len(moments)):
                return [Column(cells.index, cells.header, UNIT, why="it tells the rows' units apart")]
    return []


def _choose_gases(gases: list[Column], evidence: list[Evidence], above: list[str]) -> list[Column]:
    for is_surer in (lambda column: column.is_mapped, lambda column: not column.why):  # than a mended spelling
        taken = {(column.field, column.part) for column in gases if is_surer(column)}
        gases = [column for column in gases if is_surer(column) or (column.field, column.part) not in taken]
    gases = [column for column in gases if not column.why or not _holds_words(evidence[column.index])]
    gases = _without_doubtful_parts(gases)
    if _repeated(gases):  # Perhaps the row above names a phase over each run of gases.
        groups = [next((name for name in reversed(above[: column.index + 1]) if name), "") for column in gases]
        grouped = [_in_group(column, group) for column, group in zip(gases, groups, strict=True)]
        named = [column for column in grouped if column]
        if named and not _repeated(named):
            return named if len({column.part for column in named}) > 1 else [replace(c, part="") for c in named]
        gap = next((cells.index for cells in evidence[gases[0].index :] if not cells.is_headed), len(evidence))
        gases = [column for column in gases if column.index < gap]  # What stands beyond a gap is another table.
    if pair := _repeated(gases):
        raise _both_hold(*pair)
    return sorted(gases, key=lambda column: column.index)


def _holds_words(cells: Evidence) -> bool:
    return bool(cells.filled) and not cells.holds_numbers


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
