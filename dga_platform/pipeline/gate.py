"""A stage's quality gate: a few bad rows are quarantined, and many on one day break the stage."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.quality.suites import Check, declared, failing_rows

log = logging.getLogger(__name__)

TOLERATED_SHARE = 0.2


class BrokenStage(UserError):
    """Too much of a stage's output failed its checks for any of it to be stored."""


@dataclass
class Tally:
    """What one suite has seen. The counts are by day of the run."""

    checked: np.ndarray
    bad: np.ndarray
    failing: dict[str, np.ndarray] = field(default_factory=dict)
    units: set[str] = field(default_factory=set)


class Gate:
    def __init__(self, asset: str, days: pd.DatetimeIndex) -> None:
        self.asset, self.days = asset, days
        self.tallies: dict[str, Tally] = {}
        self.quarantined: list[pd.DataFrame] = []

    def check(
        self,
        subject: sa.Table | str,
        frame: pd.DataFrame,
        rules: Sequence[Check] = (),
        *,
        by: Sequence[str] = (),
        tolerated: float = TOLERATED_SHARE,
    ) -> pd.DataFrame:
        """The rows that may be stored. `subject` is their table, or a name for facts that only `rules` judge.

        A failing row is quarantined, along with the rows that share its `by` columns. The stage is broken when more
        than the `tolerated` share of a day's rows fail, unless they all belong to one unit among several.
        """
        name, suite, whole = subject, list(rules), frame
        if isinstance(subject, sa.Table):
            name, suite = subject.name, [*declared(subject), *rules]
            whole = frame.reindex(columns=frame.columns.union(subject.c.keys(), sort=False))
        tally = self.tallies.setdefault(str(name), Tally(self._count([]), self._count([])))
        at, bad = self._day_of(frame), np.zeros(len(frame), dtype=bool)
        for expectation, rows in failing_rows(whole, suite).items():
            tally.failing[expectation] = tally.failing.get(expectation, 0) + self._count(at[rows])
            self._quarantine(f"{name}: {expectation}", frame.iloc[rows], at[rows])
            bad[rows] = True
        tally.checked += self._count(at)
        tally.bad += self._count(at[bad])
        tally.units.update(frame.unit_id.dropna().unique() if "unit_id" in frame else ())
        if not bad.any():
            return frame
        failed = "; ".join(f"{name}: {each}" for each, counts in tally.failing.items() if counts.any())
        for day in np.flatnonzero(tally.bad > tolerated * tally.checked):
            units = frame.unit_id[bad & (at == day)].nunique() if "unit_id" in frame else None
            if units is None or units > 1 or (units == 1 and len(tally.units) == 1):
                share = f"{tally.bad[day]:,} of {tally.checked[day]:,} rows failed on {self.days[day]:%F}"
                raise BrokenStage(f"{self.asset} stored nothing more: {share} [{failed}]")
        log.warning("%s: %s rows failed [%s]; see quarantined_rows", self.asset, f"{bad.sum():,}", failed)
        if by:
            together = pd.Series(bad, frame.index).groupby([frame[column] for column in by], dropna=False)
            bad = together.transform("any").to_numpy()
        return frame[~bad]

    def require(self, subject: str, facts: pd.DataFrame, rules: Sequence[Check]) -> None:
        """For facts about a whole, such as a model. One failure breaks the stage."""
        self.check(subject, facts, rules, tolerated=0)

    def results(self) -> pd.DataFrame:
        """A row for each expectation and day."""
        columns = ["day", "expectation", "checked_rows", "failing_rows"]
        found = [
            (day, f"{name}: {expectation}", checked, failed)
            for name, tally in self.tallies.items()
            for expectation, counts in tally.failing.items()
            for day, checked, failed in zip(self.days, tally.checked, counts, strict=True)
        ]
        return pd.DataFrame(found, columns=columns)

    def _day_of(self, frame: pd.DataFrame) -> np.ndarray:
        """Earlier history counts on the run's first day, and undated rows on its last."""
        dated = frame.filter(items=["issued_on", "day"])
        if dated.empty:
            return np.full(len(frame), len(self.days) - 1)
        return self.days.searchsorted(pd.to_datetime(dated.iloc[:, 0])).clip(max=len(self.days) - 1)

    def _count(self, at: np.ndarray | list[int]) -> np.ndarray:
        return np.bincount(at, minlength=len(self.days))

    def _quarantine(self, expectation: str, rows: pd.DataFrame, at: np.ndarray) -> None:
        if len(rows):
            content = rows.to_json(orient="records", lines=True, date_format="iso").splitlines()
            units = rows.unit_id.to_numpy() if "unit_id" in rows else None
            found = {"day": self.days[at], "unit_id": units, "expectation": expectation, "content": content}
            self.quarantined.append(pd.DataFrame(found))
