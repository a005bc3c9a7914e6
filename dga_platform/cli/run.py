import logging
from contextlib import nullcontext, suppress
from datetime import datetime
from typing import TYPE_CHECKING

import click

from dga_platform.errors import UserError
from dga_platform.process import load_in_helper
from dga_platform.quality import VALIDATION

if TYPE_CHECKING:
    from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

DAY = click.DateTime(["%Y-%m-%d"])


@click.command("run")
@click.option("--from", "first", type=DAY, metavar="DAY", help="The first day, as YYYY-MM-DD.")
@click.option("--to", "last", type=DAY, metavar="DAY", help="The last day, included.")
def command(first: datetime | None, last: datetime | None) -> None:
    """Run the daily pipeline.

    With no days: from the last day run through the newest day with readings. Then earlier days are redone for
    the units that late data touched.
    """
    load_in_helper(VALIDATION)
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        run_days(workspace, first, last)


def run_days(workspace: "Workspace", first: datetime | None, last: datetime | None) -> None:
    import pandas as pd
    import sqlalchemy as sa

    from dga_platform.orchestration.launch import repair_graph, run_graph
    from dga_platform.pipeline import plan
    from dga_platform.pipeline.inputs import raw
    from dga_platform.pipeline.notices.health import look_for_problems
    from dga_platform.pipeline.notices.outbox import deliver
    from dga_platform.pipeline.progress import GRAPHS, has_input

    raw.take_in(workspace)
    due = {
        graph: plan.requested_spans(workspace, graph, *(day and pd.Timestamp(day) for day in (first, last)))
        for graph in GRAPHS
    }
    for graph in GRAPHS:
        if not has_input(workspace.warehouse, graph):
            log.info("%s: skipped, nothing has been imported", graph)
            del due[graph]
    look_for_problems(workspace)
    failures = []
    for graph, spans in due.items():
        for span in spans:
            try:
                run_graph(workspace, graph, span)
                click.echo(f"{graph}: published {span}")
            except UserError as error:
                failures.append(f"{span}: {error}")
        if not first and not failures and len(stale := plan.stale_days(workspace, graph)):
            try:
                repair_graph(workspace, graph)
                click.echo(f"{graph}: repaired {plan.Span(stale[0], stale[-1])}")
            except UserError as error:
                failures.append(str(error))
    with suppress(sa.exc.SQLAlchemyError) if failures else nullcontext():
        look_for_problems(workspace)
        deliver(workspace)
    if failures:
        raise UserError("; ".join(failures))
