"""Ways for tests to run the product."""

import os
import shutil

import dagster as dg
import pandas as pd
import pytest
from click.testing import CliRunner

from dga_platform.cli.main import dga as dga_group
from dga_platform.orchestration.definitions import definitions
from dga_platform.pipeline.graphs import STAGES, stages_of
from dga_platform.pipeline.lineage import writers
from dga_platform.pipeline.stage import Run


def run_stages(workspace, first, last=None, *, until=None, graph="transformers"):
    """Run a graph without Dagster, or only the stage `until` and what it needs. Returns each stage's metadata."""
    stages = stages_of(graph)
    if until:
        needed = {until}
        for stage in reversed(STAGES):
            needed |= {each.name for read in stage.reads for each in writers(read)} if stage.name in needed else set()
        stages = [stage for stage in STAGES if stage.name in needed]
    first, last = pd.Timestamp(first), pd.Timestamp(last or first)
    return {stage.name: Run(workspace, stage, first, last).execute() for stage in stages}


def dga(*words):
    """Run a command in this process, on the newest workspace made. Errors are raised."""
    return CliRunner().invoke(dga_group, [str(word) for word in words], catch_exceptions=False)


def watch():
    """One tick of the sensor that looks for problems and sends what is waiting."""
    with dg.DagsterInstance.ephemeral() as instance:
        return definitions().resolve_sensor_def("freshness_watch")(dg.build_sensor_context(instance))


def installed(*names):
    """The first of these programs. Without any the test is skipped, but not in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not installed")
    return found
