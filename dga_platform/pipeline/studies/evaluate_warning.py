"""`dga evaluate warning`: early warning and the outlook, with simulated faults on the workspace's own history."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dga_platform.errors import UserError
from dga_platform.forecasting import gassing_backtest
from dga_platform.forecasting.origins import Origins
from dga_platform.monitoring import warning_trials
from dga_platform.monitoring.warning_plot import trade_off_plot
from dga_platform.pipeline.studies.forecast_units import newest_monitor_day
from dga_platform.pipeline.transformers.forecast_models import fleet_panel
from dga_platform.series.history import Panel
from dga_platform.series.onset import score_for
from dga_platform.simulation import stretches as calm
from dga_platform.workspace import Workspace

HISTORY_DAYS = 5 * 366
# A real rise's forecasts are scored from its alarm on, for this long.
FOLLOWED_DAYS = 10


@dataclass(frozen=True)
class WarningStudy:
    faults: int
    trials: pd.DataFrame
    by_horizon: pd.DataFrame
    by_shape: pd.DataFrame
    real_rises: pd.DataFrame
    real_alarms: int
    unit_years: float
    plot: Path


def evaluate_warning(workspace: Workspace, most_units: int, most_faults: int, seed: int) -> WarningStudy:
    panel = fleet_panel(workspace.warehouse, newest_monitor_day(workspace.warehouse), HISTORY_DAYS, most_units)
    stretches = calm.calm_stretches(panel, most_faults, seed)
    if not stretches.faults:
        days = calm.WATCHED_DAYS + calm.TESTED_DAYS
        raise UserError(f"no monitor has {days} calm days in one baseline with all five fault gases to add faults to")
    trials = warning_trials.delays_and_false_alarms(stretches)
    growing = gassing_backtest.growing_outcomes(stretches)
    pooled = [
        gassing_backtest.against_a_line(growing, by) if len(growing) else growing for by in ("horizon_days", "shape")
    ]
    rises, alarms = warning_trials.real_rises(panel, score_for(workspace.settings.warning.false_alarms_per_year))

    path = workspace.reports / "evaluation" / "warning.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    trade_off_plot(trials, len(stretches.faults)).savefig(path, dpi=100)
    years = float((panel.counts > 0).sum() / 365.25)
    return WarningStudy(
        len(stretches.faults), trials, pooled[0], pooled[1], _with_forecasts(panel, rises), alarms, years, path
    )


def _with_forecasts(panel: Panel, rises: pd.DataFrame) -> pd.DataFrame:
    scores = []
    for rise in rises.itertuples():
        days = (panel.days >= rise.alarm_on) & (panel.days < rise.alarm_on + pd.Timedelta(days=FOLLOWED_DAYS))
        origins = Origins.where(panel, np.outer(np.array(panel.unit_ids) == rise.unit_id, days))
        rows = gassing_backtest.outcomes_beside_a_line(origins).query("horizon_days in (7, 14)")
        scores.append(gassing_backtest.against_a_line(rows[rows.gas == rise.gas], "gas").assign(rise=rise.Index))
    return rises.join(pd.concat(scores).set_index("rise").drop(columns="faults")) if scores else rises
