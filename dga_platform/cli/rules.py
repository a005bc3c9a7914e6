import click


@click.command("rules")
def command() -> None:
    """Print the rules that set a status, in order, as Markdown."""
    from dga_platform.monitoring.rule_table import rule_page

    click.echo(rule_page(), nl=False)
