import click


@click.command("clear")
@click.argument("unit")
@click.option("--comment", "-m", required=True, help="What was found, and why the unit may go on.")
def command(unit: str, comment: str) -> None:
    """Take a unit off act. New gas puts it back."""
    from dga_platform.pipeline.transformers.clearing import clear_unit
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(clear_unit(workspace, unit, comment))
