"""Reads lab samples, oil tests and people's corrections for the units' stories."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.corrections import OF_UNITS
from dga_platform.pipeline.corrected import origins, read_corrected, read_corrections
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.equipment import OIL_CONDITION, OIL_RESULTS
from dga_platform.warehouse.tables.intake import READINGS, SAMPLE_DETAILS
from dga_platform.workspace import Workspace

SAMPLE = ["unit_id", "sampled_at"]
SET_ASIDE = "set aside or reassigned by a person"


def read_bottles(
    reader: Reader, workspace: Workspace, unit_ids: Sequence[str], through: pd.Timestamp | None
) -> pd.DataFrame:
    """Every lab sample, with the lab's words. One that a person has taken from the unit is marked so."""
    corrections = read_corrections(reader)
    own = READINGS.c.unit_id.in_(origins(reader, corrections, unit_ids)), READINGS.c.source == "lab"
    received = reader.read(sa.select(READINGS).where(*own))
    received["day"] = workspace.day_of(received.sampled_at)
    taken = corrections.renamed(received).assign(quality=SET_ASIDE)
    bottles = pd.concat([corrections.applied(received), taken]).drop_duplicates(SAMPLE)
    said = read_corrected(workspace, reader, SAMPLE_DETAILS, unit_ids, SAMPLE_DETAILS.c.source == "lab")
    bottles = bottles.merge(said[[*SAMPLE, "lab", "sample_number", "comment"]].drop_duplicates(SAMPLE), how="left")
    is_wanted = bottles.unit_id.isin(unit_ids) & (through is None or bottles.day <= through)
    return bottles[is_wanted].sort_values(SAMPLE)


def read_oil(reader: Reader, unit_ids: Sequence[str], day: pd.Timestamp, *, is_past: bool) -> pd.DataFrame:
    """Rows of `oil_condition`. For a past day, the results known then, with no trend or action."""
    if not is_past:
        return reader.read(sa.select(OIL_CONDITION).where(OIL_CONDITION.c.unit_id.in_(unit_ids)))
    known = sa.select(OIL_RESULTS).where(OIL_RESULTS.c.unit_id.in_(unit_ids), OIL_RESULTS.c.day <= day.date())
    results = reader.read(known.order_by(OIL_RESULTS.c.day)).drop_duplicates(["unit_id", "quantity"], keep="last")
    return results.rename(columns={"day": "sampled_on"}).reindex(columns=OIL_CONDITION.c.keys())


def read_corrections_of(reader: Reader, workspace: Workspace, unit_ids: Sequence[str]) -> pd.DataFrame:
    """Under each unit that they bear on, with `when` they were recorded."""
    corrections = read_corrections(reader)
    rows = corrections.rows.assign(named=corrections.rows.unit_id, when=workspace.day_of(corrections.rows.recorded_at))
    receivers = rows[rows.to_unit.notna() & ~rows.action.isin(OF_UNITS)]
    rows = corrections.renamed(pd.concat([rows, receivers.assign(unit_id=receivers.to_unit)]))
    return rows[rows.unit_id.isin(unit_ids)]
