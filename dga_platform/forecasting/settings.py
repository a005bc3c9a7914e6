"""The [forecast] section of dga.toml."""

from typing import Literal, NamedTuple

import pydantic

Candidate = Literal["no_change", "smoothed_trend", "fleet_dense", "fleet_lstm"]
TunedModel = Literal["unit", "fleet"]


class Hyperparameters(NamedTuple):
    """What `dga tune` searches."""

    first_layer: int
    second_layer: int
    batch_size: int
    epochs: int


class ForecastSettings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    candidates: tuple[Candidate, ...] = pydantic.Field(
        default=("no_change", "smoothed_trend", "fleet_dense", "fleet_lstm"), min_length=1
    )
    publish_tuned: tuple[TunedModel, ...] = ()
    silent_after_days: int = pydantic.Field(default=7, ge=1, le=30)
