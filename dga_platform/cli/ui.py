import click


@click.command("ui", short_help="Start Dagster's web UI and schedules.")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def command(port: int) -> None:
    """Start Dagster's web UI and daemon on loopback, with the schedules running."""
    from dga_platform.orchestration.launch import serve_ui
    from dga_platform.workspace import Workspace

    serve_ui(Workspace.from_environment(), port)
