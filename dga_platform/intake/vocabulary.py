"""Which field a header names."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from dga_platform.errors import UserError
from dga_platform.intake.fields import GAS_VALUE, Field, Schema
from dga_platform.intake.grid import MAX_COLUMNS
from dga_platform.intake.measurements import header_words, measurement_header, missing_measure
from dga_platform.intake.names import gas_header, header_keys, is_concentration, measure_scale, stated_scale
from dga_platform.intake.words import mentions, plain
from dga_platform.quantities import QUANTITIES, factor_stated

IGNORE = "ignore"


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    field: Field
    rank: int = 0
    """Of several headers for one field, the lowest rank is the best. The user's own mapping has -1."""
    part: str = ""
    scale: float = 1.0
    clock_index: int | None = None
    """Where the time of day is, if it has a column of its own."""
    why: str = ""
    """Why it is taken for the field, if its header does not plainly say so."""

    @property
    def is_mapped(self) -> bool:
        return self.rank < 0

    @property
    def is_gas(self) -> bool:
        """Whether it holds one particular gas."""
        return self.field.kind == "gas" and self.field is not GAS_VALUE


@lru_cache(maxsize=2 * MAX_COLUMNS)
def mapping_key(header: str) -> str:
    """Headers that differ only in a per cent sign are different columns, and one may be all punctuation."""
    return plain(header.replace("%", "percent")) or header.strip()


class Vocabulary:
    """The headers that a schema answers to, with the user's own names and labels first."""

    def __init__(self, schema: Schema, mapping: dict[str, str], labels: dict[str, str] | None = None) -> None:
        self.schema, self._labels = schema, labels or {}
        self._fields = {field.name: field for field in schema.fields}
        self._mapping = {mapping_key(header): target for header, target in mapping.items()}
        self._aliases: dict[str, tuple[Field, int]] = {}
        for field in schema.fields:
            if field.kind not in ("gas", "measurement") or field is GAS_VALUE:
                for rank, alias in enumerate((field.name, *field.aliases)):
                    self._aliases.setdefault(plain(alias), (field, rank))

    def check(self, mapping: dict[str, str]) -> None:
        for target in mapping.values():
            if target != IGNORE and not self._find(0, target):
                raise UserError(f"{self.schema.title} have no field {target!r}, only {', '.join(self._fields)}")

    def count(self, row: list[str]) -> int:
        named = [(index, name) for index, name in enumerate(row[:MAX_COLUMNS]) if name]
        return len({column.field for _, name in named if (column := self.find(-1, name))})

    def is_ignored(self, header: str, index: int = -1) -> bool:
        return self._target(index, header) == IGNORE

    def meanings(self, field: Field, cells: list[str]) -> list[str | None]:
        """What each cell stands for. In a field without codes that is its own text."""
        meaning = field.meaning or str
        known = {cell: meaning(self._labels.get(cell, cell)) for cell in set(cells) if cell}
        return [known.get(cell) for cell in cells]

    def find(self, index: int, header: str, second_header: str = "") -> Column | None:
        target = self._target(index, header)
        if target == IGNORE:
            return None
        column = self._find(index, target) if target else None
        if column and column.field.kind == "measurement":
            quantity = QUANTITIES[column.field.name]
            stated = (factor_stated(quantity, header_words(each)) for each in (target or "", header))
            factor = next(filter(None, stated), None)
            if quantity.needs_measure and not factor:
                raise UserError(f"{header!r} may be in ppb or ppm; say which, as with --column '{header}={target} ppb'")
            return replace(column, header=header, rank=-1, scale=factor or 1.0)
        if column:
            scale = stated_scale(header) or stated_scale(target or "") if column.field.kind == "gas" else None
            scale = scale if is_concentration(column.field.name.removesuffix("_ppm"), scale) else None
            return replace(column, header=header, rank=-1, scale=scale or 1.0, why="")
        if (column := self._find(index, header)) and column.field.kind == "measurement":
            # Its method or its unit may stand in a second row.
            whole = f"{header} {second_header}".strip()
            column = None if missing_measure(whole) else self._find(index, whole) or column
            return column and replace(column, header=header)
        return column or (self.find(index, second_header) if second_header else None)

    def _target(self, index: int, header: str) -> str | None:
        return self._mapping.get(f"column{index + 1}") or self._mapping.get(mapping_key(header[:200]))

    def _find(self, index: int, header: str) -> Column | None:
        for key in header_keys(header[:200]):
            if key in self._aliases:
                field, rank = self._aliases[key]
                measure = re.search(r"[(\[].*", header) if field is GAS_VALUE else None
                return Column(index, header, field, rank, scale=(measure and measure_scale(measure[0])) or 1.0)
        if (found := measurement_header(header)) and (measured := self._fields.get(found.quantity.name)):
            # Of several temperatures, the sample's own is the one that its water goes with.
            rank = int(not mentions(header, "unread", "of_the_sample"))
            return Column(index, header, measured, rank, found.part, found.factor or 1.0)
        if found:
            return None
        if (gas := gas_header(header)) and (gas_field := self._fields.get(f"{gas.gas}_ppm")):
            is_doubtful = bool(gas.part) and not gas.is_prefixed
            why = "its nearest spelling" if gas.is_respelt else ""
            return Column(index, header, gas_field, int(is_doubtful), gas.part, gas.scale or 1.0, why=why)
        return None
