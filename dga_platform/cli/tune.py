from datetime import datetime

import click

from dga_platform.cli.run import DAY
from dga_platform.gases import GASES


@click.command("tune", short_help="Search for a forecaster's hyperparameters.")
@click.option(
    "--model",
    type=click.Choice(["unit", "fleet"]),
    default="unit",
    show_default=True,
    help="The paper's LSTM of each unit and gas, or the fleet LSTM.",
)
@click.option("--unit", "unit_ids", multiple=True, help="Repeatable. Default: the unit with the fullest record.")
@click.option("--gas", "gases", multiple=True, type=click.Choice([*GASES, "thc"]), help="Repeatable. Default: all.")
@click.option("--trials", type=click.IntRange(1, 1000), default=25, show_default=True, help="In all, for each search.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), default=10, show_default=True, help="Time budget.")
@click.option("--through", type=DAY, metavar="DAY", help="The last day to learn from. Default: the newest cut-off.")
def command(
    model: str, unit_ids: tuple[str, ...], gases: tuple[str, ...], trials: int, minutes: float, through: datetime | None
) -> None:
    """Search for a forecaster's layer sizes, batch size and epochs.

    Trials are stored as they finish, so the same command resumes after an interrupt or when time has run out.
    """
    import pandas as pd

    from dga_platform.pipeline.studies.tuning import tune
    from dga_platform.workspace import Workspace

    last = pd.Timestamp(through) if through else None
    with Workspace.from_environment() as workspace:
        found = tune(workspace, model, trials=trials, minutes=minutes, unit_ids=unit_ids, gases=gases, through=last)
    unused = ["model", "trial", *(["unit_id", "gas"] if model == "fleet" else [])]
    click.echo(found.drop(columns=unused, errors="ignore").to_string(index=False, float_format="{:.4g}".format))
    if model not in workspace.settings.forecast.publish_tuned:
        click.echo(f'To publish with these, set publish_tuned = ["{model}"] under [forecast] in dga.toml.', err=True)
