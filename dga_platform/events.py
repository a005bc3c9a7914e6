"""The kinds of event in the maintenance log, by what they do to a verdict."""

TREATMENTS = ("degassing", "oil change")
RECALIBRATION = "recalibration"
# These start a baseline: no rise is measured across one.
RESTARTS = (*TREATMENTS, RECALIBRATION)
CLEARED = "cleared"
# These say that a person has dealt with the gas found so far.
REVIEWS = ("repair", CLEARED)
