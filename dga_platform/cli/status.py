import sys
from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from dga_platform.cli.formats import TABLE, echo_frame, format_option
from dga_platform.cli.run import DAY
from dga_platform.cli.terminal import as_text, echo_table
from dga_platform.outlook import NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS, chances_in_words, days_in_words

if TYPE_CHECKING:
    import pandas as pd

    from dga_platform.workspace import Workspace

STATUS_WORDS = {3: "act", 2: "watch", None: "no data", 1: "routine"}
STATUS_COLOURS = {3: "red", 2: "yellow", None: "magenta"}
NOT_CURRENT = 3
OLD_AFTER_DAYS = 3
TOP = 30
CHANGE_COLUMNS = {
    "recorded_at": "recorded_at", "subject": "unit_id", "previous": "previous_status", "severity": "status",
    "fault": "fault", "why": "through", "message": "reason",
}  # fmt: skip


@click.command("status")
@click.option(
    "--top", type=click.IntRange(min=1), help=f"How many units to list.  [default: {TOP}; all as CSV or JSON]"
)
@click.option("--all", "everything", is_flag=True, help="List every unit.")
@click.option("--since", type=DAY, metavar="DAY", help="List what has changed from that day on, and why.")
@format_option
def command(top: int | None, everything: bool, since: datetime | None, form: str) -> None:
    """Show the ranked fleet. Exits with 3 while a stage, a file, a source, a route or the settings has a problem."""
    from dga_platform.pipeline.notices.health import look_for_problems
    from dga_platform.pipeline.transformers.listings import read_ranking
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        if since:
            _echo_changes(workspace, since, form)
        elif form == TABLE:
            echo_fleet(workspace, None if everything else top or TOP)
        else:
            echo_frame(read_ranking(workspace.warehouse)[: None if everything else top], form)
        found = look_for_problems(workspace)
    if found:
        click.secho("\nNot to be trusted as it stands:", fg="red", err=True)
        for (kind, subject), words in found.items():
            click.secho(as_text(f"  {kind} [{subject}]: {words}"), fg="red", err=True)
        click.echo("`dga run` redoes what is due, and `dga dismiss NAME` sets a file, source or route aside.", err=True)
        sys.exit(NOT_CURRENT)


def echo_age(workspace: "Workspace", day: "pd.Timestamp") -> None:
    if (age := (workspace.today() - day).days) > OLD_AFTER_DAYS:
        click.secho(f"\nThe verdicts are of {day:%F}, {age:,} days ago. {_to_renew(workspace)}", fg="yellow", err=True)


def _to_renew(workspace: "Workspace") -> str:
    return f"`dga run --from {workspace.today():%F}` judges the fleet as of today."


def _echo_changes(workspace: "Workspace", since: datetime, form: str) -> None:
    import pandas as pd

    from dga_platform.pipeline.transformers.status_journal import changes_since_day
    from dga_platform.report.values import records

    changes = changes_since_day(workspace.warehouse, workspace.start_of(pd.Timestamp(since)))
    changes = changes.assign(recorded_at=changes.recorded_at.dt.tz_localize("UTC").dt.tz_convert(workspace.zone))
    changes = changes[list(CHANGE_COLUMNS)].rename(columns=CHANGE_COLUMNS)
    if form != TABLE:
        echo_frame(changes, form)
    elif changes.empty:
        click.echo(f"No status or fault has changed since {since:%F}.")
    else:
        found = records(changes)
        rows = [
            [f"{at:%F %R}", unit_id, STATUS_WORDS[was], STATUS_WORDS[became], *rest]
            for at, unit_id, was, became, *rest in map(dict.values, found)
        ]
        header = ["When", "Unit", "Was", "Became", "Fault", "Through", "Why"]
        echo_table(header, rows, [STATUS_COLOURS.get(each["status"]) for each in found])


def echo_fleet(workspace: "Workspace", top: int | None) -> None:
    import sqlalchemy as sa

    from dga_platform.warehouse.tables.monitoring import FLEET_STATUS

    fleet = workspace.warehouse.rows(sa.select(FLEET_STATUS).order_by(FLEET_STATUS.c.rank))
    if not fleet:
        click.echo("No transformer has been ranked yet: use `dga import readings FILE`, then `dga run`.")
        return
    counts = Counter(unit.status for unit in fleet)
    worse = sum(unit.change == "worse" for unit in fleet)
    summary = ", ".join(f"{counts[status]:,} {word}" for status, word in STATUS_WORDS.items())
    click.secho(f"Fleet on {fleet[0].day}: {summary}; {worse:,} worse\n", bold=True)
    if (age := (workspace.today().date() - fleet[0].day).days) > OLD_AFTER_DAYS:
        sampled_on = max(filter(None, (unit.sampled_on for unit in fleet)), default="never")
        click.secho(
            f"This list is {age:,} days old, and its newest sample is of {sampled_on}. {_to_renew(workspace)}\n",
            fg="yellow",
        )
    header = [
        "#",
        "Unit",
        "Status",
        "Fault",
        "Change",
        "To upper limit",
        "In 7 / 30 / 90 d",
        "To next limit",
        "Monitor",
        "Why",
    ]
    echo_table(header, [_row(unit) for unit in fleet[:top]], [STATUS_COLOURS.get(unit.status) for unit in fleet[:top]])
    if top and len(fleet) > top:
        click.echo(f"... and {len(fleet) - top:,} more; --all lists them.")


def _row(unit: Any) -> list[object]:
    why = unit.reason if unit.status == 1 else f"{unit.reason} {unit.action}"
    return [
        unit.rank,
        unit.unit_id,
        STATUS_WORDS[unit.status],
        unit.fault,
        unit.change,
        _days(unit, UPPER_LIMIT_DAYS, unit.upper_gas),
        chances_in_words(unit._mapping) if unit.upper_gas else None,
        _days(unit, NEXT_LIMIT_DAYS, unit.limit_gas),
        unit.monitor_state,
        why,
    ]


def _days(unit: Any, columns: tuple[str, ...], gas: str | None) -> str | None:
    days = days_in_words(unit._mapping, columns)
    return days and f"{days} {gas}"
