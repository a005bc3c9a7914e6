"""Each day's verdicts, their evidence, the ranking and the alarms."""

from dga_platform.gases import FAULTS, GASES
from dga_platform.outlook import CHANCE_DAYS
from dga_platform.standards import compartments
from dga_platform.standards.verdicts import METHOD_NAMES
from dga_platform.warehouse.schema import (
    DAY,
    FLAG,
    INSTANT,
    INTEGER,
    NUMBER,
    TEXT,
    Column,
    column,
    gas_columns,
    like,
    ppm,
    table,
    unit_id,
    view,
)
from dga_platform.warehouse.tables.journal import ALARM_ACTIONS, JOURNAL
from dga_platform.warehouse.tables.lab import rate_columns

MONITOR_STATES_KNOWN = ("ok", "silent", "unreachable", "dead", "stuck", "invalid", "clock", "noisy", "no monitor")


def _day_and_unit() -> list[Column]:
    return [column("day", DAY, "The as-of day", key=True), unit_id()]


def _status(description: str) -> Column:
    return column("status", INTEGER, description, optional=True, allowed=(1, 2, 3))


def _fault(name: str, description: str) -> Column:
    return column(name, TEXT, description, optional=True, allowed=FAULTS)


DIAGNOSES = table(
    "diagnoses",
    "The platform's verdict on each known unit, silent ones included",
    *_day_and_unit(),
    _status("1 routine, 2 watch, 3 act; empty without a trustworthy recent reading"),
    _fault("fault", "The recent increment's fault if gas is rising, else the total's; empty if none can be named"),
    column("probability", NUMBER, "Of that fault; empty where no model names it", optional=True, low=0, high=1),
    column("fault_set", TEXT, "The likely faults, joined by |", optional=True),
    _fault("total_fault", "The fault that the total gas points to"),
    _fault("increment_fault", "The fault that the recent increment points to"),
    column("reason", TEXT, "Why, in plain words"),
    column("model", TEXT, "What named the fault"),
    column("evidence", TEXT, "What the fault rests on: ratios, agreeing methods, similar cases", optional=True),
    column("gas", TEXT, "The gas that set the status", optional=True, allowed=GASES),
    ppm("value_ppm", "Its level, or its rise if that set the status", optional=True),
    ppm("limit_ppm", "The limit that the value passed", optional=True),
    column("standard", TEXT, "Where the limit comes from", optional=True),
    column("gassing", NUMBER, "The largest rise as a multiple of its limit; over 1 is gassing", optional=True, low=0),
    column("severity", NUMBER, "The largest level as a multiple of its upper limit", optional=True, low=0),
    column("is_unconfirmed", FLAG, "Whether the status rests on a jump that no later reading has confirmed"),
    column("source", TEXT, "Whose readings set the status: monitor or lab", optional=True),
    column("sampled_on", DAY, "The newest day with a reading used", optional=True),
    # Empty on days that a release without named rules published.
    column("rule", TEXT, "The rule that set the status, reason, action and due date", optional=True),
    column("action", TEXT, "The recommended action", optional=True),
    column("resample_by", DAY, "When the next lab sample is due; in the past if overdue", optional=True),
    column("resample_rule", TEXT, "The rule that asked for it, if a monitor's finding did", optional=True),
    column("act_since", DAY, "The day from which the unit has been at act", optional=True),
    column("risk", NUMBER, "From the fault gases' levels and growth; it orders the ranking", optional=True, low=0),
    column("onset_on", DAY, "The day on which a monitor's present rise most likely began", optional=True),
    column("onset_earliest", DAY, "The start of that day's 80% range", optional=True),
    column("onset_latest", DAY, "The end of that day's 80% range", optional=True),
    column("onset_gas", TEXT, "The gas that leads that rise", optional=True, allowed=GASES),
    column("rate_ppm_per_day", NUMBER, "Its mean rate since the onset", unit="ppm/day", optional=True, low=0),
    column("rate_error_ppm_per_day", NUMBER, "Half of that rate's 95% range", unit="ppm/day", optional=True, low=0),
    column("family", TEXT, "The fault's: partial discharge, discharge or thermal", optional=True),
    column("family_probability", NUMBER, "Of that family", optional=True, low=0, high=1),
    published=True,
    indexes=[["unit_id", "day"]],
)

