"""dga report"""

from datetime import datetime

import click

from dga_platform.cli.run import DAY
from dga_platform.errors import UserError

DAYS = click.IntRange(1, 7305)


@click.command("report", short_help="Write the fleet's HTML report.")
@click.option("--day", type=DAY, metavar="DAY", help="Report an earlier day as it was known then.")
@click.option("--since", type=DAY, metavar="DAY", help="The summary's first day.  [default: the last 30 days]")
@click.option("--trend-days", type=DAYS, help="Days of trends to show.  [default: 365]")
@click.option("--raw-days", type=DAYS, help="Days for which every raw reading is shown.  [default: 30]")
def command(day: datetime | None, since: datetime | None, **windows: int | None) -> None:
    """Write the ranked fleet as HTML that opens offline, and print its path.

    Each daily run does this too. With --day, the report goes in a folder of its own.
    """
    import pandas as pd

    from dga_platform.pipeline.meters.report import write_meter_report
    from dga_platform.pipeline.notices.health import look_for_problems
    from dga_platform.pipeline.transformers.report import write_report
    from dga_platform.workspace import Workspace

    workspace = Workspace.from_environment(lenient=True)
    look_for_problems(workspace)
    given = {name: days for name, days in windows.items() if days}
    meters = None if day else write_meter_report(workspace)
    path = write_report(workspace, day and pd.Timestamp(day), since=since and pd.Timestamp(since), **given) or meters
    if path is None:
        raise UserError("there is nothing to report yet: use `dga import`, then `dga run`")
    click.echo(path)
