"""Fault diagnosis: the time to train and to diagnose, and accuracy on a source left out of training.

python benchmarks/diagnosis.py speed FOLDER      labelled cases in FOLDER/fault_cases.csv
python benchmarks/diagnosis.py sources FOLDER    they need a `source` column
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from dga_platform.diagnosis.features import COLUMNS
from dga_platform.intake.settings import ReadOptions
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.inputs.raw import readings
from dga_platform.pipeline.stage import Run
from dga_platform.pipeline.studies.evaluate_diagnosis import evaluate_diagnosis
from dga_platform.pipeline.transformers.fault_model import fault_model, imported_cases, training_cases
from dga_platform.workspace import Workspace

DAY = pd.Timestamp("2025-06-30")
SAMPLES = 100_000


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{label:<36}{time.perf_counter() - wall:6.1f} s wall {sum(os.times()[:4]) - cpu:6.1f} s CPU", flush=True)


def speed(workspace: Workspace) -> None:
    cases = imported_cases(workspace.warehouse)
    for earlier in (readings, training_cases):
        Run(workspace, earlier, DAY, DAY).execute()
    for label in (f"train on {len(cases):,} cases", "again, with the cases unchanged"):
        with timed(label):
            Run(workspace, fault_model, DAY, DAY).execute()

    # The cases, blurred so that no two samples are alike.
    samples = cases[COLUMNS].sample(SAMPLES, replace=True, random_state=0)
    samples = (samples * np.exp(np.random.default_rng(0).normal(0, 0.1, samples.shape))).round(2)
    samples.to_csv(workspace.home / "samples.csv", index=False)
    command = [str(Path(sys.executable).with_name("dga")), "diagnose", str(workspace.home / "samples.csv")]
    environment = os.environ | {"DGA_HOME": str(workspace.home), "DGA_DATABASE_URL": ""}
    with timed(f"dga diagnose, {SAMPLES:,} samples"):
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    print(f"its peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:,.0f} MB")


def sources(workspace: Workspace) -> None:
    table = evaluate_diagnosis(workspace, folds=5, by_source=True, only=["verdict"])
    print(table.pivot(index="method", columns="split", values="accuracy").round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "sources"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home)) as workspace:
        import_file(workspace, "cases", arguments.folder / "fault_cases.csv", ReadOptions())
        {"speed": speed, "sources": sources}[arguments.what](workspace)
