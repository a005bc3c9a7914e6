import click


@click.command("meters")
def command() -> None:
    """Compare the meter-fault network with the commonest class, naive Bayes and XGBoost.

    Each learns from the earlier 85% of the failures and is scored on the newest 15%, at both levels of fault.
    """
    from dga_platform.meters.evaluation import as_text, compare
    from dga_platform.pipeline.meters.records import current_failures
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(as_text(compare(current_failures(workspace), workspace.settings.meters)))
