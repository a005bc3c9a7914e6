import shutil
import sys
import textwrap
from collections.abc import Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import click

from dga_platform.cli.formats import CSV, JSON, echo_csv, echo_json, format_option
from dga_platform.cli.status import STATUS_COLOURS, STATUS_WORDS, echo_age
from dga_platform.cli.terminal import as_text, echo_table

if TYPE_CHECKING:
    from dga_platform.report.story import Story

LABEL_WIDTH = 16


@click.command("unit", short_help="Tell one unit's whole story.")
@click.argument("name")
@format_option
def command(name: str, form: str) -> None:
    """Show a unit's verdict, alarms, rates, every lab sample and its timeline.

    JSON holds all of that, and CSV the lab samples.
    """
    from dga_platform.pipeline.transformers.story_reads import read_story
    from dga_platform.report.samples import SAMPLE_COLUMNS
    from dga_platform.workspace import Workspace

    with Workspace.from_environment(lenient=True) as workspace:
        story, compartments = read_story(workspace, name)
    if form == JSON:
        echo_json(vars(story) | {"compartments": compartments})
    elif form == CSV:
        echo_csv(["unit_id", *SAMPLE_COLUMNS], [{"unit_id": story.unit["unit_id"], **each} for each in story.samples])
    else:
        _echo_verdict(story.unit)
        for title, header, rows in _tables(story, compartments):
            if rows:
                click.secho(f"\n{title}", bold=True)
                echo_table(header, rows)
    echo_age(workspace, story.unit["day"])


def _echo_verdict(unit: dict[str, Any]) -> None:
    from dga_platform.gases import FAULT_NAMES, GAS_NAMES

    heading = f"{unit['unit_id']}: {STATUS_WORDS[unit['status']]} on {unit['day']:%F}, rank {unit['rank']:,}"
    click.secho(as_text(heading), bold=True, fg=STATUS_COLOURS.get(unit["status"]))
    chance = "" if unit["probability"] is None else f", probability {unit['probability']:.0%}"
    lines = {
        "Site": unit["site"],
        "Equipment": f"{unit['kind']}, in {unit['fluid']} fluid",
        "Fault": unit["fault"] and f"{unit['fault']}, {FAULT_NAMES[unit['fault']]}{chance}",
        "Why": unit["finding"],
        "Do": unit["action"],
        "Rule": unit["rule"] and f"{unit['rule']}: {unit['rule_meaning']}",
        "At act since": unit["act_since"],
        "Cleared by": unit["cleared_by"],
        "Doubt": ", ".join(unit["doubts"]),
        "Days to limit": unit["to_upper"] and f"{unit['to_upper']}: the upper one of {GAS_NAMES[unit['upper_gas']]}",
        "Monitor": f"{unit['monitor_state']}. {unit['monitor_reason']}",
    }
    room = shutil.get_terminal_size().columns - LABEL_WIDTH if sys.stdout.isatty() else sys.maxsize
    for label, words in lines.items():
        if words:
            wrapped = textwrap.wrap(as_text(words), max(room, LABEL_WIDTH), break_on_hyphens=False)
            click.echo(label.ljust(LABEL_WIDTH) + f"\n{' ' * LABEL_WIDTH}".join(wrapped))


def _tables(story: "Story", compartments: list[dict[str, Any]]) -> list[tuple[str, list[str], Sequence[list[Any]]]]:
    from dga_platform.gases import FAULT_GASES, ppm_columns
    from dga_platform.report.rendering import number, with_error
    from dga_platform.report.samples import measured, result_in_words

    def rate(row: dict[str, Any], prefix: str) -> str:
        return with_error(row[f"{prefix}rate_ppm_per_year"], row[f"{prefix}rate_error_ppm_per_year"])

    def flags(sample: dict[str, Any]) -> str:
        return "not yet judged" if sample["day"] > story.unit["day"] else sample["flags"] or ""

    columns = measured(story.samples)
    levels = ("ppm", "watch_ppm", "act_ppm", "rise_ppm", "rise_days", "rise_limit_ppm")
    alarms = [
        [each["cause"], STATUS_WORDS[each["severity"]], each["state"], each["opened_on"], each["message"]]
        for each in story.alarms
    ]
    others = [[each["unit_id"], STATUS_WORDS[each["status"]], each["fault"], each["reason"]] for each in compartments]
    gases = [[each["gas"], *(number(each[name]) for name in levels), each["rule"]] for each in story.gases]
    rates = [
        [each["gas"], each["day"], rate(each, "last_"), rate(each, ""), number(each["produced_ppm"])]
        for each in story.rates
    ]
    samples = [[each["day"], *(result_in_words(each[name]) for name in columns), flags(each)] for each in story.samples]
    gassing = [
        [
            each["started_on"],
            each["ended_on"],
            *(number(each[name]) for name in ppm_columns(FAULT_GASES)),
            each["fault"],
        ]
        for each in story.gassing_events
    ]
    oil = [
        [
            each["title"],
            f"{result_in_words(each['value'])} {each['unit']}",
            *itemgetter("grade", "sampled_on", "trend", "remarks")(each),
        ]
        for each in story.oil
    ]
    timeline = [
        [each["day"], each["kind"], each["what"], ": ".join(filter(None, [each["author"], each["details"]]))]
        for each in story.timeline
    ]
    return [
        ("Open alarms", ["Cause", "Severity", "State", "Opened", "What"], alarms),
        ("Other compartments", ["Unit", "Status", "Fault", "Why"], others),
        ("Gases, ppm", ["Gas", "Level", "Lower limit", "Upper limit", "Rise", "In days", "Rise limit", "Rule"], gases),
        ("Rates in lab samples, ppm a year", ["Gas", "As of", "Last interval", "Long run", "Made, ppm"], rates),
        ("Lab samples, ppm", ["Day", *columns, "Flags"], samples),
        ("Gassing events, ppm made", ["From", "To", *FAULT_GASES, "Fault"], gassing),
        ("Oil and paper", ["Property", "Result", "Grade", "Sampled", "Trend", "Remarks"], oil),
        ("Timeline", ["Day", "Kind", "What", "Details"], timeline),
    ]
