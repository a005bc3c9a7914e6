"""Model files: safetensors arrays in named groups, with a JSON description. Nothing in them executes."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from safetensors.numpy import load, save

Groups = dict[str, dict[str, np.ndarray]]


def pack(description: Any, groups: Groups) -> bytes:
    arrays = {f"{group}/{name}": array for group, named in groups.items() for name, array in named.items()}
    return save(arrays | {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)})


def unpack(content: bytes) -> tuple[Any, Groups]:
    arrays = load(content)
    description = json.loads(arrays.pop("description").tobytes())
    groups: Groups = defaultdict(dict)
    for key, array in arrays.items():
        group, name = key.split("/")
        groups[group][name] = array
    return description, groups


def is_finite(content: bytes) -> bool:
    return all(np.isfinite(array).all() for array in load(content).values())
