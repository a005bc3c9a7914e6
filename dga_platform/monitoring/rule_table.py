"""The rules as a page of the manual."""

from collections.abc import Iterable

from dga_platform.monitoring.rules import ACT, GAS_RULES, NO_DATA, ROUTINE, UNIT_RULES, WATCH, Rule

STATUS_WORDS = {ACT: "act", WATCH: "watch", ROUTINE: "routine", NO_DATA: "no data"}
PAGE = """# Rules

`dga rules` prints this page from the table in `monitoring/rules.py`. [Status and alarms](status.md) defines its words.
"First sample" is the days allowed once a monitor meets the rule, and "Then every" the days after each lab sample.

## For each gas

A gas takes the first rule that it meets, and a unit the first that any of its gases took. Urgent rules rank first
within their status.

{gases}

## For the unit

These come before its gases' rules, but a gas that is at act today comes before `not cleared`.

{unit}
"""


def rule_page() -> str:
    return PAGE.format(gases=_table(GAS_RULES), unit=_table(UNIT_RULES))


def _table(rules: Iterable[Rule]) -> str:
    header = ["Rule", "Status", "When", "Alarm", "Action", "First sample", "Then every"]
    rows = [
        [
            f"`{rule.name}`",
            STATUS_WORDS[rule.status] + ", urgent" * rule.is_urgent,
            rule.meaning,
            f"`{rule.alarm}`" if rule.alarm else "",
            rule.action,
            "" if rule.sample_within is None else str(rule.sample_within),
            str(rule.sample_every),
        ]
        for rule in rules
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