DIAGNOSIS_REVISIONS = table(
    "diagnosis_revisions",
    "What was reported for a day before a rerun changed its status or fault",
    *like(DIAGNOSES, "day", "unit_id"),
    column("revision", INTEGER, "1 for what was reported first", key=True),
    *like(DIAGNOSES, "status", "fault", "reason"),
    column("replaced_at", INSTANT, "When the rerun replaced it"),
    published=True,
)

GAS_ASSESSMENTS = table(
    "gas_assessments",
    "Each measured gas against its limits: the working behind a status",
    *_day_and_unit(),
    column("gas", TEXT, "The gas", key=True, allowed=GASES),
    _status("This gas's own status"),
    ppm("ppm", "Its level"),
    ppm("watch_ppm", "The lower level limit; empty where none applies", optional=True),
    ppm("act_ppm", "The upper level limit; empty where none applies", optional=True),
    column("rise_ppm", NUMBER, "The rise that is largest against its limit", unit="ppm", optional=True),
    column("rise_days", INTEGER, "The days that the rise took", optional=True, low=1),
    ppm("rise_limit_ppm", "The limit for that rise", optional=True),
    column("rule", TEXT, "The first rule that this gas met", optional=True),
    *rate_columns("", "The long-run rate in lab samples"),
    published=True,
)

METHOD_VERDICTS = table(
    "method_verdicts",
    "Each standard's own verdict. Fault-type methods speak only when a limit is passed: they know no healthy zone",
    *_day_and_unit(),
    column("basis", TEXT, "total, or increment (the recent rise alone)", key=True, allowed=("total", "increment")),
    *gas_columns("The {gas} that the methods were given"),
    column("ieee_status", TEXT, "IEEE C57.104-2019 status, with the value and limit behind it", optional=True),
    column("iec_typical", TEXT, "IEC 60599 typical levels and rates", optional=True),
    column("dlt_attention", TEXT, "DL/T 722-2014 attention values and gassing rates", optional=True),
    *(column(name, TEXT, title, optional=True) for name, title in METHOD_NAMES.items()),
    column("note", TEXT, "Low confidence, or why the methods do not apply", optional=True),
    *(column(name, TEXT, title, optional=True) for name, title in compartments.METHOD_NAMES.items()),
    published=True,
    indexes=[["unit_id", "day"]],
)

MONITOR_STATES = table(
    "monitor_states",
    "Each day's state of each unit's monitor, apart from the state of the transformer",
    *_day_and_unit(),
    column("state", TEXT, ", ".join(MONITOR_STATES_KNOWN), allowed=MONITOR_STATES_KNOWN),
    column("reason", TEXT, "Why, in plain words"),
    column("last_reading_on", DAY, "The newest day on which it sent a reading", optional=True),
    published=True,
)

MONITOR_HEALTH = view(
    "monitor_health",
    "The state of each monitor on each day run; a device that failed its newest poll shows at once",
    *like(MONITOR_STATES),
)

LAB_BIAS = view(
    "lab_bias",
    "Each lab value beside the monitor's value for the same day",
    unit_id(),
    column("day", DAY, "The day sampled", key=True),
    column("gas", TEXT, "The gas", key=True),
    ppm("lab_ppm", "The lab's value"),
    ppm("monitor_ppm", "The monitor's median"),
    column("bias_ppm", NUMBER, "Monitor minus lab", unit="ppm"),
    column("bias_percent", NUMBER, "The same, of the lab's value", unit="%", optional=True),
)


def _days_to(name: str, limit: str) -> list[Column]:
    return [
        column(
            name, INTEGER, f"The days to {limit}, by the median; 0 if over, empty if not in sight", optional=True, low=0
        ),
        column(f"{name}_earliest", INTEGER, "The start of their 80% range", optional=True, low=0),
        column(f"{name}_latest", INTEGER, "The end of their 80% range; empty if not in sight", optional=True, low=0),
    ]


def _next_limit() -> list[Column]:
    return [
        column("limit_gas", TEXT, "The gas forecast to reach a limit first", optional=True),
        ppm("next_limit_ppm", "That limit", optional=True),
        *_days_to("days_to_limit", "that limit"),
    ]


def _upper_limit() -> list[Column]:
    return [
        column(
            "upper_gas", TEXT, "Of the gases that can set act, the one to reach its upper limit first", optional=True
        ),
        ppm("upper_limit_ppm", "That upper limit", optional=True),
        *_days_to("days_to_upper_limit", "any of their upper limits"),
        *(
            column(name, NUMBER, f"The chance of reaching one within {days} days", optional=True, low=0, high=1)
            for name, days in CHANCE_DAYS.items()
        ),
    ]


