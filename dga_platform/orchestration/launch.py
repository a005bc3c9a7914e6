"""Starts runs and the UI on the workspace's Dagster instance."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NoReturn

import dagster as dg
from filelock import FileLock
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from dga_platform.errors import UserError
from dga_platform.orchestration.definitions import definitions
from dga_platform.orchestration.partitions import offer_days_run
from dga_platform.orchestration.repairs import repair_name
from dga_platform.orchestration.runs import job_name, range_tags
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.plan import Span
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)


def run_graph(workspace: Workspace, graph: str, span: Span) -> None:
    """Materialise a graph's assets for some days, as one Dagster run in this process."""
    log.info("%s: running %s", graph, span)
    offer_days_run(workspace, span.first)
    _execute(workspace, job_name(graph), range_tags(span), len(stages_of(graph)))


def repair_graph(workspace: Workspace, graph: str) -> None:
    log.info("%s: redoing what late data has touched", graph)
    _execute(workspace, repair_name(graph), {}, 1)


def _execute(workspace: Workspace, name: str, tags: dict[str, str], steps: int) -> None:
    with (
        tqdm(total=steps, unit="stage", disable=None, leave=False) as bar,
        logging_redirect_tqdm([logging.getLogger("dga_platform")]) if not bar.disable else nullcontext(),
        _open_instance(workspace) as instance,
    ):
        job = definitions().resolve_job_def(name).with_logger_defs({"console": _progress_logger(bar)})
        # Not raising lets the stages that don't need a failed one go on: alarms must not wait for forecasts.
        result = job.execute_in_process(
            instance=instance, tags=tags, run_config={"loggers": {"console": {}}}, raise_on_error=False
        )
    if not result.success:
        failures = [(event.step_key, event.step_failure_data) for event in result.get_step_failure_events()]
        for _, failure in failures:
            log.debug("%s", failure.error)
        reasons = [
            f"{asset} failed: {failure.user_failure_data.description if failure.user_failure_data else failure.error}"
            for asset, failure in failures
        ]
        raise UserError("; ".join(reasons) or f"the run of {name} failed; `dga ui` shows its log")


def serve_ui(workspace: Workspace, port: int) -> NoReturn:
    """Become Dagster's web server and daemon, on loopback."""
    offer_days_run(workspace)
    _open_instance(workspace).dispose()
    location = ["--module-name", f"{__package__}.definitions", "--working-directory", str(workspace.home)]
    # Its successor, `dg dev`, is another package and wants a project of its own layout.
    quiet = ["-W", "ignore:Function `dev_command` is superseded"]
    command = [sys.executable, *quiet, "-m", "dagster", "dev", *location, "-h", "127.0.0.1", "-p", str(port)]
    if os.name == "nt":  # where exec would return to the prompt and leave the servers out of Ctrl-C's reach
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _open_instance(workspace: Workspace) -> dg.DagsterInstance:
    """Also sets the environment from which Dagster's processes find the workspace and the instance."""
    os.environ["DGA_HOME"] = str(workspace.home)
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    home = Path(os.environ.setdefault("DAGSTER_HOME", str(workspace.home / "dagster")))
    home.mkdir(parents=True, exist_ok=True)
    # Dagster creates its tables on first use, and two processes that do so at once collide.
    with FileLock(home / "setup.lock"):
        if not (home / "dagster.yaml").exists():
            shutil.copyfile(Path(__file__).with_name("dagster.yaml"), home / "dagster.yaml")
        return dg.DagsterInstance.get()


def _progress_logger(bar: tqdm) -> dg.LoggerDefinition:
    """In place of Dagster's console log, which the UI keeps anyway: a step of the bar per stage."""

    class Progress(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            event = getattr(record, "dagster_meta", {}).get("dagster_event")
            if event and event.is_step_start:
                bar.set_description(event.step_key)
            elif event and event.is_step_success:
                bar.update()

    logger = logging.Logger("progress")
    logger.addHandler(Progress())
    return dg.LoggerDefinition(lambda _context: logger)
