"""The [warning] section of dga.toml."""

import pydantic


class WarningSettings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    false_alarms_per_year: float = pydantic.Field(default=0.1, ge=0.02, le=2)
