"""The `dga` command. Commands import what they need when they run, so that help is instant."""

import io
import logging
import os
import sys

import click

from dga_platform.cli import (
    alarms,
    clear,
    database,
    demo,
    diagnose,
    dismiss,
    evaluate_diagnosis,
    evaluate_forecast,
    evaluate_gaps,
    evaluate_meters,
    evaluate_warning,
    export,
    import_files,
    knowledge,
    notify,
    plan,
    poll,
    report,
    rules,
    run,
    status,
    tune,
    ui,
    unit,
)
from dga_platform.errors import one_line
from dga_platform.process import second_core, spare_the_collector


@click.group(
    commands=[
        each.command
        for each in (
            alarms,
            clear,
            database,
            demo,
            diagnose,
            dismiss,
            export,
            import_files,
            notify,
            plan,
            poll,
            report,
            rules,
            run,
            status,
            tune,
            ui,
            unit,
        )
    ]
    + [knowledge.corrections, knowledge.equipment, knowledge.record, knowledge.sample],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="dga-platform")
def dga() -> None:
    """Watch power transformers through the gases dissolved in their oil.

    DGA_HOME names the workspace folder (default ./dga-home). DGA_DATABASE_URL names a PostgreSQL database to use in
    place of the workspace's SQLite file. DGA_DEBUG=1 shows tracebacks.
    """


@dga.group(
    commands=[
        each.command
        for each in (evaluate_diagnosis, evaluate_forecast, evaluate_gaps, evaluate_meters, evaluate_warning)
    ]
)
def evaluate() -> None:
    """Compare methods on the workspace's own data."""


def main() -> None:
    spare_the_collector()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # output redirected on Windows cannot hold every name
    log = logging.getLogger("dga_platform")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG if os.environ.get("DGA_DEBUG") else logging.INFO)
    log.propagate = False
    try:
        with second_core():
            dga(prog_name="dga")
    except Exception as error:
        if os.environ.get("DGA_DEBUG"):
            raise
        sys.exit(f"Error: {one_line(error)}")