OUTLOOKS = table(
    "outlooks",
    "How long each monitored unit has, by its forecast's paths",
    *_day_and_unit(),
    *_next_limit(),
    *_upper_limit(),
)

RANKINGS = table(
    "rankings",
    "Each day's order of attention, with as much of the outlook as needs no forecast",
    *_day_and_unit(),
    column("rank", INTEGER, "1 needs attention first", low=1),
    # Copied, so that a rank is never seen beside a verdict that a rerun has just replaced.
    *like(DIAGNOSES, "status", "fault", "probability", "fault_set", "reason", "gas", "value_ppm", "limit_ppm"),
    *like(DIAGNOSES, "standard", "gassing", "severity", "sampled_on"),
    column("monitor_state", TEXT, "As in monitor_health"),
    column("criticality", INTEGER, "From the unit registry", optional=True),
    column("change", TEXT, "worse, better, new fault, no data, data again or new; empty if none", optional=True),
    column("previous_status", INTEGER, "The status on the day before", optional=True),
    column("action", TEXT, "The recommended action"),
    column("resample_by", DAY, "When the next lab sample is due"),
    *_next_limit(),
    *like(DIAGNOSES, "rule", "act_since", "risk", "onset_on", "onset_earliest", "onset_latest", "onset_gas"),
    *like(DIAGNOSES, "rate_ppm_per_day", "rate_error_ppm_per_day"),
    *_upper_limit(),
    column("outlook_on", DAY, "The day whose forecast gives the outlook; empty if none does", optional=True),
    *like(DIAGNOSES, "family", "family_probability"),
)

FLEET_RANKING = view(
    "fleet_ranking",
    "Each day's order of attention, with what to do and how long there is",
    *like(RANKINGS),
)

FLEET_STATUS = view(
    "fleet_status",
    "The ranked fleet on the newest day. Its `change` is against what the journal had shown before this morning",
    *like(FLEET_RANKING),
)

ALARM_CONDITIONS = table(
    "alarm_conditions",
    "What would open an alarm, or keep one open, on each day",
    *_day_and_unit(),
    column("cause", TEXT, "The alarm's cause", key=True),
    column("severity", INTEGER, "2 or 3 opens an alarm; 0 only keeps it open", allowed=(0, 2, 3)),
    column("excess", NUMBER, "The value as a multiple of its limit", low=0),
    column("message", TEXT, "In plain words", optional=True),
    column("lingers_days", INTEGER, "How long the alarm stays open after this day", low=0),
    *like(JOURNAL, "rose_on"),
)

ALARM_UPDATES = table(
    "alarm_updates",
    "Each opening, worsening, easing and closing of an alarm",
    unit_id(),
    column(
        "cause",
        TEXT,
        "A rule's alarm, composite gas, oil, oil paper, monitor and its state, or bad batch (of meters)",
        key=True,
    ),
    column("opened_on", DAY, "The day on which the episode opened", key=True),
    column("day", DAY, "The day of this update", key=True),
    column("change", TEXT, "opened, worsened, eased or closed", allowed=("opened", "worsened", "eased", "closed")),
    column("severity", INTEGER, "2 watch or 3 act; empty on closing", optional=True, allowed=(2, 3)),
    column("excess", NUMBER, "The value as a multiple of its limit", optional=True, low=0),
    column("message", TEXT, "In plain words", optional=True),
    *like(JOURNAL, "rose_on"),
    published=True,
)

ALARMS = view(
    "alarms",
    "One episode per unit and cause",
    *like(ALARM_UPDATES, "unit_id", "cause", "opened_on"),
    column("closed_on", DAY, "The day on which it closed; empty while open", optional=True),
    column("severity", INTEGER, "2 watch or 3 act: the present one while it is open, then the worst that it reached"),
    column("worsened_on", DAY, "The last day on which it got worse", optional=True),
    column("message", TEXT, "From its opening, or its last worsening or easing"),
    column("state", TEXT, "new (also after worsening), acknowledged, shelved or closed"),
    *like(ALARM_ACTIONS, "shelved_until", "comment"),
    column("author", TEXT, "Who answered it last", optional=True),
    column("worst_severity", INTEGER, "The worst so far"),
)
