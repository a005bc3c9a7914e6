"""What people have put right: the names of units, and whose a sample is. Raw rows never change."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

RENAME, MERGE, EXCLUDE, REASSIGN, ANNOTATE = ACTIONS = ("rename", "merge", "exclude", "reassign", "annotate")
OF_UNITS = (RENAME, MERGE)
SAMPLE = ["unit_id", "day", "source"]


class Corrections:
    def __init__(self, rows: pd.DataFrame) -> None:
        """`rows` are those of `corrections` that stand, oldest first."""
        self.rows = rows
        self._names = list(rows.loc[rows.action.isin(OF_UNITS), ["unit_id", "to_unit"]].itertuples(index=False))

    def name_now(self, unit_id: str) -> str:
        """A transformer's compartments go with it."""
        for old, new in self._names:
            if unit_id == old or unit_id.startswith(f"{old}/"):
                unit_id = new + unit_id.removeprefix(old)
        return unit_id

    def renamed(self, rows: pd.DataFrame, column: str = "unit_id") -> pd.DataFrame:
        if not self._names or rows.empty:
            return rows
        names = {name: self.name_now(name) for name in rows[column].dropna().unique()}
        return rows.assign(**{column: rows[column].map(names).astype("str")})

    @cached_property
    def of_samples(self) -> pd.DataFrame:
        """By the names of today."""
        return self.renamed(self.renamed(self.rows[~self.rows.action.isin(OF_UNITS)]), "to_unit")

    def origins(self, unit_ids: Iterable[str], received_as: Iterable[str]) -> list[str]:
        """The names under which these units' rows may have come."""
        moves, wanted = self.of_samples, set(unit_ids)
        wanted |= set(moves.unit_id[moves.to_unit.isin(wanted)])
        return sorted(wanted | {name for name in received_as if self.name_now(name) in wanted})

    def destinations(self, touched: pd.DataFrame) -> pd.DataFrame:
        """Rows by the unit_id received, again for each unit that they may count for."""
        now = self.renamed(touched)
        moved = now.merge(self.of_samples[["unit_id", "to_unit"]].dropna().drop_duplicates())
        moved = moved.assign(unit_id=moved.to_unit).drop(columns="to_unit")
        return pd.concat([touched, now, moved], ignore_index=True).drop_duplicates()

    def applied(self, readings: pd.DataFrame) -> pd.DataFrame:
        """For rows with SAMPLE and `sampled_at`. All samples move at once, so two can be swapped."""
        if self.rows.empty:
            return readings
        readings = self.renamed(readings.reset_index(drop=True))
        moved_to = self._matched(readings, REASSIGN).to_unit.reindex(readings.index)
        readings = readings.assign(unit_id=moved_to.fillna(readings.unit_id).astype("str"))
        return readings.drop(self._matched(readings, EXCLUDE).index)

    def _matched(self, readings: pd.DataFrame, action: str) -> pd.DataFrame:
        """On the index of the readings, the newest such correction of each."""
        own = self.of_samples[self.of_samples.action == action].rename(columns={"sampled_at": "only_at"})
        found = readings[[*SAMPLE, "sampled_at"]].reset_index().merge(own, on=SAMPLE)
        found = found[found.only_at.isna() | (found.only_at == found.sampled_at)]
        return found.sort_values("correction_id").drop_duplicates("index", keep="last").set_index("index")
