"""Lab histories as a whole, through the newest day run."""

from dga_platform.gases import FAULTS, GASES
from dga_platform.warehouse.schema import (
    DAY,
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    Column,
    column,
    gas_columns,
    ppm,
    table,
    unit_id,
)


def rate_columns(prefix: str, description: str) -> list[Column]:
    return [
        column(f"{prefix}rate_ppm_per_year", NUMBER, description, unit="ppm/year", optional=True),
        column(f"{prefix}rate_error_ppm_per_year", NUMBER, "Half of its 95% range", unit="ppm/year", optional=True),
    ]


LAB_SAMPLES = table(
    "lab_samples",
    "Each unit's lab result for a day, as it is judged",
    unit_id(),
    column("day", DAY, "The day sampled", key=True),
    column("bottles", INTEGER, "The results of that day", low=1),
    *gas_columns("The highest {gas} among them; 0 if below the detection limit"),
    *gas_columns("The lowest {gas} among them", ("o2", "n2")),
    published=True,
)

SUSPECT_SAMPLES = table(
    "suspect_samples",
    "Lab samples that may not show the oil as it is. They can raise a status, but are no baseline and clear nothing",
    unit_id(),
    column("day", DAY, "The day sampled", key=True),
    column(
        "flag",
        TEXT,
        "air, bubble, gas loss, odd bottle, swapped, copied, lab batch, bottles disagree or impossible",
        key=True,
    ),
    column("reason", TEXT, "Why, in plain words"),
    column("known_on", DAY, "The day on which the flag could first be set"),
    column("lifted_on", DAY, "The day on which a later sample bore it out; empty while it stands", optional=True),
    published=True,
)

LAB_TRENDS = table(
    "lab_trends",
    "Each gas of each lab sample, against the trusted samples before it",
    unit_id(),
    column("day", DAY, "The day sampled", key=True),
    column("gas", TEXT, "The gas", key=True, allowed=GASES),
    ppm("ppm", "Its level"),
    column("is_suspect", FLAG, "Whether a flag in suspect_samples stands; such a sample has no rates"),
    *rate_columns("last_", "The rate since the sample before"),
    *rate_columns("", "The long-run rate: the slope through up to five years and at least three samples"),
    column("produced_ppm", NUMBER, "The first level and every sure rise since, whatever was lost", unit="ppm", low=0),
    published=True,
)

GASSING_EVENTS = table(
    "gassing_events",
    "Each run of lab samples over which a fault gas was being made",
    unit_id(),
    column("started_on", DAY, "The last sample before the rise", key=True),
    column("ended_on", DAY, "The last sample that showed more"),
    column("is_ongoing", FLAG, "Whether that is the newest trusted sample"),
    *gas_columns("The rise in {gas}; 0 if within the lab's scatter"),
    column("energy_kj_per_kl", NUMBER, "The normalised energy intensity of that gas", unit="kJ/kL", low=0),
    column("fault", TEXT, "The fault that it points to; empty if none can be named", optional=True, allowed=FAULTS),
    column("probability", NUMBER, "Of that fault; empty where no model names it", optional=True, low=0, high=1),
    column("fault_set", TEXT, "The likely faults, joined by |", optional=True),
    published=True,
)
