"""The stage that publishes each lab history as a whole."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform.monitoring import gas_produced
from dga_platform.monitoring.compartment_faults import compartment_faults
from dga_platform.monitoring.gas_limits import with_equipment_facts
from dga_platform.monitoring.lab_history import LabHistories
from dga_platform.monitoring.naming import name_mixes
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.pipeline.transformers.assessment_inputs import read_lab, read_reviews
from dga_platform.pipeline.transformers.fault_model import FAULT_VERDICT, load_diagnoser
from dga_platform.pipeline.transformers.history import unit_chunks
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.standards.limits import limits_for
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.cases import TRAINING_CASES
from dga_platform.warehouse.tables.intake import CORRECTIONS, EVENTS, UNITS
from dga_platform.warehouse.tables.lab import GASSING_EVENTS, LAB_SAMPLES, LAB_TRENDS, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.series import BASELINE_STARTS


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
        parts = [_of_units(run, reader, chunk) for chunk in unit_chunks(reader.read(sampled).unit_id, days=1)]
        trends, events = (
            (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True)) if parts else [pd.DataFrame()] * 2
        )
        events = _with_faults(run, reader, events) if parts else events
    with run.warehouse.write() as transaction:
        run.bring_up_to_date(transaction, LAB_TRENDS, trends)
        run.bring_up_to_date(transaction, GASSING_EVENTS, events)
    return {"gassing events": len(events)}


def _of_units(run: Run, reader: Reader, unit_ids: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    asked = pd.DataFrame({"unit_id": unit_ids, "day": run.horizon.as_unit("us")})
    lab = LabHistories(read_lab(reader, unit_ids, run.horizon), read_reviews(reader, unit_ids, run.horizon), asked)
    limits = limits_for(
        lab.samples[["unit_id"]].join(registry_entries(reader, lab.samples.unit_id)), run.settings.limits
    )
    produced = gas_produced.production(lab, limits.lab_detection)
    return gas_produced.lab_trends(lab, produced, limits), gas_produced.gassing_events(lab, produced, limits)


def _with_faults(run: Run, reader: Reader, events: pd.DataFrame) -> pd.DataFrame:
    """A tap changer that switches in oil is always making gas, and has no events."""
    events = with_equipment_facts(events.join(registry_entries(reader, events.unit_id)[["kind", "fluid"]]))
    events = events[~events.switches_in_oil]
    detection, is_tank = limits_for(events, run.settings.limits).lab_detection, events.is_mineral_tank.to_numpy()
    diagnoser = load_diagnoser(run.warehouse, run.horizon) if is_tank.any() else None
    of_tanks = name_mixes(events.loc[is_tank, ppm_columns(FAULT_GASES)], diagnoser, detection[is_tank])
    return events.join(pd.concat([of_tanks, compartment_faults(events[~is_tank], detection[~is_tank])]))
