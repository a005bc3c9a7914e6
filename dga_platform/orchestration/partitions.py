"""The days that Dagster offers. They are kept in a file, since the definitions load without a database."""

import tempfile
from pathlib import Path

import dagster as dg
import pandas as pd
import sqlalchemy as sa

from dga_platform.warehouse.tables.operations import STAGE_DAYS
from dga_platform.workspace import Workspace


def daily_partitions(workspace: Workspace) -> dg.DailyPartitionsDefinition:
    """From the start of last year, or from an earlier day that has been run or that the settings name."""
    last_year = pd.Timestamp(workspace.today().year - 1, 1, 1)
    first = min(map(pd.Timestamp, filter(None, [last_year, workspace.settings.first_day, _offered(workspace)])))
    # The offset makes today a partition, so that it can be run before it ends.
    return dg.DailyPartitionsDefinition(start_date=f"{first:%F}", timezone=workspace.zone.key, end_offset=1)


def offer_days_run(workspace: Workspace, *to_be_run: pd.Timestamp) -> None:
    earliest = workspace.warehouse.scalar(sa.select(sa.func.min(STAGE_DAYS.c.day)))
    first = min((f"{day:%F}" for day in filter(None, [earliest, *to_be_run])), default=None)
    if first and first < (_offered(workspace) or "never"):
        with tempfile.NamedTemporaryFile("w", dir=workspace.home, delete=False) as file:
            file.write(first)
        Path(file.name).replace(_file(workspace))


def _offered(workspace: Workspace) -> str | None:
    return _file(workspace).read_text() if _file(workspace).exists() else None


def _file(workspace: Workspace) -> Path:
    return workspace.home / ".first-day"
