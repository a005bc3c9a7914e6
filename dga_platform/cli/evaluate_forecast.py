from datetime import datetime

import click

from dga_platform.cli.run import DAY

HEADINGS = {"mape": "MAPE %", "rmse": "RMSE ppm", "error_ratio": "error / no change", "in_band": "in 80% band"}


@click.command("forecast")
@click.option("--unit", "unit_ids", multiple=True, help="A unit to score; repeatable.")
@click.option(
    "--units", type=click.IntRange(1, 100), default=2, show_default=True, help="How many to pick, if none is named."
)
@click.option(
    "--folds", type=click.IntRange(0, 20), default=2, show_default=True, help="Refits for the rolling origins."
)
@click.option("--through", type=DAY, metavar="DAY", help="The last day to score. Default: the newest.")
def command(unit_ids: tuple[str, ...], units: int, folds: int, through: datetime | None) -> None:
    """Compare the default forecaster with LSTMs, a back-propagation network, SVR and XGBoost.

    Each is fitted and then scored on the last 65 days, one day ahead, and on rolling origins at every horizon. Allow
    up to a minute for each unit and fold.
    """
    import pandas as pd

    from dga_platform.pipeline.studies.evaluate_forecast import evaluate_forecast
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        pooled, paths = evaluate_forecast(workspace, unit_ids, units, folds, pd.Timestamp(through) if through else None)
    for (split, horizon), rows in pooled.groupby(["split", "horizon_days"]):
        click.echo(f"{split.capitalize()} split, {horizon}-day forecasts")
        table = rows[["method", *HEADINGS]].rename(columns=HEADINGS)
        click.echo(table.to_string(index=False, float_format="{:.3f}".format, na_rep="-") + "\n")
    click.echo("Scores per unit and gas are in the table forecast_evaluations. Plots:")
    click.echo("\n".join(map(str, paths)))
