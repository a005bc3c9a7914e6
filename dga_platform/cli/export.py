from pathlib import Path

import click

from dga_platform.cli.status import echo_age
from dga_platform.errors import UserError


@click.command("export", short_help="Write the ranking, alarms and plan as a workbook.")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the ranking, the alarms and the sampling plan to FILE, an .xlsx workbook, and print its path."""
    if file.suffix.lower() != ".xlsx":
        raise UserError(f"{file} must end in .xlsx; for CSV or JSON, give --format to status, alarms, plan or unit")

    from dga_platform.pipeline.transformers.export import export_workbook
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        day = export_workbook(workspace, file)
    click.echo(file)
    echo_age(workspace, day)
