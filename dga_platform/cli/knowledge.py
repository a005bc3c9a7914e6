"""dga equipment, dga sample and dga record: what people know and files of readings don't."""

from datetime import datetime
from typing import Any

import click

from dga_platform.cli.run import DAY
from dga_platform.events import CLEARED, EVENT_KINDS, LIFE_EVENTS, REPLACED, RETIRED, RETURNED

unit = click.argument("unit_id", metavar="UNIT")
by = click.option("--by", "author", help="Who says so. Default: your login.")
on = click.option("--on", "day", type=DAY, metavar="DAY", help="As 2026-03-31. Default: today.")
comment = click.option("--comment", "-m", help="What was done, and why.")
why = click.option("--comment", "-m", "reason", required=True, help="Why.")


def _record(event: str, day: datetime | None, **stated: Any) -> None:
    import pandas as pd

    from dga_platform.pipeline.transformers.knowledge import record_event
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(record_event(workspace, event=event, day=day and pd.Timestamp(day), **stated))


def _correct(action: str, **stated: Any) -> None:
    from dga_platform.pipeline.transformers.knowledge import correct
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        click.echo(correct(workspace, action, **stated))


@click.command()
@unit
@click.argument("event", type=click.Choice([each for each in EVENT_KINDS if each not in (*LIFE_EVENTS, CLEARED)]))
@on
@click.option("--finding", help="The fault that was found, such as T3 or arcing. It makes a labelled case.")
@comment
@by
def record(**stated: Any) -> None:
    """Log an inspection, a repair or work on the oil."""
    _record(**stated)


@click.group()
def equipment() -> None:
    """Retire, replace, rename and merge units. Their history is kept."""


@click.group()
def sample() -> None:
    """Exclude, reassign or annotate one sample. The raw row stays as it came."""


def _add_life_event(name: str, event: str, description: str) -> None:
    @equipment.command(name, help=description)
    @unit
    @on
    @comment
    @by
    def command(**stated: Any) -> None:
        _record(event, **stated)


def _add_new_name(action: str, target: str, description: str) -> None:
    @equipment.command(action, help=description)
    @unit
    @click.argument("to_unit", metavar=target)
    @why
    @by
    def command(**stated: Any) -> None:
        _correct(action, **stated)


def _add_sample_action(action: str, description: str) -> click.Command:
    @sample.command(action, help=description)
    @unit
    @click.argument("day", type=DAY, metavar="DAY")
    @click.option("--source", type=click.Choice(["lab", "monitor"]), default="lab", show_default=True)
    @click.option("--at", "sampled_at", type=click.DateTime(), metavar="TIME", help="Only the result of this UTC time.")
    @why
    @by
    def command(**stated: Any) -> None:
        _correct(action, **stated)

    return command


_add_life_event("retire", RETIRED, "Take a unit, or a whole transformer, out of the ranking, and close its alarms.")
_add_life_event("return", RETURNED, "Put a retired unit back in service.")
_add_life_event("replace", REPLACED, "Say that new equipment has taken this name, and start its history afresh.")
_add_new_name("rename", "NEW_NAME", "Give a unit, or a whole transformer, another name. Files may go on using the old.")
_add_new_name("merge", "INTO", "Say that two names are one unit, and join their histories.")
_add_sample_action("exclude", "Leave a sample out of every verdict.")
_add_sample_action("annotate", "Keep a remark with a sample.")
_add_sample_action("reassign", "Count a sample for another unit.").params.append(
    click.Option(["--to", "to_unit"], required=True, metavar="UNIT", help="The unit that it was drawn from.")
)


@click.command()
def corrections() -> None:
    """List every correction to a name or a sample, with who made it and why."""
    from dga_platform.pipeline.transformers.knowledge import all_corrections
    from dga_platform.workspace import Workspace

    with Workspace.from_environment() as workspace:
        rows = all_corrections(workspace)
    click.echo(rows.astype("str").to_string(index=False, na_rep="") if len(rows) else "Nothing has been corrected.")
