"""Wall and CPU time of the report and of the commands that read results, as the best of three.

python benchmarks/report.py FOLDER

FOLDER is a workspace that has been run, such as the `home` in what `scale.py --keep` leaves. Its report is rewritten.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from dga_platform.warehouse.tables.monitoring import FLEET_STATUS
from dga_platform.workspace import Workspace

TRIES = 3


def timed(label: str, *words: object, before: Callable[[], None] = lambda: None) -> None:
    walls, cpus = [], []
    for _ in range(TRIES):
        before()
        started = time.perf_counter()
        command = [Path(sys.executable).with_name("dga"), *map(str, words)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{label} failed")
        walls.append(time.perf_counter() - started)
        cpus.append(usage.ru_utime + usage.ru_stime)
    print(f"{label:24} {min(walls):6.2f} s  {min(cpus):6.2f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only-commands", action="store_true", help="time only `dga unit` and `dga plan`")
    options = parser.parse_args()
    os.environ["DGA_HOME"] = str(options.folder)
    with Workspace.from_environment() as workspace:
        fleet = workspace.warehouse.read(sa.select(FLEET_STATUS.c.unit_id).order_by(FLEET_STATUS.c.rank))
    print(f"{len(fleet):,} units")
    timed("unit", "unit", fleet.unit_id[0])
    timed("plan", "plan")
    timed("plan, every unit", "plan", "--days", 3653)
    if not options.only_commands:
        timed("report, every page", "report", before=lambda: shutil.rmtree(workspace.reports / "units", True))
        timed("report, none changed", "report")
        with tempfile.TemporaryDirectory() as scratch:
            timed("export", "export", Path(scratch) / "fleet.xlsx")


if __name__ == "__main__":
    main()
