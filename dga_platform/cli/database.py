from datetime import datetime
from pathlib import Path

import click

from dga_platform.cli.run import DAY


@click.group("db")
def command() -> None:
    """Look after the warehouse."""


@command.command()
def upgrade() -> None:
    """Create the warehouse, or bring it to this release. Every other command does so too when it must."""
    from dga_platform.warehouse.database import shown
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(f"{shown(workspace.warehouse.url)} is current")


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save a consistent copy of the warehouse to a new file, even during a run."""
    from dga_platform.warehouse.backup import back_up
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        back_up(workspace.warehouse, file)
    click.echo(f"saved {file}")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into a new workspace, or an empty PostgreSQL database."""
    from dga_platform.warehouse.backup import restore_from
    from dga_platform.warehouse.database import shown
    from dga_platform.workspace import OWNER_ONLY, Workspace

    with Workspace.from_environment() as workspace:
        workspace.home.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        restore_from(file, workspace.url)
        click.echo(f"restored {shown(workspace.warehouse.url)}")


@command.command()
@click.argument("url")
def copy(url: str) -> None:
    """Copy the SQLite warehouse into an empty PostgreSQL database. Stop `dga ui` first."""
    from dga_platform.warehouse.copying import copy_to
    from dga_platform.warehouse.database import shown, warehouse_url
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        target = warehouse_url(workspace.home, url)
        copied = copy_to(workspace.warehouse, target)
    click.echo(f"copied {sum(copied.values()):,} rows to {shown(target)}; set DGA_DATABASE_URL to use it")


@command.command()
@click.option("--before", type=DAY, metavar="DAY", required=True, help="The first day to keep, as YYYY-MM-DD.")
def prune(before: datetime) -> None:
    """Delete old daily results that a rerun can make again. Input, daily gas, verdicts and alarms stay."""
    import pandas as pd

    from dga_platform.pipeline.retention import prune_before
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        for name, count in prune_before(workspace, pd.Timestamp(before)).items():
            click.echo(f"{name}: {count:,} rows deleted")
        workspace.warehouse.compact()


@command.command("grant-reader")
def grant_reader() -> None:
    """Make the PostgreSQL role dga_reader, which can read the published tables and nothing else."""
    from dga_platform.warehouse.migrate import READER_ROLE, create_reader
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        create_reader(workspace.warehouse)
    click.echo(f"Give people access with: CREATE ROLE name LOGIN PASSWORD '...' IN ROLE {READER_ROLE}")


@command.command()
def dictionary() -> None:
    """Print the data dictionary as Markdown."""
    from dga_platform.warehouse.dictionary import data_dictionary

    click.echo(data_dictionary(), nl=False)
