"""What people were told and what they answered, and what is waiting to be told or mended."""

from dga_platform.warehouse.schema import (
    BIG_INTEGER,
    DAY,
    FLAG,
    INSTANT,
    INTEGER,
    NUMBER,
    TEXT,
    column,
    table,
    unit_id,
    view,
)

# The `why` of a status that nobody saw change.
FIRST_RUN = "the first run"

JOURNAL = table(
    "journal",
    "What was raised, who was told and who answered. Rows are only ever added, whatever is run again",
    column("entry_id", BIG_INTEGER, "Rises with time", serial=True),
    column("recorded_at", INSTANT, "When, by the clock; empty for what came before there was a journal", optional=True),
    column("day", DAY, "The as-of day"),
    column(
        "event",
        TEXT,
        "Of an alarm: opened, worsened, eased, closed or reminder. Answers: acknowledged, shelved or closed by hand. "
        "Others: status, problem, mended, dismissed, digest, sent",
    ),
    column("subject", TEXT, "The unit, or the stage, file, source or route that has a problem"),
    column("cause", TEXT, "The alarm's cause, or the kind of problem", optional=True),
    column("severity", INTEGER, "The alarm's severity, or the unit's status", optional=True),
    column("message", TEXT, "The finding with its figures, or the person's words", optional=True),
    column("is_news", FLAG, "Whether it was to be sent. A first backfill is not"),
    column("opened_on", DAY, "The day on which the alarm was then known to have opened", optional=True),
    column("excess", NUMBER, "The value as a multiple of its limit", optional=True),
    column("rose_on", DAY, "The newest lab sample that showed more gas", optional=True),
    column("fault", TEXT, "The unit's fault, beside its status", optional=True),
    column("why", TEXT, "What brought a change of status", optional=True),
    column("author", TEXT, "Who answered", optional=True),
    column("shelved_until", DAY, "The last day on the shelf", optional=True),
    column("back_at", INSTANT, "The end of that day", optional=True),
    column("route", TEXT, "Where a message went", optional=True),
    column("about_entry_id", BIG_INTEGER, "The entry that was sent, repeated or answered", optional=True),
    published=True,
    indexes=[["subject", "cause"], ["event", "day"]],
)

ALARM_ACTIONS = view(
    "alarm_actions",
    "The journal's answers to alarms",
    column("action_id", BIG_INTEGER, "Its entry in the journal", key=True),
    unit_id(key=False),
    column("cause", TEXT, "The alarm's cause"),
    column("day", DAY, "The newest day that had been run at the time"),
    column("severity", INTEGER, "The alarm's severity at the time"),
    column("action", TEXT, "acknowledged, shelved or closed"),
    column("shelved_until", DAY, "The last day on the shelf", optional=True),
    column("comment", TEXT, "The engineer's words", optional=True),
    column("author", TEXT, "Who did it"),
    column("made_at", INSTANT, "When"),
)

NEWS = table(
    "news",
    "How each unit stands against what the journal last showed before this morning",
    column("day", DAY, "The newest day", key=True),
    unit_id(),
    column("change", TEXT, "As in fleet_status", optional=True),
    column("previous_status", INTEGER, "The status that was last shown", optional=True),
)

OUTBOX = table(
    "outbox",
    "Entries of the journal that a route has yet to take",
    column("route", TEXT, "The route's name", key=True),
    column("entry_id", BIG_INTEGER, "The entry", key=True),
    column("attempts", INTEGER, "How often it was refused"),
    column("retry_at", INSTANT, "When it is tried next", optional=True),
    published=True,
)

PROBLEMS = table(
    "problems",
    "What is wrong apart from the stages, until it is mended",
    column("kind", TEXT, "The kind of problem", key=True),
    column("subject", TEXT, "The stage, file, source or route", key=True),
    column("message", TEXT, "In plain words"),
    column("since", INSTANT, "When it was first seen"),
    column("is_dismissed", FLAG, "Whether a person has set it aside"),
)
