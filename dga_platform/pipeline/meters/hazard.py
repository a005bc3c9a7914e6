"""The stage that trains the hazard model."""

from functools import cache, partial

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.meters.hazard import HazardModel, backtest_table, cut_off_for, train_hazard
from dga_platform.meters.lives import Register
from dga_platform.pipeline.meters.lives import LIVES, stored_lives
from dga_platform.pipeline.stage import Metadata, Model, Run, stage
from dga_platform.quality.suites import one_of
from dga_platform.warehouse.registry import Trained, load_model
from dga_platform.warehouse.tables.meter_lives import METER_FAILED_LIVES

HAZARD = "meter_hazard"
STORED_HAZARD = Model("meter_hazard_model", "The stored hazard model, for each month", backtest_table, stored_as=HAZARD)


@stage(graph="meters", reads=LIVES, writes=[STORED_HAZARD])
def meter_hazard(run: Run) -> Metadata:
    """The hazard by age, and the weights and errors that a backtest gives the rival forecasts. Trained each month."""
    register = cache(lambda: Register(stored_lives(run.workspace)))
    settings = run.settings.meters.model_dump(mode="json", include={"excluded_faults"})

    def train(cut_off: pd.Timestamp) -> Trained:
        lives = register().on(cut_off)
        assert lives is not None
        model, metrics = train_hazard(lives)
        return Trained(model.to_bytes(), metrics)

    def check(content: bytes) -> None:
        figures = pd.DataFrame({"is_usable": [HazardModel.from_bytes(content).is_usable]})
        run.gate.require(HAZARD, figures, [one_of("every figure is positive and finite", "is_usable", [True])])

    cut_offs = dict.fromkeys(hazard_cut_offs(run).values())
    versions = [
        run.model(HAZARD, each, settings, ("meters",), partial(train, each), check=check).version for each in cut_offs
    ]
    return {"model": versions[-1] if versions else "none"}


def hazard_cut_offs(run: Run) -> dict[pd.Timestamp, pd.Timestamp]:
    """By day, from the day on which the first failure became known. In that month, that day is the cut-off."""
    life = METER_FAILED_LIVES.c
    known = sa.select(sa.func.min(sa.func.coalesce(life.reported_on, life.ended_on))).where(life.is_failure)
    first = pd.Timestamp(run.warehouse.scalar(known))
    return {day: max(cut_off_for(day), first) for day in run.days if day >= first}


def load_hazard(run: Run, cut_off: pd.Timestamp) -> tuple[HazardModel, str]:
    stored = load_model(run.warehouse, HAZARD, cut_off)
    if stored is None or stored.trained_through != cut_off:
        raise UserError(f"the meters' hazard model through {cut_off:%F} is missing or damaged: run {HAZARD} again")
    return HazardModel.from_bytes(stored.content), stored.version
