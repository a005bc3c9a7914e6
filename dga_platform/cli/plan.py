from collections import Counter
from typing import TYPE_CHECKING

import click

from dga_platform.cli.formats import TABLE, echo_frame, format_option
from dga_platform.cli.status import STATUS_COLOURS, STATUS_WORDS, echo_age
from dga_platform.cli.terminal import echo_table

if TYPE_CHECKING:
    import pandas as pd


@click.command("plan", short_help="List the lab samples due and overdue.")
@click.option("--days", type=click.IntRange(0, 3653), help="How far ahead to look.  [default: sampling.ahead_days, 30]")
@click.option("--site", help="List only this site.")
@format_option
def command(days: int | None, site: str | None, form: str) -> None:
    """List the lab samples that are overdue or soon due, site by site. Importing a sample ticks it off."""
    from dga_platform.pipeline.transformers.listings import read_plan, require_ranking, site_named
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace, workspace.warehouse.snapshot() as reader:
        day = require_ranking(reader)
        days = workspace.settings.sampling.ahead_days if days is None else days
        plan = read_plan(reader, workspace, days)
        plan = plan if site is None else plan[plan.site == site_named(reader, site)]
    if form == TABLE:
        _echo_plan(plan, workspace.today(), days)
    else:
        echo_frame(plan, form)
    echo_age(workspace, day)


def _echo_plan(plan: "pd.DataFrame", today: "pd.Timestamp", days: int) -> None:
    from dga_platform.report.plan import DUE, OVERDUE, TAKEN
    from dga_platform.report.values import records

    counts = Counter(plan.state)
    taken = f"; {counts[TAKEN]:,} taken, which `dga run` will judge" if counts[TAKEN] else ""
    click.secho(
        f"Samples on {today:%F}: {counts[OVERDUE]:,} overdue, {counts[DUE]:,} due within {days} days{taken}", bold=True
    )
    if samples := records(plan[plan.state != TAKEN]):
        columns = ["site", "unit_id", "due_on", "state", "last_sampled_on", "tests"]
        rows = [[*(each[name] for name in columns), STATUS_WORDS[each["status"]], each["why"]] for each in samples]
        click.echo()
        header = ["Site", "Unit", "Due", "State", "Last sample", "Tests", "Status", "Why"]
        echo_table(header, rows, [STATUS_COLOURS.get(each["status"]) for each in samples])
