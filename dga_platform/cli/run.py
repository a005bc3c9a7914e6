import logging
from contextlib import nullcontext, suppress
from datetime import datetime
from typing import TYPE_CHECKING

import click

from dga_platform.errors import UserError

if TYPE_CHECKING:
    from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

DAY = click.DateTime(["%Y-%m-%d"])


@click.command("run")
@click.option("--from", "first", type=DAY, metavar="DAY", help="The first day, as YYYY-MM-DD.")
@click.option("--to", "last", type=DAY, metavar="DAY", help="The last day, included.")
def command(first: datetime | None, last: datetime | None) -> None:
    """Run the daily pipeline.

    With no days: from the last day run through the newest day with readings, and any day that late data touched.
    """
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        run_days(workspace, first, last)


def run_days(workspace: "Workspace", first: datetime | None, last: datetime | None) -> None:
    import pandas as pd
    import sqlalchemy as sa

    from dga_platform.orchestration.launch import run_graph
    from dga_platform.pipeline import plan
    from dga_platform.pipeline.inputs import raw
    from dga_platform.pipeline.notices.health import look_for_problems
    from dga_platform.pipeline.notices.outbox import deliver
    from dga_platform.pipeline.progress import GRAPHS

    raw.take_in(workspace)
    due = []
    for graph in GRAPHS:
        spans = plan.requested_spans(workspace, graph, *(day and pd.Timestamp(day) for day in (first, last)))
        if plan.has_data(workspace, graph):
            due += [(graph, span) for span in spans]
        else:
            log.info("%s: skipped, nothing has been imported", graph)
    look_for_problems(workspace)
    failures = []
    for graph, span in due:
        try:
            run_graph(workspace, graph, span)
            click.echo(f"{graph}: published {span}")
        except UserError as error:
            failures.append(f"{span}: {error}")
    with suppress(sa.exc.SQLAlchemyError) if failures else nullcontext():
        look_for_problems(workspace)
        deliver(workspace)
    if failures:
        raise UserError("; ".join(failures))
