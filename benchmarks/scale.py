"""Wall time and peak memory of each command and view on a simulated fleet, and an ordinary day beside AutoETS.

python benchmarks/scale.py --units 1000 [--days 365] [--readings-per-day 3] [--peers /tmp/peers/bin/python]

CPU time and memory include the helper process. DGA_DATABASE_URL may name an empty PostgreSQL database.
The peers' environment is the one that forecast.py describes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import sqlalchemy as sa

from dga_platform.pipeline.transformers.series_reads import load_history, seen_units
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform.workspace import Workspace

DAY = pd.Timedelta(days=1)
LAST = pd.Timestamp("2025-06-20")
UNITS_PER_PART, PEER_CONTEXT_DAYS, CORES = 500, 256, 2
QUERIES = {
    "fleet_status": "SELECT * FROM fleet_status",
    "one unit's daily_gas": "SELECT * FROM daily_gas WHERE unit_id = 'SIM Alder T1'",
    "one unit's readings": "SELECT * FROM readings WHERE unit_id = 'SIM Alder T1'",
    "alarms": "SELECT * FROM alarms",
    "monitor_health": f"SELECT * FROM monitor_health WHERE day = '{LAST:%F}'",
}


def write_files(folder: Path, units: int, days: int, per_day: int) -> None:
    for first in range(0, units, UNITS_PER_PART):
        fleet = simulate_fleet(
            min(UNITS_PER_PART, units - first), LAST + DAY, days + 2, readings_per_day=per_day, first_unit=first
        )
        day = fleet.readings.sampled_at.dt.normalize()
        # A monitor whose clock was reset, and a lab sample found in an archive.
        old = fleet.readings.head(0 if first else 2)
        old = old.assign(
            sampled_at=pd.to_datetime(["1970-01-01", "2009-05-04"][: len(old)]), source=["monitor", "lab"][: len(old)]
        )
        for name, frame in {
            "history": fleet.readings[day < LAST],
            "day": fleet.readings[day == LAST],
            "old": pd.concat([fleet.readings[day > LAST], old]),
            "units": fleet.units,
        }.items():
            frame.to_csv(folder / f"{name}.csv", mode="a", header=not first, index=False)


def timed(label: str, *words: object) -> float:
    started = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("dga"), *map(str, words)], stdout=subprocess.DEVNULL)
    memory, watched = 0.0, psutil.Process(process.pid)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            memory = max(memory, sum(each.memory_info().rss for each in (watched, *watched.children())) / 2**30)
        time.sleep(0.05)
    _, status, usage = ended
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{label} failed")
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{label:28} {seconds:7.1f} s  {cpu:7.1f} s of CPU {memory:5.2f} GB", flush=True)
    return seconds


def stored_bytes() -> int:
    return sum(path.stat().st_size for path in Path(os.environ["DGA_HOME"]).glob("warehouse.db*"))


def time_queries(workspace: Workspace) -> None:
    for label, query in QUERIES.items():
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            count = len(workspace.warehouse.rows(sa.text(query)))
            seconds.append(time.perf_counter() - started)
        print(f"{label:28} {1000 * np.median(seconds):7.0f} ms {count:8,} rows")


def auto_ets(workspace: Workspace, peers: Path, folder: Path) -> float:
    """The seconds that it needs on every core to forecast the same series, not counting its start."""
    unit_ids = seen_units(workspace.warehouse, LAST)
    history = load_history(workspace.warehouse, unit_ids, LAST - PEER_CONTEXT_DAYS * DAY, LAST)
    series = history.panel(LAST, PEER_CONTEXT_DAYS).ppm.transpose(0, 2, 1).reshape(-1, 1, PEER_CONTEXT_DAYS)
    series = series[~np.isnan(series).all(axis=(1, 2))]
    running = []
    for core, part in enumerate(np.array_split(series, CORES)):
        np.save(folder / f"{core}.npy", part)
        command = [
            peers,
            Path(__file__).with_name("forecast_peers.py"),
            "AutoETS",
            folder / f"{core}.npy",
            folder / f"{core}.npz",
        ]
        running.append(subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))
    if any(process.wait() for process in running):
        sys.exit("AutoETS failed")
    seconds = max(float(np.load(folder / f"{core}.npz")["seconds"]) for core in range(CORES))
    print(f"{'AutoETS, forecasts only':28} {seconds:7.1f} s  {len(series):,} series")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--units", type=int, default=1000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--readings-per-day", type=int, default=3)
    parser.add_argument("--backfill", type=int, default=1, help="the days of the first run")
    parser.add_argument("--peers", type=Path, help="the Python of an environment that has statsforecast")
    parser.add_argument("--keep", type=Path, help="a new folder to work in and keep")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        os.environ["DGA_HOME"] = str(folder / "home")
        write_files(folder, options.units, options.days, options.readings_per_day)
        timed("import the registry", "import", "units", folder / "units.csv")
        timed("import the history", "import", "readings", folder / "history.csv")
        timed("first run", "run", "--from", f"{LAST - options.backfill * DAY:%F}")
        stored = stored_bytes()
        timed("import a day", "import", "readings", folder / "day.csv")
        day = timed("an ordinary day", "run")
        if stored:
            print(f"{'stored per unit and day':28} {(stored_bytes() - stored) / options.units / 1000:7.1f} KB")
        timed("import a day with old input", "import", "readings", folder / "old.csv")
        timed("that day", "run")
        timed("status", "status")
        timed("report", "report")
        with Workspace.from_environment() as workspace:
            time_queries(workspace)
            if options.peers:
                print(f"A whole day takes {day / auto_ets(workspace, options.peers, folder):.2f} of AutoETS's time")


if __name__ == "__main__":
    main()
