"""The [limits] section of dga.toml."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Gas = Literal["h2", "ch4", "c2h6", "c2h4", "c2h2", "co", "co2"]
Limit = Annotated[float, Field(ge=0, allow_inf_nan=False)]
GasLimits = dict[Gas, Limit]
DltLimits = dict[Literal[Gas, "thc"], Limit]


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

    @model_validator(mode="after")
    def _table_1_is_the_lower(self) -> Self:
        for gas, lower in self.ieee_table_1.items():
            if lower > self.ieee_table_2.get(gas, lower):
                raise ValueError(f"ieee_table_1.{gas} must not be above ieee_table_2.{gas}")
        return self


class LimitSettings(LimitOverrides):
    """Overrides for the whole workspace, and under `units` for a transformer ("J") or one part ("J/RED PHASE")."""

    units: dict[str, LimitOverrides] = {}
