"""The kinds of event in the maintenance log, by what they do to a verdict."""

# Another transformer has taken the place and the name.
REPLACED = "replaced"
# These take gas out of the oil.
TREATMENTS = ("degassing", "oil change", "filtering", "reclamation", REPLACED)
RECALIBRATION = "recalibration"
# These start a baseline: no rise is measured across one.
RESTARTS = (*TREATMENTS, RECALIBRATION)
CLEARED = "cleared"
# These say that a person has dealt with the gas found so far.
REVIEWS = ("repair", CLEARED, REPLACED)
INSPECTION = "inspection"
RETIRED, RETURNED = "retired", "returned"
# These are about a whole transformer if they name one. Other work on it is work on its tanks.
LIFE_EVENTS = (RETIRED, RETURNED, REPLACED)
EVENT_KINDS = tuple(dict.fromkeys((*RESTARTS, *REVIEWS, INSPECTION, *LIFE_EVENTS)))
