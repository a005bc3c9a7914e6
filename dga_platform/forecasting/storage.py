"""Model files: safetensors arrays in named groups, with a JSON description. Nothing in them executes."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from safetensors.numpy import load, save

Groups = dict[str, dict[str, np.ndarray]]


def pack(description: Any, groups: Groups) -> bytes:
    flat = {f"{group}/{name}": array for group, named in groups.items() for name, array in named.items()}
    return save(flat | {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)})


def unpack(content: bytes) -> tuple[Any, Groups]:
    flat = arrays(content)
    description = json.loads(flat.pop("description").tobytes())
    groups: Groups = defaultdict(dict)
    for key, array in flat.items():
        group, name = key.split("/")
        groups[group][name] = array
    return description, groups


def arrays(content: bytes) -> dict[str, np.ndarray]:
    return load(content)
