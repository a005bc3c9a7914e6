"""Values that differ only in case are one value."""

import pandas as pd

from dga_platform.meters.factors import CATEGORY, DESCRIPTIONS, FAULT

NAMED = (*DESCRIPTIONS, CATEGORY, FAULT)


class Spellings:
    """A value keeps the spelling in use. A new one takes its commonest."""

    def __init__(self) -> None:
        self.chosen: dict[str, dict[str, str]] = {field: {} for field in NAMED}

    def variants(self, rows: pd.DataFrame) -> dict[str, dict[str, str]]:
        """By field, the spellings in the rows that give way, each with the one that stands."""
        found = {}
        for field in rows.columns.intersection(NAMED):
            commonest_first = rows[field].value_counts().sort_index().sort_values(ascending=False, kind="stable").index
            standing = {value: self.chosen[field].setdefault(value.casefold(), value) for value in commonest_first}
            found[field] = {value: chosen for value, chosen in standing.items() if value != chosen}
        return {field: changes for field, changes in found.items() if changes}

    def unified(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(
            **{field: rows[field].map(changes).fillna(rows[field]) for field, changes in self.variants(rows).items()}
        )
