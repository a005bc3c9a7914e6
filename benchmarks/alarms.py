"""How many alarms a folder of monitor exports raises over its whole history, and which.

python benchmarks/alarms.py FOLDER      exports in FOLDER/monitors/*.csv
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.stage import Run
from dga_platform.warehouse.tables.intake import READINGS
from dga_platform.warehouse.tables.monitoring import ALARM_UPDATES, DIAGNOSES
from dga_platform.warehouse.tables.series import BASELINE_STARTS
from dga_platform.workspace import Workspace


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home)) as workspace:
        for path in sorted((folder / "monitors").glob("*.csv")):
            import_file(workspace, "readings", path)
        read = workspace.warehouse.read
        first, last = read(sa.select(READINGS.c.sampled_at)).sampled_at.dt.normalize().agg(["min", "max"])
        for stage in stages_of("transformers"):
            Run(workspace, stage, first, last).execute()
            if stage.name == "alarms":
                break
        watched = read(sa.select(DIAGNOSES.c.unit_id, DIAGNOSES.c.day).where(DIAGNOSES.c.status.is_not(None)))
        opened = read(sa.select(ALARM_UPDATES).where(ALARM_UPDATES.c.change == "opened"))
        starts = read(sa.select(BASELINE_STARTS).where(BASELINE_STARTS.c.source == "monitor"))

    gas = opened[~opened.cause.str.startswith("monitor")]
    print(gas[["unit_id", "day", "cause", "severity", "message"]].to_string(index=False), end="\n\n")
    later = gas[gas.day > gas.unit_id.map(watched.groupby("unit_id").day.min())]
    years = len(watched) / 365.25
    worst = later.groupby(["unit_id", later.day.dt.year]).size().max()
    print(
        f"{len(later)} gas alarms after a unit's first day in {years:.0f} unit-years: {len(later) / years:.2f} a year"
    )
    print(f"at most {worst} in one unit's calendar year; {len(opened) - len(gas)} monitor alarms")
    pairs = later.merge(starts, on="unit_id", suffixes=("", "_degassed"))
    soon = (pairs.day - pairs.day_degassed).between(pd.Timedelta(0), pd.Timedelta(days=90)).sum()
    print(f"{len(starts)} new baselines; {soon} gas alarms within 90 days of one")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
