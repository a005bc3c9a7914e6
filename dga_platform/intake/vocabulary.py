"""Which field a header names."""

import re
from dataclasses import dataclass, replace

from dga_platform.errors import UserError
from dga_platform.intake.fields import GAS_VALUE, Field, Schema
from dga_platform.intake.grid import MAX_COLUMNS
from dga_platform.intake.names import gas_header, header_keys, measure_scale, plain

IGNORE = "ignore"


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    field: Field
    rank: int = 0
    """Of several columns for one field, the lowest rank is read."""
    part: str = ""
    scale: float = 1.0
    clock_index: int | None = None
    """Where the time of day is, if it has a column of its own."""


class Vocabulary:
    """The headers that a schema answers to, with the user's own names first."""

    def __init__(self, schema: Schema, mapping: dict[str, str]) -> None:
        self.schema = schema
        self._fields = {field.name: field for field in schema.fields}
        self._mapping = {plain(header): target for header, target in mapping.items()}
        self._aliases: dict[str, tuple[Field, int]] = {}
        for field in schema.fields:
            if field.kind != "gas" or field is GAS_VALUE:
                for rank, alias in enumerate((field.name, *field.aliases)):
                    self._aliases.setdefault(plain(alias), (field, rank))

    def check(self, mapping: dict[str, str]) -> None:
        for target in mapping.values():
            if target != IGNORE and not self._find(0, target):
                raise UserError(f"{self.schema.title} have no field {target!r}, only {', '.join(self._fields)}")

    def count(self, row: list[str]) -> int:
        return len({column.field for index, name in enumerate(row[:MAX_COLUMNS]) if (column := self.find(index, name))})

    def is_ignored(self, header: str) -> bool:
        return self._mapping.get(plain(header)) == IGNORE

    def find(self, index: int, header: str) -> Column | None:
        if self.is_ignored(header):
            return None
        target = self._mapping.get(plain(header))
        column = self._find(index, target) if target else None
        return replace(column, header=header, rank=-1) if column else self._find(index, header)

    def _find(self, index: int, header: str) -> Column | None:
        for key in header_keys(header[:200]):
            if key in self._aliases:
                field, rank = self._aliases[key]
                measure = re.search(r"[(\[].*", header) if field is GAS_VALUE else None
                return Column(index, header, field, rank, scale=(measure and measure_scale(measure[0])) or 1.0)
        if (gas := gas_header(header)) and (gas_field := self._fields.get(f"{gas.gas}_ppm")):
            is_doubtful = bool(gas.part) and not gas.is_prefixed
            return Column(index, header, gas_field, int(is_doubtful), gas.part, gas.scale or 1.0)
        return None
