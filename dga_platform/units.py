"""A unit is one oil compartment. Sister phases share the part of their ids before the "/"."""


def transformer_of(unit_id: str) -> str:
    return unit_id.partition("/")[0]
