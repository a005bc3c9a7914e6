"""dga poll"""

import click

from dga_platform.errors import UserError


@click.command("poll")
def command() -> None:
    """Read the IEC 61850 devices listed in dga.toml.

    A device that fails holds up no other, and shows in monitor_health. The command fails only if none answers.
    """
    from dga_platform.pipeline.inputs.poll import poll
    from dga_platform.workspace import Workspace

    workspace = Workspace.from_environment()
    if not workspace.settings.devices:
        click.echo(
            f"No devices are listed: add a [[devices]] table with a name and a host to {workspace.home}/dga.toml"
        )
        return
    polled, summary = poll(workspace)
    for each in polled:
        if each.problem:
            click.echo(f"{each.device.name}: {each.problem}")
        for reading in each.readings:
            flags = "".join(f"; {said}" for said in (reading["quality"], reading["device_flags"]) if said)
            click.echo(f"{each.device.name}: {reading['unit_id']} sampled {reading['sampled_at']} UTC{flags}")
    click.echo(summary.lines()[0])
    if all(each.problem for each in polled):
        raise UserError("no device answered")
