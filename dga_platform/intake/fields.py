"""What a kind of file may hold. A new field is one `Field` in a `Schema`, and its headers in words.toml."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from dga_platform.gases import GASES
from dga_platform.intake.words import aliases, words

__all__ = ["Field", "Schema", "aliases"]

QUANTITIES = (*GASES, "o2", "n2", "h2o")
QUANTITY_COLUMNS = [f"{quantity}_ppm" for quantity in QUANTITIES]
Kind = Literal["text", "name part", "number", "day", "day or year", "time", "gas", "measurement", "detail"]
DATE_KINDS = ("day", "day or year", "time")


@dataclass(frozen=True)
class Field:
    """A column to look for. Where the cells do not decide between several headers, the earlier alias wins."""

    name: str
    kind: Kind
    """A "name part" is text that may come from several columns, which are joined."""
    aliases: tuple[str, ...] = ()
    meaning: Callable[[str], str | None] | None = None
    """For a field of codes: what a cell stands for, if anything."""
    vague_aliases: tuple[str, ...] = ()
    filled_with: tuple[str, ...] = ()
    """A column under a vague alias is this field only if it is blank wherever all of these fields are."""


@dataclass(frozen=True)
class Schema:
    """The fields of one kind of file. A table needs at least one field of each group in `needs`."""

    title: str
    fields: tuple[Field, ...]
    needs: tuple[tuple[str, ...], ...] = ()

    @property
    def has_gases(self) -> bool:
        return any(field.kind == "gas" for field in self.fields)


def named(name: str, kind: Kind = "text") -> Field:
    """The field whose headers are under its name in words.toml."""
    return Field(name, kind, words("fields", name))


UNIT, SITE, SOURCE = named("unit_id"), named("site"), named("source")
# Only a mapping gives a column to these. They tell apart units that share a name.
UNIT_AFFIXES = (named("unit_prefix", "name part"), named("unit_suffix", "name part"))
PHASE, COMPARTMENT, TANK, EQUIPMENT_TYPE = map(named, ("phase", "compartment", "tank", "equipment_type"))
SAMPLED_AT = named("sampled_at", "time")
GAS_FIELDS = tuple(Field(column, "gas") for column in QUANTITY_COLUMNS)

# A table with one row per gas has these in place of a column for each gas.
GAS_NAME, GAS_VALUE, GAS_MEASURE = named("gas"), named("value", "gas"), named("measure")
ROW_PER_GAS = (GAS_NAME, GAS_VALUE, GAS_MEASURE)
