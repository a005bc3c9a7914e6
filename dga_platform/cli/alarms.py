from typing import Any

import click

from dga_platform.cli.formats import TABLE, echo_frame, format_option
from dga_platform.cli.status import STATUS_COLOURS, STATUS_WORDS
from dga_platform.cli.terminal import echo_table


@click.group("alarms", invoke_without_command=True)
@click.option("--all", "everything", is_flag=True, help="List shelved and closed alarms too.")
@format_option
@click.pass_context
def command(context: click.Context, everything: bool, form: str) -> None:
    """List the open alarms; acknowledge, shelve or close one.

    A bad batch of meters is named as it is listed: dga alarms ack "batch B0412".
    """
    if context.invoked_subcommand:
        return
    from dga_platform.pipeline.transformers.listings import read_alarms
    from dga_platform.report.values import records
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        alarms = read_alarms(workspace.warehouse, everything=everything)
    if form != TABLE:
        echo_frame(alarms, form)
    elif alarms.empty:
        click.echo("No alarms." if everything else "No alarm needs attention; --all lists shelved and closed ones.")
    else:
        _echo_alarms(records(alarms), everything)


def _echo_alarms(alarms: list[dict[str, Any]], with_closed: bool) -> None:
    rows = [
        [
            *(each["unit_id"], each["cause"], STATUS_WORDS[each["severity"]], each["state"]),
            *(each["opened_on"], each["worsened_on"], *[each["closed_on"]] * with_closed),
            each["message"] + (f" [{each['author']}: {each['comment']}]" if each["comment"] else ""),
        ]
        for each in alarms
    ]
    header = ["Unit", "Cause", "Severity", "State", "Opened", "Worsened", *["Closed"] * with_closed, "What"]
    echo_table(header, rows, [STATUS_COLOURS[each["severity"]] if each["state"] == "new" else None for each in alarms])


@command.command("ack")
@click.argument("unit")
@click.argument("cause", required=False)
@click.option("--comment", "-m", help="What you found, or did.")
def acknowledge(unit: str, cause: str | None, comment: str | None) -> None:
    """Acknowledge a unit's alarm. It becomes new again if it worsens."""
    _answer(unit, cause, "acknowledged", comment)


@command.command("shelve")
@click.argument("unit")
@click.argument("cause", required=False)
@click.option("--days", type=click.IntRange(1, 366), default=30, show_default=True, help="From today.")
@click.option("--comment", "-m", required=True, help="Why it can wait.")
def shelve(unit: str, cause: str | None, days: int, comment: str) -> None:
    """Take a unit's alarm off the list for some days. It comes back at once if it worsens."""
    _answer(unit, cause, "shelved", comment, days)


@command.command("close")
@click.argument("unit")
@click.argument("cause", required=False)
@click.option("--comment", "-m", required=True, help="What was found, and why it needs no more attention.")
def close(unit: str, cause: str | None, comment: str) -> None:
    """Close a unit's alarm. Closing its last one at act also clears the unit. New gas opens it again."""
    _answer(unit, cause, "closed by hand", comment)


def _answer(unit: str, cause: str | None, answer: str, comment: str | None, days: int = 0) -> None:
    from dga_platform.pipeline.transformers.alarm_answers import answer_alarm
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        click.echo(answer_alarm(workspace, unit, cause, answer, comment, days))
