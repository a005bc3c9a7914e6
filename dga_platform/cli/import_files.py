"""dga import"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dga_platform.errors import UserError

if TYPE_CHECKING:
    from dga_platform.intake.settings import ReadOptions

KINDS = ("readings", "cases", "units", "events", "corrections", "meters")
_READ_OPTIONS = ("decimal", "encoding", "sheet", "unit", "source", "date_order", "time_zone")


def read_options(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options for reading any file. These and the command's other read options arrive as `options`."""

    @click.option(
        "--column", multiple=True, metavar="HEADER=FIELD", help="What a column holds: 'Placa=unit_id', 'Notes=ignore'."
    )
    @click.option(
        "--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, if the file leaves doubt."
    )
    @click.option("--encoding", help="The text encoding, if it is guessed wrongly: cp1252, big5.")
    @click.option("--sheet", help="Read only this sheet of a workbook.")
    @functools.wraps(function)
    def with_options(column: tuple[str, ...], **arguments: Any) -> None:
        import pydantic

        from dga_platform.intake.settings import ReadOptions

        if not all("=" in pair for pair in column):
            raise UserError("--column takes HEADER=FIELD, as in --column 'Placa=unit_id'")
        stated = {name: arguments.pop(name) for name in _READ_OPTIONS if name in arguments}
        try:
            options = ReadOptions(columns=dict(pair.rsplit("=", 1) for pair in column), **stated)
        except pydantic.ValidationError as error:
            raise UserError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        function(options=options, **arguments)

    return with_options


@click.command("import")
@click.argument("words", nargs=-1, metavar="KIND FILE...")
@click.option("--unit", help="The unit, for a file that names none. Default: the file's name.")
@click.option("--source", type=click.Choice(["monitor", "lab"]), help="Who measured the readings. Default: inferred.")
@click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="For dates such as 03/04/2024.")
@click.option("--time-zone", help="The zone of times that carry none. Default: the workspace's.")
@click.option("--dry-run", is_flag=True, help="Show how each file is understood, and store nothing.")
@click.option("--undo", is_flag=True, help="Take back imports, given by file or by number; with neither, the newest.")
@click.option("--list", "is_listing", is_flag=True, help="List the latest imports.")
@read_options
def command(words: tuple[str, ...], options: "ReadOptions", dry_run: bool, undo: bool, is_listing: bool) -> None:
    """Load readings, cases, units, events, corrections or meters from files.

    KIND is one of those words. Files may be CSV, TSV, Excel or Parquet. A file that cannot be understood is
    refused whole; a row that cannot be read goes to rejected_rows.

    \b
      dga import readings exports/*.csv
      dga import readings --dry-run lab.xlsx
      dga import --undo lab.xlsx
    """
    kind = words[0] if words and words[0] in KINDS else None
    targets = words[1:] if kind else words
    if not (undo or is_listing or (kind and targets)):
        raise click.UsageError(f"give a KIND ({', '.join(KINDS)}) and at least one FILE")

    from dga_platform.pipeline.inputs.imports import recent_imports, undo_import
    from dga_platform.workspace import Workspace

    if is_listing:
        imports = recent_imports(Workspace.from_environment())
        click.echo(imports.to_string(index=False) if len(imports) else "Nothing has been imported.")
    elif undo:
        workspace = Workspace.from_environment()
        for target in targets or [None]:
            click.echo(undo_import(workspace, target, kind, dry_run=dry_run))
    elif kind:
        _import(kind, [Path(target) for target in targets], options, dry_run)


def _import(kind: str, paths: list[Path], options: "ReadOptions", dry_run: bool) -> None:
    from dga_platform.pipeline.inputs.imports import import_file
    from dga_platform.workspace import Workspace

    workspace, said, refusals = Workspace.from_environment(), [], []
    for path in paths:
        try:
            summary = import_file(workspace, kind, path, options, dry_run=dry_run)
        except UserError as error:
            refusals.append(f"{path} was not loaded: {error}")
            continue
        said += summary.lines()
        if dry_run:
            said += [f"  {line}" for line in summary.explanation]
            said += ["", "# To keep or change this reading, paste into dga.toml:", *summary.mapping, ""]
    for line in said:  # Only now, so that an output which fails keeps no file from loading.
        click.echo(line)
    if dry_run:
        click.echo("Dry run: nothing was stored.")
    for refusal in refusals[:-1]:
        click.echo(f"Error: {refusal}", err=True)
    if refusals:
        raise UserError(refusals[-1])
