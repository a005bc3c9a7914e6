import os
import shutil
from pathlib import Path

import click

from dga_platform.errors import UserError

MARK = ".simulated"
DAYS_RUN = 30


@click.command("demo", short_help="Run everything on a simulated fleet.")
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    default="dga-demo",
    show_default=True,
    help="The demo's own workspace. An earlier demo there is replaced.",
)
def command(home: Path) -> None:
    """Simulate a fleet and its meters, run everything, and show the result."""
    import pandas as pd

    from dga_platform.cli.run import run_days
    from dga_platform.cli.status import echo_fleet
    from dga_platform.pipeline.demo import import_simulation
    from dga_platform.workspace import Workspace

    if (home / MARK).exists():
        shutil.rmtree(home)
    if home.exists() and any(home.iterdir()):
        raise UserError(f"{home} holds files that are not a demo's; name another folder with --home")
    home.mkdir(parents=True, exist_ok=True)
    (home / MARK).touch()
    # Simulated data must never reach the user's own database or Dagster instance.
    for name in ("DGA_DATABASE_URL", "DAGSTER_HOME"):
        os.environ.pop(name, None)
    with Workspace(home) as workspace:
        yesterday = workspace.today() - pd.Timedelta(days=1)
        import_simulation(workspace, yesterday)
        run_days(workspace, yesterday - pd.Timedelta(days=DAYS_RUN - 1), yesterday)
        click.echo("\nAll of this data is simulated.")
        echo_fleet(workspace, top=12)
        click.echo(f"\nReport: {workspace.reports / 'index.html'}\nExplore: DGA_HOME={home} dga alarms (or status, ui)")
