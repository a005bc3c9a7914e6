"""What each unit is, how its oil and paper stand, and the fleet by transformer and site."""

from dga_platform.equipment import KINDS
from dga_platform.fluids import FLUIDS
from dga_platform.quantities import OIL_TESTS
from dga_platform.standards.oil import GRADES
from dga_platform.warehouse.schema import DAY, INTEGER, NUMBER, TEXT, Column, column, like, table, unit_id, view

COMPARTMENTS = table(
    "compartments",
    "Each unit as it is judged on the newest day run, retired ones included",
    unit_id(),
    column("transformer", TEXT, "The part of its id before the first /"),
    column("kind", TEXT, "From the registry, else from its name", allowed=tuple(KINDS)),
    column("fluid", TEXT, "From the registry or an export; mineral if neither says", allowed=tuple(FLUIDS)),
    column("site", TEXT, "Where it stands", optional=True),
    column("retired_on", DAY, "The day since which it is out of service", optional=True),
    column("replaced_on", DAY, "The last day on which another transformer took its name", optional=True),
    published=True,
)

OIL_RESULTS = table(
    "oil_results",
    "Each lab test of oil or paper, with its grade",
    unit_id(),
    column("day", DAY, "The day sampled", key=True),
    column("quantity", TEXT, "The test", key=True, allowed=tuple(OIL_TESTS)),
    column("property", TEXT, "What it shows: breakdown, water, acidity and so on"),
    column("method", TEXT, "Its method and gap, or its temperature", optional=True),
    column("value", NUMBER, "The worst result of the day", low=0),
    column("unit", TEXT, "The unit of the value and the limits"),
    column("grade", TEXT, "good, fair or poor; empty where no limit applies", optional=True, allowed=GRADES),
    column("good_limit", NUMBER, "A result as good as this is good", optional=True, low=0),
    column("poor_limit", NUMBER, "A result worse than this is poor", optional=True, low=0),
    column("standard", TEXT, "Where the limits come from", optional=True),
    column("oil_temperature_c", NUMBER, "The oil's temperature at sampling", unit="°C", optional=True),
    column("saturation_percent", NUMBER, "For water, its share of saturation then", unit="%", optional=True, low=0),
    column("dp_low", INTEGER, "For furfural, the paper's least degree of polymerisation", optional=True, low=0),
    column("dp_high", INTEGER, "The most, by three models", optional=True, low=0),
    column("note", TEXT, "What was assumed, or why there is no grade", optional=True),
    published=True,
)

OIL_CONDITION = table(
    "oil_condition",
    "The oil and paper of each unit in service, by the newest result for each property",
    unit_id(),
    column("property", TEXT, "breakdown, water, acidity and so on", key=True),
    column("sampled_on", DAY, "The day sampled"),
    column("quantity", TEXT, "The test; of several on that day, the one with the worst grade"),
    *like(OIL_RESULTS, *OIL_RESULTS.c.keys()[OIL_RESULTS.c.keys().index("method") :]),
    column("previous_value", NUMBER, "The same test's result before, since the last treatment", optional=True),
    column("change_per_year", NUMBER, "The slope through up to five such results", optional=True),
    column("trend", TEXT, "worsening, steady or improving", optional=True),
    column("action", TEXT, "The recommended action"),
    published=True,
)


def _totals() -> list[Column]:
    return [
        column("day", DAY, "The newest day run"),
        column("rank", INTEGER, "The rank of the unit that needs attention first"),
        column("status", INTEGER, "The worst status; empty if the rest is routine but a unit has none", optional=True),
        column("units", INTEGER, "The units in service"),
        column("units_at_act", INTEGER, "Those at act"),
        column("units_at_watch", INTEGER, "Those at watch"),
        column("units_without_data", INTEGER, "Those with no status"),
        column("units_with_poor_oil", INTEGER, "Those with a poor grade in oil_condition"),
    ]


TRANSFORMER_STATUS = view(
    "transformer_status",
    "fleet_status, rolled up from compartments to each transformer",
    column("transformer", TEXT, "The transformer", key=True),
    *like(COMPARTMENTS, "site"),
    *_totals(),
    column("leading_unit", TEXT, "The first of its units with the worst status"),
    column("fault", TEXT, "That unit's fault", optional=True),
    column("reason", TEXT, "That unit's reason"),
)

SITE_STATUS = view(
    "site_status",
    "transformer_status, rolled up to each site. Transformers with no site share one row",
    *like(COMPARTMENTS, "site"),
    column("transformers", INTEGER, "The transformers in service"),
    *_totals(),
)
