"""What was learned from the user's cases. Its models, and their libraries, load only when a sample needs them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dga_platform.diagnosis.papers import PAPER_MODELS
from dga_platform.diagnosis.storage import pack, unpack

if TYPE_CHECKING:
    from dga_platform.diagnosis.models.base import FaultClassifier
    from dga_platform.diagnosis.refinement import Refinement


@dataclass(frozen=True)
class Diagnoser:
    """A trained version: its file, and how it scored on held-out cases."""

    content: bytes = field(repr=False)
    metrics: dict[str, Any] = field(repr=False)
    name: str = "learned"

    @classmethod
    def of(cls, refinement: "Refinement", paper_files: dict[str, bytes], metrics: dict[str, Any]) -> Self:
        files = {name: np.frombuffer(content, np.uint8) for name, content in paper_files.items()}
        return cls(pack(refinement.to_arrays() | files), metrics)

    @cached_property
    def refinement(self) -> "Refinement":
        from dga_platform.diagnosis.refinement import Refinement

        return Refinement.from_arrays(self._arrays)

    @cached_property
    def paper_files(self) -> dict[str, bytes]:
        """By the names of PAPER_MODELS; none if the cases were too few for them."""
        return {name: self._arrays[name].tobytes() for name in PAPER_MODELS if name in self._arrays}

    @cached_property
    def paper_models(self) -> dict[str, "FaultClassifier"]:
        return {name: PAPER_MODELS[name].kind.from_bytes(content) for name, content in self.paper_files.items()}

    @property
    def reads_histories(self) -> bool:
        """Whether the Bi-LSTM learned from windows of the units' histories."""
        return self.metrics["cases_with_history"] > 0

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return unpack(self.content)
