"""The `dga` command. Commands import what they need when they run, so that help is instant."""

import importlib
import importlib.util
import logging
import os
import sys

import click

from dga_platform.errors import UserError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="dga-platform")
def dga() -> None:
    """Watch power transformers through the gases dissolved in their oil.

    DGA_HOME names the workspace folder (default ./dga-home). DGA_DATABASE_URL names a PostgreSQL database to use in
    place of the workspace's SQLite file. DGA_DEBUG=1 shows tracebacks.
    """


@dga.group()
def evaluate() -> None:
    """Compare methods on the workspace's own data."""


for _name in (
    "demo import_files run status alarms report diagnose tune poll ui database "
    "evaluate_forecast evaluate_gaps evaluate_diagnosis evaluate_meters"
).split():
    if importlib.util.find_spec(f"dga_platform.cli.{_name}"):
        _command = importlib.import_module(f"dga_platform.cli.{_name}").command
        (evaluate if _name.startswith("evaluate") else dga).add_command(_command)


def main() -> None:
    log = logging.getLogger("dga_platform")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        dga(prog_name="dga")
    except Exception as error:
        if os.environ.get("DGA_DEBUG"):
            raise
        sys.exit(f"Error: {_one_line(error)}")


def _one_line(error: Exception) -> str:
    cause = getattr(error, "orig", error)  # the database's own words, without SQLAlchemy's statement
    text = " ".join(str(cause).split())
    if isinstance(cause, UserError | OSError):
        return text
    return f"{type(cause).__name__}: {text} (DGA_DEBUG=1 shows where)"
