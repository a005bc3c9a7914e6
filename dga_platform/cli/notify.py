import click

from dga_platform.errors import UserError


@click.group("notify")
def command() -> None:
    """Check the routes by which alarms reach people."""


@command.command()
@click.argument("names", nargs=-1, metavar="[ROUTE]...")
def test(names: tuple[str, ...]) -> None:
    """Send a test message by each route, or by those named."""
    from dga_platform.notices.channels import Refused, send
    from dga_platform.notices.messages import Message
    from dga_platform.workspace import Workspace

    routes, refused = Workspace.from_environment().settings.routes, []
    if not routes or set(names) - routes.keys():
        raise UserError(f"the routes in dga.toml are: {', '.join(routes) or 'none'}")
    for name in names or routes:
        try:
            send(routes[name], Message("test", "DGA: a test", f"A test of the route {name}. No alarm is raised."))
            click.echo(f"{name}: taken")
        except Refused as refusal:
            refused.append(f"{name}: {refusal}")
    if refused:
        raise UserError("; ".join(refused))
