"""The unit registry, as it applies to each oil compartment."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.equipment import ARCING_TAP_CHANGER, KINDS, TANK, TANKS, VACUUM_TAP_CHANGER, kind_named
from dga_platform.fluids import MINERAL
from dga_platform.pipeline.corrected import read_corrections
from dga_platform.units import compartment_of, transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.intake import UNITS

OF_THE_TANK = ["oil_mass_t", "preservation", "tap_changer"]


def registry_entries(reader: Reader, unit_ids: pd.Series) -> pd.DataFrame:
    """A row per id, on the same index, each with a `kind` and a `fluid`.

    A transformer's entry holds for its compartments, unless they have their own or it describes only the tank.
    """
    registry = read_registry(reader).set_index("unit_id")
    own, parents = (
        registry.reindex(names).set_axis(unit_ids.index)
        for names in (unit_ids, unit_ids.map(transformer_of, na_action="ignore"))
    )
    named = unit_ids.fillna("").map(lambda name: kind_named(compartment_of(name)).name).astype("str")
    is_vacuum = (named == ARCING_TAP_CHANGER.name) & (own.tap_changer.fillna(parents.tap_changer) == "vacuum")
    # The phases of a set of current transformers are current transformers.
    kind = named.mask(is_vacuum, VACUUM_TAP_CHANGER.name).mask(
        (named == TANK.name) & parents.kind.notna(), parents.kind
    )
    kind = own.kind.fillna(kind)
    has_own_oil = kind.isin([name for name, each in KINDS.items() if each.is_sealed_part]) & (kind != parents.kind)
    parents[OF_THE_TANK] = parents[OF_THE_TANK].where(kind.isin(TANKS), axis=0)
    fluid = own.fluid.fillna(parents.fluid.mask(has_own_oil)).fillna(MINERAL.name)
    return own.fillna(parents).assign(kind=kind, fluid=fluid)


def read_registry(reader: Reader) -> pd.DataFrame:
    """By the names of today. What was entered under a former name fills in what the present one lacks."""
    entered = reader.read(sa.select(UNITS).order_by(UNITS.c.row_id))
    registry = read_corrections(reader).renamed(entered)
    if not registry.unit_id.duplicated().any():
        return registry
    is_present_name = (registry.unit_id == entered.unit_id).sort_values(kind="stable")
    return registry.loc[is_present_name.index].groupby("unit_id", as_index=False).last()
