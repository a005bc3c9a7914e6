"""A stage's quality gate: a few bad rows are quarantined, many break the stage."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.quality.gate import Rule, failing_rows
from dga_platform.warehouse.database import Warehouse
from dga_platform.warehouse.tables.operations import QUALITY_RESULTS, QUARANTINED_ROWS

log = logging.getLogger(__name__)

TOLERATED_SHARE = 0.2


class BrokenStage(UserError):
    """Too much of a stage's output failed its checks for any of it to be published."""


class Gate:
    def __init__(self, asset: str, days: pd.DatetimeIndex) -> None:
        self.asset, self.days = asset, days
        self.failures: dict[str, np.ndarray] = {}
        self.quarantined: list[pd.DataFrame] = []

    def check(
        self,
        table: sa.Table,
        frame: pd.DataFrame,
        rules: Sequence[Rule] = (),
        *,
        by: Sequence[str] = (),
        tolerated: float = TOLERATED_SHARE,
    ) -> pd.DataFrame:
        """The rows that may be published.

        A failing row is quarantined, along with the rows that share its `by` columns. The stage is broken when more
        than the `tolerated` share of the rows fail, unless they all belong to one unit among several.
        """
        failing = failing_rows(table, frame, rules)
        bad = np.zeros(len(frame), dtype=bool)
        for expectation, rows in failing.items():
            self._record(expectation, frame.iloc[rows])
            bad[rows] = True
        if not bad.any():
            return frame
        failed = "; ".join(expectation for expectation, rows in failing.items() if len(rows))
        one_of_several = "unit_id" in frame and frame.unit_id[bad].nunique() == 1 < frame.unit_id.nunique()
        if bad.mean() > tolerated and not one_of_several:
            raise BrokenStage(f"{self.asset} published nothing: {bad.sum():,} of {len(bad):,} rows failed [{failed}]")
        log.warning("%s: %s rows failed [%s]; see quarantined_rows", self.asset, f"{bad.sum():,}", failed)
        if by:
            bad = (
                pd.Series(bad, frame.index).groupby([frame[name] for name in by], dropna=False).transform("any").values
            )
        return frame[~bad]

    def expect(self, expectation: str, holds: bool) -> None:
        """Record a check on the stage's output as a whole, such as a row count. Failing it breaks the stage."""
        self.failures[expectation] = np.full(len(self.days), int(not holds))
        if not holds:
            raise BrokenStage(f"{self.asset} published nothing: it failed [{expectation}]")

    def save(self, warehouse: Warehouse, *, published: bool) -> None:
        counts = pd.DataFrame(self.failures, index=self.days.rename("day"))
        results = counts.melt(var_name="expectation", value_name="failing_rows", ignore_index=False).reset_index()
        with warehouse.write() as transaction:
            for table in (QUALITY_RESULTS, QUARANTINED_ROWS) if published else (QUALITY_RESULTS,):
                these_days = table.c.day.between(self.days[0].date(), self.days[-1].date())
                transaction.delete(table, table.c.asset == self.asset, these_days)
            transaction.insert(QUALITY_RESULTS, results.assign(asset=self.asset, passed=results.failing_rows == 0))
            if published and self.quarantined:
                transaction.insert(QUARANTINED_ROWS, pd.concat(self.quarantined).assign(asset=self.asset))

    def _record(self, expectation: str, rows: pd.DataFrame) -> None:
        counts = self.failures.setdefault(expectation, np.zeros(len(self.days), dtype=int))
        if rows.empty:
            return
        dated = rows.filter(items=["issued_on", "day"])
        days = dated.iloc[:, 0] if len(dated.columns) else pd.Series(self.days[-1], rows.index)
        at = self.days.searchsorted(days).clip(max=len(self.days) - 1)
        np.add.at(counts, at, 1)
        content = rows.to_json(orient="records", lines=True, date_format="iso").splitlines()
        units = rows.unit_id.to_numpy() if "unit_id" in rows else None
        self.quarantined.append(
            pd.DataFrame({"day": self.days[at], "unit_id": units, "expectation": expectation, "content": content})
        )
