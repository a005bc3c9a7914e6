import click


@click.command("gaps", context_settings={"show_default": True})
@click.option("--units", type=click.IntRange(1, 500), default=24, help="About how many units to try.")
@click.option("--windows", type=click.IntRange(1, 40), default=4, help="Windows of 295 days, newest first.")
@click.option("--forecast/--no-forecast", default=True, help="Also compare the methods' effect on the forecast.")
@click.option(
    "--lstm-series",
    type=click.IntRange(0, 200),
    default=3,
    help="Series on which the paper's LSTM is trained, once for each method.",
)
def command(units: int, windows: int, forecast: bool, lstm_series: int) -> None:
    """Compare temporal BPMF with the paper's BPMF, KNN, iterative imputation, forward and backward fill and a line.

    Measured values are hidden and filled again, and forecasts are made from each method's fills. Scores go to the
    table gap_evaluations, and plots to reports/evaluation.
    """
    from dga_platform.pipeline.studies.evaluate_gaps import as_text, evaluate_gaps
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        found = evaluate_gaps(workspace, most_units=units, windows=windows, lstm_series=lstm_series, forecast=forecast)
    click.echo(as_text(found))
