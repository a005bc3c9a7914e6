import click


@click.command("diagnosis")
@click.option("--folds", type=click.IntRange(2, 20), default=5, show_default=True, help="Cross-validation folds.")
@click.option("--by-source", is_flag=True, help="Leave each source out of training in turn, in place of folds.")
@click.option("--only", multiple=True, metavar="WORD", help="Train only the methods with WORD in their name.")
@click.option("--search", is_flag=True, help="Also score the papers' models with their settings searched. Slow.")
def command(folds: int, by_source: bool, only: tuple[str, ...], search: bool) -> None:
    """Compare fault diagnosis methods on the labelled cases.

    The verdict with and without your cases, the three papers' models with and without their parts, plain
    classifiers and the standards are scored on held-out cases, with near-duplicates on one side of every split. All of
    them take a few minutes for each thousand cases.
    """
    from dga_platform.pipeline.studies.evaluate_diagnosis import as_text, evaluate_diagnosis
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(as_text(evaluate_diagnosis(workspace, folds, by_source, only, search)))
