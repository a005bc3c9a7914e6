"""Picks each row's limits from limits.toml, by what is known of the unit, and applies the user's overrides."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from dga_platform.equipment import TANK, TANKS
from dga_platform.fluids import MINERAL
from dga_platform.gases import GASES
from dga_platform.standards.settings import LimitOverrides, LimitSettings
from dga_platform.units import transformer_of

DLT_GASES = (*GASES, "thc")
OIL_DENSITY_T_PER_M3 = 0.89
LOW_OXYGEN_RATIO = 0.2
# C2H4/C2H2 in a tap changer that switches in oil. The normal zone of triangle 2 spans 0.07 to 0.40.
ETHYLENE_RATIO = {"watch": 0.5, "act": 1.0}
_NO_LEVELS: dict[str, dict[str, float]] = {"ieee_table_1": {}, "ieee_table_2": {}}


@dataclass(frozen=True)
class Limits:
    """Tables are [rows, 7] in the order of GASES; the DL/T ones are [rows, 8], as DLT_GASES. NaN is "no limit"."""

    ieee_table_1: np.ndarray
    ieee_table_2: np.ndarray
    ieee_table_3: np.ndarray
    ieee_table_4_short: np.ndarray
    ieee_table_4_long: np.ndarray
    iec_level: np.ndarray
    iec_rate: np.ndarray
    dlt_level: np.ndarray
    dlt_rate: np.ndarray
    dlt_relative_rate: np.ndarray
    serious_level: np.ndarray
    lab_detection: np.ndarray
    monitor_detection: np.ndarray
    composite_weights: np.ndarray
    ethylene_ratio: dict[str, np.ndarray]  # as ETHYLENE_RATIO, for each row
    oil_volume_m3: np.ndarray
    overridden: dict[str, np.ndarray]  # by table name, True where the value is the user's


def limits_for(context: pd.DataFrame, overrides: LimitSettings | None = None) -> Limits:
    """The limits of each row of `context`.

    Every column is optional and may hold nulls: unit_id, kind, fluid, o2_n2, age_years, kv, oil_mass_t, preservation
    ("sealed" or "breathing") and tap_changer ("communicating" or anything else).
    """
    known = context.reindex(
        columns=["unit_id", "kind", "fluid", "o2_n2", "age_years", "kv", "oil_mass_t", "preservation", "tap_changer"]
    )
    tables = _standards_limits(known)
    overridden: dict[str, np.ndarray] = {name: np.zeros(table.shape, bool) for name, table in tables.items()}
    overridden["ethylene_ratio"] = np.zeros(len(known), bool)
    ratios = {name: np.full(len(known), usual) for name, usual in ETHYLENE_RATIO.items()}
    for rows, override in _scopes(known, overrides or LimitSettings()):
        for level, ratio in override.ethylene_ratio.items():
            ratios[level][rows], overridden["ethylene_ratio"][rows] = ratio, True
        for name, table in tables.items():
            for gas, value in getattr(override, name).items():
                table[rows, DLT_GASES.index(gas)] = value
                overridden[name][rows, DLT_GASES.index(gas)] = True
        _keep_levels_in_order(tables, overridden, rows, override)
    volume = _numbers(known["oil_mass_t"]) / OIL_DENSITY_T_PER_M3
    return Limits(**tables, ethylene_ratio=ratios, oil_volume_m3=volume, overridden=overridden)


@cache
def standard_tables() -> dict[str, dict[str, np.ndarray]]:
    """limits.toml as {table: {variant: limit per gas}}."""
    tables = tomllib.loads(files(__package__).joinpath("limits.toml").read_text(encoding="utf-8"))
    return {
        name: {
            variant: np.array([row.get(gas, np.nan) for gas in (DLT_GASES if name.startswith("dlt") else GASES)], float)
            for variant, row in variants.items()
        }
        for name, variants in tables.items()
    }


def _standards_limits(known: pd.DataFrame) -> dict[str, np.ndarray]:
    def pick(table: str, variants: list[str], choice: np.ndarray) -> np.ndarray:
        return np.stack([standard_tables()[table][variant] for variant in variants])[choice.astype(int)]

    low_oxygen = _numbers(known["o2_n2"]) <= LOW_OXYGEN_RATIO
    age = _numbers(known["age_years"])
    age_band = np.select([age < 10, age <= 30, age > 30], [1, 2, 3], 0)
    by_oxygen = ["high", "low"]
    by_age = [f"{oxygen}_{band}" for oxygen in by_oxygen for band in ("unknown", "1_9", "10_30", "over_30")]
    communicating = known["tap_changer"].isin(["communicating"]).to_numpy()
    choices = [
        (["ieee_table_1", "ieee_table_2"], by_age, 4 * low_oxygen + age_band),
        (["ieee_table_3", "ieee_table_4_short", "ieee_table_4_long"], by_oxygen, low_oxygen),
        (["iec_level", "iec_rate"], ["separate", "communicating"], communicating),
        (["dlt_level"], ["up_to_220_kv", "above_220_kv"], _numbers(known["kv"]) > 220),
        (["dlt_rate"], ["breathing", "sealed"], known["preservation"].isin(["sealed"]).to_numpy()),
        (["dlt_relative_rate", "serious_level", "lab_detection", "monitor_detection"], ["all"], np.zeros(len(known))),
        (["composite_weights"], ["all"], np.zeros(len(known))),
    ]
    return {table: pick(table, variants, choice) for tables, variants, choice in choices for table in tables}


def overrides_of(unit_id: str | None, kind: str, fluid: str, settings: LimitSettings) -> list[LimitOverrides]:
    """Those that hold for a unit, the workspace's first and its own last, so that the narrowest wins."""
    own = settings.units.get(unit_id or "")
    transformers = settings.units.get(transformer_of(unit_id)) if unit_id and "/" in unit_id else None
    wide: list[LimitOverrides | None] = [settings, settings.fluids.get(fluid)]
    if kind not in TANKS:
        # Gas levels that were set for tanks say nothing of a tap changer or a bushing.
        *wide, transformers = (each and each.model_copy(update=_NO_LEVELS) for each in (*wide, transformers))
    return [each for each in (*wide, settings.kinds.get(kind), transformers, own) if each]


def _scopes(known: pd.DataFrame, settings: LimitSettings) -> Iterator[tuple[np.ndarray, LimitOverrides]]:
    if not settings.model_fields_set:
        return
    known = known.astype(dict.fromkeys(["unit_id", "kind", "fluid"], "str"))
    is_named = known.unit_id.isin(settings.units) | known.unit_id.map(transformer_of, "ignore").isin(settings.units)
    whose = [known.unit_id.where(is_named, ""), known.kind.fillna(TANK.name), known.fluid.fillna(MINERAL.name)]
    for (unit_id, kind, fluid), rows in known.groupby([each.to_numpy() for each in whose]).indices.items():
        for override in overrides_of(unit_id, kind, fluid, settings):
            yield rows, override


def _keep_levels_in_order(
    tables: dict[str, np.ndarray], overridden: dict[str, np.ndarray], rows: np.ndarray, override: LimitOverrides
) -> None:
    """Moving one IEEE level past the other takes the other along; otherwise the override would have no effect."""
    for moved, other, bound in (
        ("ieee_table_1", "ieee_table_2", np.maximum),
        ("ieee_table_2", "ieee_table_1", np.minimum),
    ):
        for gas, value in getattr(override, moved).items():
            cells = rows, GASES.index(gas)
            bounded = bound(tables[other][cells], value)
            overridden[other][cells] |= bounded != tables[other][cells]
            tables[other][cells] = bounded


def _numbers(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)
