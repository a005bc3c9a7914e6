"""Runs a day, and is killed in each stage in turn, just before that stage's first commit. Prints each stage's name
after its death, and waits for a line before it goes on. Forking spares each victim the imports."""

import os
import signal

import sqlalchemy as sa

from dga_platform.orchestration.launch import run_graph
from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.plan import Span
from dga_platform.pipeline.stage import Run
from dga_platform.quality import validation  # noqa: F401
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import LAST

THROUGH_DAGSTER = "diagnoses"


def die_in(victim, before):
    def die(connection):
        if connection.get_execution_options().get("writes"):
            os.kill(os.getpid(), signal.SIGKILL)

    def arm(run, *outcome, begin=Run._record_attempt):
        begin(run, *outcome)
        if run.stage is victim:
            sa.event.listen(run.warehouse.engine, "commit", die)

    Run._record_attempt = arm
    workspace = Workspace.from_environment()
    if victim.name == THROUGH_DAGSTER:
        run_graph(workspace, victim.graph, Span(LAST, LAST))
    for stage in [*before, victim]:
        Run(workspace, stage, LAST, LAST).execute()


if __name__ == "__main__":
    for at, stage in enumerate(STAGES):
        if not (child := os.fork()):
            die_in(stage, STAGES[:at][-1:])
            os._exit(0)
        print(stage.name, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        input()
