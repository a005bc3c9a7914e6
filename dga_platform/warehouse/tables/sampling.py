"""The lab samples to take."""

from dga_platform.warehouse.schema import DAY, INSTANT, TEXT, column, like, unit_id, view
from dga_platform.warehouse.tables.intake import UNITS
from dga_platform.warehouse.tables.monitoring import RANKINGS

SAMPLE_PLAN = view(
    "sample_plan",
    "Each unit's next lab sample, by the newest day's verdicts",
    unit_id(),
    *like(UNITS, "site"),
    column("due_on", DAY, "When it is due; overdue if that has passed and it is not taken"),
    column("tests", TEXT, "What to ask the lab for"),
    *like(RANKINGS, "status"),
    column("rule", TEXT, "The rule that asks for it", optional=True),
    column("why", TEXT, "In plain words"),
    column("last_sampled_on", DAY, "The newest lab sample that has been judged", optional=True),
    column("taken_at", INSTANT, "A newer sample that is imported and waits for a run", optional=True),
    *like(RANKINGS, "rank"),
    column("day", DAY, "The day of the verdicts"),
)
