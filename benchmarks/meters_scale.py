"""Simulated meter records from a CSV file to predictions, through the `dga` command.

python benchmarks/meters_scale.py [--records 10000000] [--scattered] [--evaluate]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DAY, NEXT_DAY = "2025-05-20", "2025-05-21"
# Gives about 3.5% failed meters, the share in the paper's ten million records.
YEARLY_RATE = 0.006


def write_records(path: Path, count: int, scattered: bool) -> None:
    import numpy as np
    import pandas as pd

    from dga_platform.simulation.meters import simulate_meters

    meters = simulate_meters(count, pd.Timestamp(DAY), yearly_rate=YEARLY_RATE)
    if scattered:
        random, serving = np.random.default_rng(0), meters.failed_on.isna().to_numpy()
        for columns in (["supply_office"], ["specification"], ["verified_on", "installed_on"]):
            meters.loc[serving, columns] = meters.loc[random.permutation(meters.index[serving]), columns].values
    meters.to_csv(path, index=False)
    print(f"{count:,} simulated records, {meters.failed_on.count():,} of them failures", flush=True)


def measure(label: str, home: Path, *words: str) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DGA_")}
    started = time.perf_counter()
    command = [str(Path(sys.executable).with_name("dga")), *words]
    process = subprocess.Popen(command, env=environment | {"DGA_HOME": str(home)}, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"dga {words[0]} failed")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{label:<12}{seconds:>7.0f} s{cpu:>7.0f} s of CPU{usage.ru_maxrss / 2**20:>7.1f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--scattered", action="store_true", help="shuffle offices, ratings and ages: the most profiles")
    parser.add_argument("--evaluate", action="store_true", help="also run `dga evaluate meters`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        records, home = Path(folder) / "meters.csv", Path(folder) / "home"
        # In a process of its own, so that its memory is not counted as the commands'.
        writer = multiprocessing.Process(target=write_records, args=(records, options.records, options.scattered))
        writer.start()
        writer.join()
        measure("import", home, "import", "meters", str(records))
        measure("first day", home, "run", "--from", DAY, "--to", DAY)
        measure("next day", home, "run", "--from", NEXT_DAY, "--to", NEXT_DAY)
        print(f"warehouse   {(home / 'warehouse.db').stat().st_size / 2**30:>7.1f} GB")
        if options.evaluate:
            measure("evaluate", home, "evaluate", "meters")


if __name__ == "__main__":
    main()
