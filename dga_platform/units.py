"""A unit is one oil compartment. Sister phases share the part of their ids before the "/"."""

from collections.abc import Iterable


def transformer_of(unit_id: str) -> str:
    return unit_id.partition("/")[0]


def with_sisters(unit_ids: Iterable[str], among: Iterable[str]) -> list[str]:
    transformers = set(map(transformer_of, unit_ids))
    return [name for name in among if transformer_of(name) in transformers]
