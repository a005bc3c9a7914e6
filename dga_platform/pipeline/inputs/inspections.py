"""An inspection that found a fault, with the gases from before it, is a labelled case."""

from typing import Any

import pandas as pd

from dga_platform.events import TREATMENTS
from dga_platform.gases import FAULT_GASES, MAX_PPM, ppm_columns
from dga_platform.intake.cases import cases_of, fault_of
from dga_platform.monitoring.gas_limits import with_equipment_facts
from dga_platform.pipeline.corrected import read_corrected, read_corrections, read_events
from dga_platform.pipeline.inputs.import_log import Import
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.warehouse.tables.intake import READINGS

LONGEST_WAIT = pd.Timedelta(days=365)
SOURCE = "own inspection"


def inspected_cases(load: Import, events: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    """As `cases_of` gives them. A case is dated by its inspection, before which nobody knew its label."""
    findings = read_corrections(load.transaction).renamed(events.dropna(subset="finding"))
    equipment = with_equipment_facts(registry_entries(load.transaction, findings.unit_id))
    cases = []
    for event, is_mineral_tank in zip(findings.itertuples(), equipment.is_mineral_tank, strict=True):
        gases = _gases_before(load, event)
        reasons = {
            f"{event.finding!r} is no fault's name or code": not fault_of(labels.get(event.finding, event.finding)),
            "the diagnoser learns from tanks of mineral oil only": not is_mineral_tank,
            "no sample of the year before, and since the last treatment, has all five gases": gases is None,
        }
        reason = next((reason for reason, holds in reasons.items() if holds), None)
        outcome = f"makes no labelled case: {reason}" if reason else "is now a labelled case"
        load.summary.notes.append(f"the finding in {event.unit_id} on {event.day:%F} {outcome}")
        if gases is not None and not reason:
            cases.append({**gases, "unit_id": event.unit_id, "sampled_on": event.day, "fault": event.finding})
    if not cases:
        return pd.DataFrame()
    found = cases_of(pd.DataFrame(cases).assign(source=SOURCE, problem=None), labels)
    return found[found.problem.isna()]


def _gases_before(load: Import, event: Any) -> dict[str, float] | None:
    """The median of the newest day with all five gases; on that day the lab's, if there is one."""
    workspace, reading = load.workspace, READINGS.c
    work = read_events(load.transaction, [event.unit_id], event.day - pd.Timedelta(days=1), [*TREATMENTS, "repair"])
    since = max([event.day - LONGEST_WAIT, *(work.day + pd.Timedelta(days=1))])
    # A sample of the same day may be from after the tank was opened.
    before = reading.sampled_at >= workspace.start_of(since), reading.sampled_at < workspace.start_of(event.day)
    rows = read_corrected(workspace, load.transaction, READINGS, [event.unit_id], *before, reading.quality.is_(None))
    gases = rows[ppm_columns(FAULT_GASES)]
    rows = rows[((gases >= 0) & (gases <= MAX_PPM)).all(axis=1) & (gases > 0).any(axis=1)]
    newest = rows[rows.day == rows.day.max()]
    by_lab = newest[newest.source == "lab"]
    return (by_lab if len(by_lab) else newest)[ppm_columns()].median().to_dict() if len(newest) else None
