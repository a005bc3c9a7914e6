"""Seconds from a file's arrival in the inbox to the message, with the real daemon: idle, and during a backfill.

python benchmarks/scale.py --units 1000 --keep FOLDER && python -m benchmarks.arrival FOLDER/home

It changes that workspace's dga.toml, and adds three simulated lab samples.
"""

import os
import sys
import time
from pathlib import Path

import pandas as pd

from dga_platform.pipeline.progress import progress_of
from dga_platform.pipeline.transformers.series_reads import seen_units
from dga_platform.workspace import Workspace
from dga_platform_tests.listener import listening
from dga_platform_tests.operations.processes import started, wait_until
from dga_platform_tests.postgres import free_port

ARC = {"source": "lab", "h2_ppm": 600, "ch4_ppm": 120, "c2h6_ppm": 15, "c2h4_ppm": 250, "c2h2_ppm": 400}
SETTLE_SECONDS, BACKFILL_DAYS = 30, 180


def main(home: Path) -> None:
    os.environ["DGA_HOME"] = str(home)
    with listening() as webhook, Workspace(home) as workspace, Path(os.devnull).open("w") as nowhere:
        (home / "dga.toml").write_text(webhook.setting)
        last = progress_of(workspace.warehouse, "diagnoses").through
        print(f"{len(seen_units(workspace.warehouse, last)):,} units")

        def arrive(label: str) -> None:
            unit_id = f"SIM {label} {time.time():.0f}"
            sample = pd.DataFrame([ARC | {"unit_id": unit_id, "sampled_at": workspace.today()}])
            sample.to_csv(workspace.inbox / "readings" / f"{unit_id}.csv", index=False)
            began = time.perf_counter()
            wait_until(lambda: unit_id in str(webhook.messages), 600)
            print(f"{label:32} {time.perf_counter() - began:6.1f} s", flush=True)

        with started("dga", "ui", "--port", free_port(), stdout=nowhere, stderr=nowhere):
            for label in ("the day's first arrival", "a later one"):
                time.sleep(SETTLE_SECONDS)
                arrive(label)
            days = ["--from", f"{last - pd.Timedelta(days=BACKFILL_DAYS):%F}", "--to", f"{last:%F}"]
            with started("dga", "run", *days, stdout=nowhere, stderr=nowhere) as backfill:
                time.sleep(SETTLE_SECONDS)
                arrive("during a backfill")
                assert backfill.poll() is None, "the backfill ended first: use a larger fleet"


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
