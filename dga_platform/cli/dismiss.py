import click


@click.command("dismiss")
@click.argument("name")
@click.option("--comment", "-m", help="Why it can be left.")
def command(name: str, comment: str | None) -> None:
    """Set aside the problem of a file, source or route, as `dga status` names it. It comes back if it changes."""
    from dga_platform.pipeline.notices.problems import dismiss
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        click.echo(dismiss(workspace, name, comment))
