from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd


@click.command("warning", context_settings={"show_default": True})
@click.option("--units", type=click.IntRange(1, 500), default=30, help="About how many monitored units to use.")
@click.option("--faults", type=click.IntRange(1, 1000), default=100, help="The most faults to simulate.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="For the simulated faults.")
def command(units: int, faults: int, seed: int) -> None:
    """Measure early warning against IEEE C57.104's status, fixed rate alarms and a CUSUM.

    Simulated faults are added to calm stretches of your monitors' history. The real rises in it are listed apart.
    """
    from dga_platform.pipeline.studies.evaluate_warning import evaluate_warning
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        study = evaluate_warning(workspace, units, faults, seed)
    _echo(f"{study.faults} simulated faults. At size 1 a fault has added a serious level of gas", study.trials)
    _echo(
        "Forecasts of the leading gas while they grow, against a line through the last week",
        study.by_horizon.reset_index(),
    )
    _echo("The same by the shape of growth", study.by_shape.reset_index())
    _echo(
        f"Real rises: {len(study.real_rises)} of the onset rule's {study.real_alarms} alarms in {study.unit_years:.0f} "
        "unit-years as measured, with the next ten days' 7 and 14-day forecasts",
        study.real_rises,
    )
    click.echo(study.plot)


def _echo(title: str, table: "pd.DataFrame") -> None:
    shown = table.rename(columns=lambda name: name.replace("_", " "))
    text = shown.to_string(index=False, float_format="{:.3g}".format, na_rep="-") if len(table) else "None"
    click.echo(f"{title}\n{text}\n")
