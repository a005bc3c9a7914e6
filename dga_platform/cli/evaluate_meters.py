import click


@click.command("meters")
def command() -> None:
    """Test the fault network, the expected failures and the bad-batch alarm on the workspace's own meters.

    The network, the commonest class, naive Bayes and XGBoost learn from the earlier 85% of the failures and are scored
    on the rest. The expected failures are replayed over the last 14 quarters, beside last quarter's count. The
    bad-batch test is replayed over the last year, and timed on a simulated bad batch added to the records.
    """
    from dga_platform.errors import UserError
    from dga_platform.meters.backtests import backtests_as_text
    from dga_platform.meters.evaluation import as_text, compare
    from dga_platform.pipeline.meters.lives import current_lives
    from dga_platform.pipeline.meters.records import current_failures
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        lives = current_lives(workspace)
        has_failed_lives = (lives.is_failure & (lives.ended_on <= workspace.today())).any()
        try:
            click.echo(as_text(compare(current_failures(workspace), workspace.settings.meters)))
        except UserError as error:
            if not has_failed_lives:
                raise
            click.echo(f"Fault types: {error}.")
        if has_failed_lives:
            click.echo(f"\n{backtests_as_text(lives, workspace.today())}")
