"""Labelled cases, ready to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import COLUMNS, as_ppm
from dga_platform.diagnosis.labels import known_labels, right_answers, single_labels
from dga_platform.diagnosis.splits import assign_folds, duplicate_groups
from dga_platform.errors import UserError
from dga_platform.gases import FAULTS, MAX_PPM

if TYPE_CHECKING:
    from dga_platform.diagnosis.models.base import FaultClassifier

FEWEST_CASES, FEWEST_OF_A_CLASS = 50, 5
# The kernel methods' memory grows with the square of the cases.
MOST_CASES = 5000


@dataclass(frozen=True)
class Cases:
    ppm: np.ndarray  # [cases, 5]
    given: np.ndarray  # the labels as given, perhaps merged, like "T1/T2"
    truth: np.ndarray  # [cases, FAULTS]: the answers that count as right
    labels: np.ndarray  # one fault for each case, to train on
    groups: np.ndarray
    rows: pd.DataFrame  # what they were made from

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """From the five `<gas>_ppm` columns, `fault` and, if present, `unit_id`. The rows' order has no effect."""
        if missing := [name for name in (*COLUMNS, "fault") if name not in frame]:
            raise UserError(f"the cases lack the columns {', '.join(missing)}")
        if unknown := sorted(set(map(str, frame.fault[~known_labels(frame.fault)]))):
            raise UserError(f"unknown fault labels: {', '.join(unknown)}")
        if not ((as_ppm(frame) >= 0) & (as_ppm(frame) <= MAX_PPM)).all():
            raise UserError(f"every case needs all five gases, from 0 to {MAX_PPM:,} ppm")
        frame = frame.sort_values([*COLUMNS, "fault"], ignore_index=True)
        frame = frame.sample(MOST_CASES, random_state=0) if len(frame) > MOST_CASES else frame
        ppm, given = as_ppm(frame), frame.fault.to_numpy(str)
        truth = right_answers(given)
        return cls(ppm, given, truth, single_labels(ppm, truth), duplicate_groups(ppm, frame.get("unit_id")), frame)

    def too_few(self) -> str | None:
        """Why nothing can be learned, if so. Near-duplicates count once, as do the cases of one unit."""
        distinct = len(set(self.groups))
        if distinct < FEWEST_CASES:
            return f"too few labelled cases: {distinct} distinct, {FEWEST_CASES} needed"
        if len(set(self.well_known()) - {"N"}) < 2:
            return f"too few labelled cases: two faults with {FEWEST_OF_A_CLASS} distinct cases each are needed"
        return None

    def well_known(self) -> list[str]:
        return [fault for fault in FAULTS if len(set(self.groups[self.labels == fault])) >= FEWEST_OF_A_CLASS]

    def folds(self, count: int) -> Iterator[np.ndarray]:
        """For each fold, which cases it holds out."""
        fold = assign_folds(self.labels, self.groups, count)
        return (fold == each for each in np.unique(fold))

    def teach(self, model: "FaultClassifier", rows: np.ndarray | slice = slice(None)) -> "FaultClassifier":
        return model.fit(self.ppm[rows], self.labels[rows], self.groups[rows])
