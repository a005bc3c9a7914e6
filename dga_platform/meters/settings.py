"""The [meters] section of dga.toml."""

import pydantic

NATURAL_DISASTERS = (
    *("natural disaster", "lightning", "lightning strike", "flood", "earthquake", "storm", "typhoon", "wildfire"),
    *("自然灾害", "自然災害", "雷击", "雷擊", "洪水", "地震", "台风", "颱風"),
)


class MeterSettings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    excluded_faults: tuple[str, ...] = NATURAL_DISASTERS
    max_parents: int = pydantic.Field(default=4, ge=1, le=7)
    max_table_cells: int = pydantic.Field(default=4_000_000, ge=1_000, le=50_000_000)
    min_failures: int = pydantic.Field(default=200, ge=20)
    rate_window_days: int = pydantic.Field(default=730, ge=30, le=36_500)
