"""The stage that publishes each lab history as a whole."""

from collections.abc import Iterable

import pandas as pd
import sqlalchemy as sa

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.monitoring import gas_produced
from dga_platform.monitoring.gas_limits import with_equipment_facts
from dga_platform.monitoring.lab_history import LabHistories
from dga_platform.monitoring.naming import name_mixes
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.pipeline.transformers.assessment_inputs import read_lab, read_reviews
from dga_platform.pipeline.transformers.fault_model import FAULT_VERDICT, load_diagnoser
from dga_platform.pipeline.transformers.series_reads import unit_chunks
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.standards.limits import limits_for
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.cases import TRAINING_CASES
from dga_platform.warehouse.tables.intake import CORRECTIONS, EVENTS, UNITS
from dga_platform.warehouse.tables.lab import GASSING_EVENTS, LAB_SAMPLES, LAB_TRENDS, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.series import BASELINE_STARTS
from dga_platform.workspace import Workspace


@stage(
    reads=[LAB_SAMPLES, SUSPECT_SAMPLES, BASELINE_STARTS, EVENTS, UNITS, CORRECTIONS, TRAINING_CASES, FAULT_VERDICT],
    writes=[LAB_TRENDS, GASSING_EVENTS],
    is_optional=True,
)
def lab_trends(run: Run) -> Metadata:
    """For every lab sample, the rates with their errors and the gas produced so far; and each gassing event, diagnosed
    on its own increment."""
    sampled = sa.select(LAB_SAMPLES.c.unit_id).distinct()
    with run.warehouse.snapshot() as reader:
        trends, events = histories_on(run.workspace, reader, reader.read(sampled).unit_id, run.horizon)
    with run.warehouse.write() as transaction:
        run.bring_up_to_date(transaction, LAB_TRENDS, trends)
        run.bring_up_to_date(transaction, GASSING_EVENTS, events)
    return {"gassing events": len(events)}


def histories_on(
    workspace: Workspace, reader: Reader, unit_ids: Iterable[str], day: pd.Timestamp
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of `lab_trends` and `gassing_events` for units that have lab samples, as known at the end of `day`."""
    parts = [_of_units(workspace, reader, chunk, day) for chunk in unit_chunks(unit_ids, days=1)]
    if not parts:
        return pd.DataFrame(), pd.DataFrame()
    trends, events = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    return trends, _with_faults(workspace, reader, events, day)


def _of_units(
    workspace: Workspace, reader: Reader, unit_ids: list[str], day: pd.Timestamp
) -> tuple[pd.DataFrame, pd.DataFrame]:
    asked = pd.DataFrame({"unit_id": unit_ids, "day": day.as_unit("us")})
    lab = LabHistories(read_lab(reader, unit_ids, day), read_reviews(reader, unit_ids, day), asked)
    units = lab.samples[["unit_id"]].join(registry_entries(reader, lab.samples.unit_id))
    limits = limits_for(units, workspace.settings.limits)
    produced = gas_produced.production(lab, limits.lab_detection)
    return gas_produced.lab_trends(lab, produced, limits), gas_produced.gassing_events(lab, produced, limits)


def _with_faults(workspace: Workspace, reader: Reader, events: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """A tap changer that switches in oil is always making gas, and has no events."""
    events = with_equipment_facts(events.join(registry_entries(reader, events.unit_id)[["kind", "fluid"]]))
    events = events[~events.switches_in_oil]
    detection = limits_for(events, workspace.settings.limits).lab_detection
    diagnoser = load_diagnoser(workspace.warehouse, day) if len(events) else None
    return events.join(name_mixes(events[ppm_columns(FAULT_GASES)], events, diagnoser, detection))
