"""`dga tune`: searches whose trials are stored as they finish."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
import sqlalchemy as sa
from tqdm import tqdm

from dga_platform.errors import UserError
from dga_platform.forecasting import recipe, search
from dga_platform.forecasting.blend import FEWEST_FOR_NETWORKS, backtest_split
from dga_platform.forecasting.problems import FleetProblem, UnitProblem
from dga_platform.forecasting.scores import FLAT, naive_errors
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.windows import TARGETS
from dga_platform.pipeline.parallel import parallel_map
from dga_platform.pipeline.stage import quarter_cut_off
from dga_platform.pipeline.studies.forecast_units import chosen_units, newest_monitor_day
from dga_platform.pipeline.transformers.forecast_models import fleet_origins, load_panel
from dga_platform.warehouse.database import Warehouse
from dga_platform.warehouse.tables.forecasts import TUNING_RESULTS, TUNING_TRIALS
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass
class Study:
    key: dict[str, object]  # of its row in tuning_results
    problem: UnitProblem | FleetProblem
    name: str
    trials: list[search.Trial] = field(default_factory=list)


def tune(
    workspace: Workspace,
    model: str,
    *,
    trials: int,
    minutes: float,
    unit_ids: Sequence[str] = (),
    gases: Sequence[str] = (),
    through: pd.Timestamp | None = None,
) -> pd.DataFrame:
    """Bring each search up to `trials` trials, or as far as the time allows. One row per search."""
    deadline, warehouse = time.time() + 60 * minutes, workspace.warehouse
    if model == "fleet" and (unit_ids or gases):
        raise UserError("the fleet model serves every unit and gas, so name none")
    # By default the result saw nothing that the models now in use have not, so it can publish at once.
    through = through or quarter_cut_off(newest_monitor_day(warehouse, unit_ids))
    with warehouse.exclusive("tune"):
        studies = [
            Study(
                {"model": model, "unit_id": unit_id, "gas": gas, "data_through": through.date()}, each, each.checksum()
            )
            for (unit_id, gas), each in _problems(warehouse, model, unit_ids, gases, through).items()
        ]
        if not studies:
            raise UserError(f"too little varying history through {through:%F} to tune on; --through takes a later day")
        for study in studies:
            study.trials = _stored_trials(warehouse, study.name)
            _store(warehouse, study)
        _search(workspace, studies, trials, deadline)
    if any(len(study.trials) < trials for study in studies):
        log.warning("the time budget ran out; the same command goes on from here")
    return pd.DataFrame([_outcome(study) for study in studies]).convert_dtypes()


def _problems(
    warehouse: Warehouse, model: str, unit_ids: Sequence[str], gases: Sequence[str], through: pd.Timestamp
) -> dict[tuple[str, str], UnitProblem | FleetProblem]:
    if model == "fleet":
        parts = earlier, later = backtest_split(fleet_origins(warehouse, through))
        enough = len(earlier) >= FEWEST_FOR_NETWORKS and all((naive_errors(part) > FLAT).any() for part in parts)
        return {("", ""): FleetProblem(earlier, later)} if enough else {}
    units = chosen_units(warehouse, unit_ids, 1, through, recipe.RECIPE_DAYS)
    panel = load_panel(warehouse, units, through, recipe.RECIPE_DAYS)
    return {
        (unit_id, TARGETS[gas]): problem
        for unit, unit_id in enumerate(units)
        for gas, problem in UnitProblem.of_unit(recipe.recent_days(panel, unit)).items()
        if TARGETS[gas] in (gases or TARGETS)
    }


def _search(workspace: Workspace, studies: list[Study], trials: int, deadline: float) -> None:
    done = sum(min(len(study.trials), trials) for study in studies)
    with tqdm(total=trials * len(studies), initial=done, desc="tuning", unit="trial", disable=None) as progress:
        while time.time() < deadline:
            rounds = [
                (s, a) for s in studies for a in search.next_round(s.problem, s.trials, trials, deadline=deadline)
            ]
            if not rounds:
                return
            results = parallel_map(search.Attempt.run, (each for _, each in rounds), workspace.settings.dask_scheduler)
            for (study, _), trial in zip(rounds, results, strict=True):
                if trial:
                    study.trials.append(trial)
                    _store(workspace.warehouse, study, trial)
                    progress.update()


def _stored_trials(warehouse: Warehouse, study: str) -> list[search.Trial]:
    return [
        search.Trial(
            row.trial,
            Hyperparameters(*(getattr(row, name) for name in Hyperparameters._fields)),
            {int(epoch): loss for epoch, loss in row.losses.items()},
            row.seconds,
        )
        for row in warehouse.rows(sa.select(TUNING_TRIALS).where(TUNING_TRIALS.c.study == study))
    ]


def _store(warehouse: Warehouse, study: Study, new: search.Trial | None = None) -> None:
    """Add a trial, and make the study's best so far its result."""
    if not study.trials:
        return
    with warehouse.write() as transaction:
        if new:
            # Two series with the same values are one search.
            transaction.delete(TUNING_TRIALS, TUNING_TRIALS.c.study == study.name, TUNING_TRIALS.c.trial == new.number)
            outcome = {"losses": new.losses, "is_pruned": new.is_pruned, "seconds": new.seconds}
            row = {"study": study.name, "trial": new.number} | new.size._asdict() | outcome
            transaction.execute(TUNING_TRIALS.insert().values(row))
        transaction.delete(TUNING_RESULTS, *(TUNING_RESULTS.c[name] == value for name, value in study.key.items()))
        transaction.execute(TUNING_RESULTS.insert().values(**study.key, study=study.name, **_best(study)))


def _best(study: Study) -> dict[str, float]:
    best = search.best(study.trials)
    return {"trial": best.number, **best.size._asdict(), "validation_loss": best.loss}


def _outcome(study: Study) -> dict[str, object]:
    counts = {"trials": len(study.trials), "pruned": sum(trial.is_pruned for trial in study.trials)}
    if not study.trials:
        return study.key | counts
    untuned = min(study.trials, key=lambda trial: trial.number)
    return study.key | counts | _best(study) | {"untuned_loss": untuned.loss}
