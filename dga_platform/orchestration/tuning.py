"""The tuning job: `dga tune`, launched from Dagster. It takes no run lock, so daily runs go on beside it."""

from datetime import datetime
from typing import Literal

import dagster as dg
import pandas as pd
import pydantic

from dga_platform.forecasting.windows import TARGETS
from dga_platform.orchestration.resources import logging_to
from dga_platform.workspace import Workspace


class TuningConfig(dg.Config):
    model: Literal["unit", "fleet"] = pydantic.Field(
        "unit", description="The paper's LSTM of each unit, or the fleet's"
    )
    unit_ids: list[str] = pydantic.Field([], description="Empty for the unit with the fullest record")
    gases: list[str] = pydantic.Field([], description=f"Of {', '.join(TARGETS)}; empty for all")
    trials: int = pydantic.Field(25, ge=1, le=1000, description="In all, for each search")
    minutes: float = pydantic.Field(10.0, gt=0, description="The time budget")
    through: str | None = pydantic.Field(None, description="The last day to learn from, as YYYY-MM-DD")

    @pydantic.field_validator("gases")
    @classmethod
    def _known_gases(cls, gases: list[str]) -> list[str]:
        if unknown := [gas for gas in gases if gas.lower() not in TARGETS]:
            raise ValueError(f"{unknown[0]} is not one of {', '.join(TARGETS)}")
        return [gas.lower() for gas in gases]

    @pydantic.field_validator("through")
    @classmethod
    def _a_day(cls, through: str | None) -> str | None:
        return through and f"{datetime.strptime(through, '%Y-%m-%d'):%F}"


@dg.op(description="Bayesian search over layer sizes, batch size and epochs. Launch it again to resume.")
def search_hyperparameters(
    context: dg.OpExecutionContext, config: TuningConfig, workspace: dg.ResourceParam[Workspace]
) -> None:
    from dga_platform.pipeline.studies.tuning import tune

    through = pd.to_datetime(config.through, format="%Y-%m-%d") if config.through else None
    with logging_to(context.log):
        found = tune(workspace, **config.model_dump(exclude={"through"}), through=through)
    if not found.trials.sum():
        raise dg.Failure("The time budget ended before any trial did. Launch it again with more minutes.")
    context.log.info("%s", found.to_string(index=False))
    context.add_output_metadata({"searches": len(found), "trials": int(found.trials.sum())})


@dg.job(description="Tunes a forecaster. The results go to the table tuning_results.")
def tuning_job() -> None:
    search_hyperparameters()
