"""The stage that publishes what each unit is, and how its oil and paper stand."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.oil_condition import OilRecord, graded_results, oil_condition
from dga_platform.monitoring.service import replaced_on, retired_on
from dga_platform.pipeline.corrected import read_events
from dga_platform.pipeline.progress import PROMPT, progress_of
from dga_platform.pipeline.stage import Metadata, Run, stage
from dga_platform.pipeline.transformers.assessment_inputs import known_units, read_oil_results
from dga_platform.pipeline.transformers.series_reads import unit_chunks
from dga_platform.standards.oil import POOR
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.equipment import COMPARTMENTS, OIL_CONDITION, OIL_RESULTS
from dga_platform.warehouse.tables.intake import (
    CORRECTIONS,
    DEVICE_STATES,
    EVENTS,
    MEASUREMENTS,
    READINGS,
    UNIT_SOURCES,
    UNITS,
)
from dga_platform.warehouse.tables.series import SEEN_UNITS

TABLES = [COMPARTMENTS, OIL_RESULTS, OIL_CONDITION]


@stage(
    reads=[READINGS, MEASUREMENTS, UNIT_SOURCES, UNITS, EVENTS, CORRECTIONS, DEVICE_STATES, SEEN_UNITS],
    writes=TABLES,
    is_optional=True,
)
def oil_and_paper(run: Run) -> Metadata:
    """Each unit's kind and fluid, every oil test with its grade, and the newest of each property with its trend, its
    action and the paper's degree of polymerisation."""
    # The prompt path has shown today's results, which closing yesterday must not take back.
    day = max(run.horizon, progress_of(run.warehouse, PROMPT).through or run.horizon).as_unit("us")
    with run.warehouse.write() as transaction:
        transaction.lock("oil")
        units = known_units(transaction, pd.DatetimeIndex([day]))
        chunks = unit_chunks(units.unit_id, days=1)
        parts = [_of_units(run, transaction, units[units.unit_id.isin(chunk)], day) for chunk in chunks]
        frames = [_joined([part[at] for part in parts], table) for at, table in enumerate(TABLES)]
        for table, frame in zip(TABLES, frames, strict=True):
            run.bring_up_to_date(transaction, table, frame)
    _, results, condition = frames
    return {"oil tests": len(results), "units with poor oil": condition.unit_id[condition.grade == POOR].nunique()}


def _of_units(run: Run, reader: Reader, units: pd.DataFrame, day: pd.Timestamp) -> Sequence[pd.DataFrame]:
    unit_ids, units = units.unit_id.tolist(), units.assign(day=day)
    record = OilRecord(read_oil_results(run.workspace, reader, unit_ids, day), read_events(reader, unit_ids, day))
    units = units.assign(
        transformer=units.unit_id.map(transformer_of),
        retired_on=retired_on(units, record.events),
        replaced_on=replaced_on(units, record.events),
    )
    if record.results.empty:
        return units, pd.DataFrame(), pd.DataFrame()
    graded = graded_results(record, units.set_index("unit_id"), run.settings.limits)
    return units, graded, oil_condition(graded, units[units.retired_on.isna()], record.events)


def _joined(frames: list[pd.DataFrame], table: sa.Table) -> pd.DataFrame:
    return pd.concat([*filter(len, frames)] or [pd.DataFrame()], ignore_index=True).reindex(columns=table.c.keys())
