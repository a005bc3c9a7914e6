from pathlib import Path
from typing import TYPE_CHECKING

import click

from dga_platform.cli.import_files import read_options

if TYPE_CHECKING:
    from dga_platform.intake.settings import ReadOptions


@click.command("diagnose", short_help="Name the fault of each sample in a file.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@read_options
def command(file: Path, options: "ReadOptions") -> None:
    """Name the fault of each sample in FILE, as CSV in the file's order.

    FILE needs only gas columns. Each row gets a fault and its family, their probabilities, a set of likely faults, the
    evidence and each method's own verdict. `dga import cases` and `dga run` refine it with your own cases.
    """
    from dga_platform.pipeline.transformers.diagnose_file import as_csv, diagnose_file
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(as_csv(diagnose_file(workspace, file, options)).encode(), nl=False)
