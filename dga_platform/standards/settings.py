"""The [limits] section of dga.toml."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from dga_platform.equipment import KINDS
from dga_platform.fluids import FLUIDS
from dga_platform.quantities import OIL_TESTS
from dga_platform.standards.oil import HIGHER_IS_BETTER

Gas = Literal["h2", "ch4", "c2h6", "c2h4", "c2h2", "co", "co2"]
Limit = Annotated[float, Field(ge=0, allow_inf_nan=False)]
GasLimits = dict[Gas, Limit]
DltLimits = dict[Literal[Gas, "thc"], Limit]


class OilBoundaries(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    good: Limit
    poor: Annotated[Limit, Field(gt=0)]


def _require_known(what: str, given: Iterable[str], known: Iterable[str]) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"{name!r} is no {what}; use one of {', '.join(known)}")


class LimitOverrides(BaseModel):
    """Values that replace those of limits.toml, by table and gas."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    ieee_table_1: GasLimits = {}
    ieee_table_2: GasLimits = {}
    ieee_table_3: GasLimits = {}
    ieee_table_4_short: GasLimits = {}
    ieee_table_4_long: GasLimits = {}
    iec_level: GasLimits = {}
    iec_rate: GasLimits = {}
    dlt_level: DltLimits = {}
    dlt_rate: DltLimits = {}
    dlt_relative_rate: DltLimits = {}
    serious_level: dict[Gas, Annotated[Limit, Field(gt=0)]] = {}
    lab_detection: GasLimits = {}
    monitor_detection: GasLimits = {}
    composite_weights: GasLimits = {}
    ethylene_ratio: dict[Literal["watch", "act"], Annotated[Limit, Field(gt=0)]] = {}
    oil_standard: Literal["IEC 60422", "IEEE C57.106"] | None = None
    oil: dict[str, OilBoundaries] = {}

    @model_validator(mode="after")
    def _good_oil_is_the_better(self) -> Self:
        _require_known("oil test", self.oil, OIL_TESTS)
        for test, limits in self.oil.items():
            better = 1 if OIL_TESTS[test].oil_property in HIGHER_IS_BETTER else -1
            if better * limits.good < better * limits.poor:
                raise ValueError(f"oil.{test}: good must not be worse than poor")
        return self

    @model_validator(mode="after")
    def _table_1_is_the_lower(self) -> Self:
        for gas, lower in self.ieee_table_1.items():
            if lower > self.ieee_table_2.get(gas, lower):
                raise ValueError(f"ieee_table_1.{gas} must not be above ieee_table_2.{gas}")
        return self


class LimitSettings(LimitOverrides):
    """Overrides for the whole workspace, a fluid, a kind of compartment, a transformer ("J") or one part ("J/OLTC")."""

    fluids: dict[str, LimitOverrides] = {}
    kinds: dict[str, LimitOverrides] = {}
    units: dict[str, LimitOverrides] = {}

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        _require_known("fluid", self.fluids, FLUIDS)
        _require_known("kind of compartment", self.kinds, KINDS)
        return self
