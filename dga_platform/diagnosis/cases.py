"""Labelled cases, ready to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import COLUMNS, as_ppm
from dga_platform.diagnosis.labels import known_labels, right_answers, single_labels
from dga_platform.diagnosis.splits import assign_folds, duplicate_groups
from dga_platform.diagnosis.windows import history_windows
from dga_platform.errors import UserError
from dga_platform.gases import FAULTS, MAX_PPM

if TYPE_CHECKING:
    from dga_platform.diagnosis.models.base import FaultClassifier

# What the papers' models and a comparison need. The verdict learns from any number.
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
    windows: np.ndarray  # [cases, steps, 5]: each case after the days of its unit before it
    rows: pd.DataFrame  # what they were made from

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, history: pd.DataFrame | None = None) -> Self:
        """From the five `<gas>_ppm` columns, `fault` and, if present, `unit_id` and `sampled_on`, in any order of rows.

        `history` is as `history_windows` takes it.
        """
        require_readable(frame)
        frame = frame.sort_values([*COLUMNS, "fault"], ignore_index=True)
        frame = frame.sample(MOST_CASES, random_state=0) if len(frame) > MOST_CASES else frame
        ppm, given = as_ppm(frame), frame.fault.to_numpy(str)
        truth = right_answers(given)
        groups = duplicate_groups(ppm, frame.get("unit_id"))
        return cls(ppm, given, truth, single_labels(ppm, truth), groups, history_windows(frame, history), frame)

    def too_few(self) -> str | None:
        """Why they are too few for the papers' models, if so. Near-duplicates count once, as do one unit's cases."""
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
        return model.fit(self.inputs_for(model)[rows], self.labels[rows], self.groups[rows])

    def inputs_for(self, model: "FaultClassifier") -> np.ndarray:
        return self.windows if model.takes_windows and self.with_history() else self.ppm

    def with_history(self) -> int:
        return int(np.ptp(self.windows, axis=1).any(axis=1).sum())


def require_readable(frame: pd.DataFrame) -> None:
    if missing := [name for name in (*COLUMNS, "fault") if name not in frame]:
        raise UserError(f"the cases lack the columns {', '.join(missing)}")
    if unknown := sorted(set(map(str, frame.fault[~known_labels(frame.fault)]))):
        raise UserError(f"unknown fault labels: {', '.join(unknown)}")
    if not ((as_ppm(frame) >= 0) & (as_ppm(frame) <= MAX_PPM)).all():
        raise UserError(f"every case needs all five gases, from 0 to {MAX_PPM:,} ppm")
