"""What was learned from the cases. Its models, and their libraries, load only when a sample needs them."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dga_platform.diagnosis.blending import Blend
from dga_platform.diagnosis.members import MEMBERS, over_all_faults
from dga_platform.diagnosis.storage import pack, unpack

if TYPE_CHECKING:
    from dga_platform.diagnosis.models.base import FaultClassifier

NEAREST = 3


@dataclass(frozen=True)
class Learned:
    blend: Blend
    files: dict[str, bytes]  # by member
    case_ppm: np.ndarray
    case_labels: np.ndarray
    well_known: list[str]  # the faults with enough cases to be recognised
    reach: float  # how far a sample may lie from its nearest case
    _models: dict[str, "FaultClassifier"] = field(default_factory=dict, init=False, repr=False)

    def model(self, name: str) -> "FaultClassifier":
        if name not in self._models:
            self._models[name] = MEMBERS[name].kind.from_bytes(self.files[name])
        return self._models[name]

    def probabilities(self, ppm: np.ndarray) -> np.ndarray:
        """[rows, FAULTS], calibrated."""
        return self.blend.probabilities({name: over_all_faults(self.model(name), ppm) for name in self.blend.weights})

    def to_bytes(self) -> bytes:
        about = json.dumps({"blend": asdict(self.blend), "well_known": self.well_known, "reach": self.reach})
        files = {name: np.frombuffer(content, np.uint8) for name, content in self.files.items()}
        return pack({"about": about, "case_ppm": self.case_ppm, "case_labels": self.case_labels, **files})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = unpack(content)
        about = json.loads(arrays.pop("about").item())
        ppm, labels = arrays.pop("case_ppm"), arrays.pop("case_labels")
        files = {name: array.tobytes() for name, array in arrays.items()}
        return cls(Blend(**about.pop("blend")), files, ppm, labels, **about)


@dataclass(frozen=True)
class Diagnoser:
    """A trained version: its file (empty if there were too few cases) and how it scored on held-out cases."""

    content: bytes = field(repr=False)
    metrics: dict[str, Any] = field(repr=False)
    name: str = "learned"

    @property
    def withheld(self) -> str | None:
        """Why the rules decide in its place; None if it is published."""
        return self.metrics["withheld"]

    @cached_property
    def learned(self) -> Learned:
        return Learned.from_bytes(self.content)


def nearest_cases(case_ppm: np.ndarray, ppm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[rows, NEAREST] distances, in log(1 + ppm), and case numbers."""
    from scipy.spatial import KDTree

    distances, cases = KDTree(np.log1p(case_ppm)).query(np.log1p(ppm), list(range(1, NEAREST + 1)))
    return np.asarray(distances), np.asarray(cases)
