"""The workspace as a resource."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dagster as dg

from dga_platform.orchestration.runs import alive, fail_dead_runs
from dga_platform.pipeline.notices.health import announce_failure
from dga_platform.pipeline.progress import RUN_LOCK
from dga_platform.pipeline.transformers.monitor_days import read_once
from dga_platform.process import load_in_helper, second_core
from dga_platform.quality import VALIDATION
from dga_platform.workspace import Workspace


class WorkspaceResource(dg.ConfigurableResource[Workspace]):
    """The workspace that DGA_HOME and DGA_DATABASE_URL name."""

    takes_turns: bool = False
    """Whether the run holds the warehouse's run lock from start to end."""

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Any]:
        with ExitStack() as stack:
            workspace = stack.enter_context(Workspace.from_environment(lenient=True))
            if context.run and context.instance:
                stack.enter_context(alive(workspace, context.run.run_id))
                fail_dead_runs(workspace, context.instance)
            try:
                warehouse = workspace.warehouse
            except Exception as error:
                announce_failure(workspace, "warehouse", error)
                raise
            if self.takes_turns:
                if context.run and context.run.remote_job_origin:  # so this process is Dagster's own
                    stack.enter_context(second_core())
                    load_in_helper(VALIDATION)
                stack.enter_context(warehouse.exclusive(RUN_LOCK))
                stack.enter_context(read_once())
            yield workspace


@contextmanager
def logging_to(run_log: logging.Logger) -> Iterator[None]:
    """Puts the platform's own log lines among a step's events."""

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            run_log.log(record.levelno, "%s", record.getMessage())

    log, handler = logging.getLogger("dga_platform"), Forward(logging.INFO)
    level = log.level
    log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
