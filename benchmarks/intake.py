"""Simulated readings from CSV into the warehouse by `dga import`: time and peak memory, beside pandas' to_sql.

python benchmarks/intake.py                       # a million readings, on SQLite and a throw-away PostgreSQL
python benchmarks/intake.py --millions 1 10       # memory at ten million; takes several minutes
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from dga_platform_tests import postgres

# Each step is a process of its own, since a child's peak memory starts from its parent's.
WRITE = """
import sys, numpy as np, pandas as pd, pyarrow as pa, pyarrow.csv
random, units = np.random.default_rng(0), [f"T{number:04}" for number in range(1000)]
with open(sys.argv[1], "wb") as file:
    for part in range(10 * int(sys.argv[2])):
        times = pd.Timestamp("2019-01-01") + pd.to_timedelta(4 * (100 * part + np.arange(100)), "h")
        columns = {"unit": units * 100, "time": np.repeat(times.strftime("%d/%m/%Y %H:%M"), 1000).tolist()}
        for gas in ("H2", "CH4", "C2H6", "C2H4", "C2H2", "CO", "CO2"):
            columns[gas] = random.lognormal(3, 1, 100_000).round(1)
        options = pyarrow.csv.WriteOptions(include_header=part == 0, quoting_style="none")
        pyarrow.csv.write_csv(pa.table(columns), file, options)
"""
PANDAS = """
import sys, pandas as pd, sqlalchemy as sa
rows = pd.read_csv(sys.argv[1], parse_dates=["time"], date_format="%d/%m/%Y %H:%M")
rows.set_index(["unit", "time"]).to_sql("plain", sa.create_engine(sys.argv[2]), chunksize=100_000)
"""


def measured(command: list[object], environment: dict[str, str]) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:2]} failed")
    return f"{time.perf_counter() - started:7.1f} {usage.ru_utime + usage.ru_stime:7.1f} {usage.ru_maxrss / 1024:8.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[1])
    parser.add_argument("--sqlite-only", action="store_true")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    dga = Path(sys.executable).with_name("dga")
    print(f"{'readings':>10} {'database':10} {'method':14} {'wall s':>7} {'CPU s':>7} {'peak MB':>8}")
    with ExitStack() as stack:
        cluster = postgres.Cluster() if postgres.binaries() and not arguments.sqlite_only else None
        if cluster:
            stack.callback(cluster.remove)
        for millions in arguments.millions:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            file = folder / "readings.csv"
            measured([sys.executable, "-c", WRITE, file, millions], {})
            for database, url in {"SQLite": "", **({"PostgreSQL": cluster.new_database()} if cluster else {})}.items():
                environment = {"DGA_HOME": str(folder / database), "DGA_DATABASE_URL": url}
                commands: dict[str, list[object]] = {"dga import": [dga, "import", "readings", file]}
                if millions == 1 and not arguments.no_peer:
                    plain = url.replace("postgresql:", "postgresql+psycopg2:") or f"sqlite:///{folder}/plain.db"
                    commands["pandas to_sql"] = [sys.executable, "-c", PANDAS, file, plain]
                for method, command in commands.items():
                    print(
                        f"{millions * 10**6:10,} {database:10} {method:14} {measured(command, environment)}", flush=True
                    )


if __name__ == "__main__":
    main()
