"""Monitor exports, cleaned and filled by the pipeline in a throw-away workspace, for the forecasting benchmarks."""

import tempfile
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.inputs.raw import readings
from dga_platform.pipeline.stage import Run
from dga_platform.pipeline.transformers.cleaned import cleaned_days
from dga_platform.pipeline.transformers.imputed import imputed_values
from dga_platform.pipeline.transformers.series_reads import load_history, seen_units
from dga_platform.series.history import History, Panel
from dga_platform.warehouse.tables.intake import READINGS
from dga_platform.workspace import Workspace


def load(folder: Path) -> tuple[History, Panel]:
    """The history of FOLDER/monitors/*.csv, and all of it as known on the last day."""
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home)) as workspace:
        for path in sorted((folder / "monitors").glob("*.csv")):
            import_file(workspace, "readings", path)
        span = sa.select(sa.func.min(READINGS.c.sampled_at), sa.func.max(READINGS.c.sampled_at))
        first, last = (pd.Timestamp(instant.date()) for instant in workspace.warehouse.rows(span)[0])
        for stage in (readings, cleaned_days, imputed_values):
            Run(workspace, stage, last, last).execute()
        history = load_history(workspace.warehouse, seen_units(workspace.warehouse, last), first, last)
    return history, history.panel(last, (last - first).days + 1)


def one_unit(panel: Panel, unit: int, start: int, stop: int) -> Panel:
    arrays = {name: values[unit : unit + 1, start:stop] for name, values in list(vars(panel).items())[2:]}
    return Panel([panel.unit_ids[unit]], panel.days[start:stop], **arrays)


def by_horizon(pooled: pd.DataFrame) -> dict[str, str]:
    """Pooled scores at 1, 7 and 30 days, as table cells."""
    columns = {"error": "error_ratio", "pinball": "pinball_ratio", "80% band holds": "in_band"}
    return {
        heading: " / ".join(format(value, ".0%" if name == "in_band" else ".3f") for value in pooled[name][[1, 7, 30]])
        for heading, name in columns.items()
    }
