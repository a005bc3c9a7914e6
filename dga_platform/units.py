"""A unit is one oil compartment. The part of its id before the first "/" is its transformer."""

from collections.abc import Iterable

from dga_platform.equipment import without_phase


def transformer_of(unit_id: str) -> str:
    return unit_id.partition("/")[0]


def compartment_of(unit_id: str) -> str:
    return unit_id.partition("/")[2]


def family_of(unit_id: str) -> str:
    """The same for sisters, which are like phases of one transformer. A tap changer is no sister of a tank."""
    return f"{transformer_of(unit_id)}/{without_phase(compartment_of(unit_id))}".removesuffix("/")


def with_sisters(unit_ids: Iterable[str], among: Iterable[str]) -> list[str]:
    """With every other compartment of their transformers too, since all share its events and its registry entry."""
    transformers = set(map(transformer_of, unit_ids))
    return [name for name in among if transformer_of(name) in transformers]
