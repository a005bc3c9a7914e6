import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from dga_platform.cli.terminal import echo_table
from dga_platform.outlook import NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS, chances_in_words, days_in_words

if TYPE_CHECKING:
    from dga_platform.workspace import Workspace

STATUS_WORDS = {3: "act", 2: "watch", None: "no data", 1: "routine"}
STATUS_COLOURS = {3: "red", 2: "yellow", None: "magenta"}
NOT_CURRENT = 3


@click.command("status")
@click.option("--top", type=click.IntRange(min=1), default=30, show_default=True, help="How many units to list.")
@click.option("--all", "everything", is_flag=True, help="List every unit.")
def command(top: int, everything: bool) -> None:
    """Show the ranked fleet. Exits with 3 if a run failed or the tables are stale."""
    from dga_platform.pipeline.watchdog import problems
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        echo_fleet(workspace, None if everything else top)
        found = problems(workspace)
    if found:
        click.secho(f"Not current. {' '.join(found.values())} `dga run` redoes what is due.", fg="red", err=True)
        sys.exit(NOT_CURRENT)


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
    click.secho(f"Fleet on {fleet[0].day}: {summary}; {worse:,} worse than the day before\n", bold=True)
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
