"""The unit registry, as it applies to each oil compartment."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import UNITS


def registry_entries(reader: Reader, unit_ids: pd.Series) -> pd.DataFrame:
    """A row per id, on the same index. A transformer's entry holds for its phases, unless they have their own."""
    registry = reader.read(sa.select(UNITS)).set_index("unit_id")
    own, parents = registry.reindex(unit_ids), registry.reindex(unit_ids.map(transformer_of, na_action="ignore"))
    return own.set_axis(unit_ids.index).fillna(parents.set_axis(unit_ids.index))
