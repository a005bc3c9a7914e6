"""What comes with readings besides gases: measurements, each sample's details, and the unit's fluid."""

import pandas as pd

from dga_platform.fluids import UNKNOWN_FLUID
from dga_platform.intake.measurements import DETAILS, LEFT_OUT, stated_fluids
from dga_platform.intake.versions import contradicted
from dga_platform.pipeline.inputs.import_log import Import
from dga_platform.pipeline.inputs.versioned import Versioned
from dga_platform.quantities import QUANTITIES
from dga_platform.warehouse.changes import record_changes
from dga_platform.warehouse.tables.intake import MEASUREMENTS, SAMPLE_DETAILS, UNITS

SAMPLE = ["unit_id", "sampled_at", "source"]
STORED_MEASUREMENTS = Versioned.of(MEASUREMENTS, [], ["value"])
STORED_DETAILS = Versioned.of(SAMPLE_DETAILS, DETAILS, [])
# The order is that of the bits in `inherited`: add to the end.
_UNIT_FACTS = ["site", "kv", "commissioned_on", "oil_mass_t", "preservation", "fluid", "tap_changer", "criticality"]
STORED_UNITS = Versioned.of(UNITS, [*_UNIT_FACTS, "kind"], [])
ANY_UNIT_CHANGED = pd.DataFrame({"first_day": [pd.NaT]})


def store_measurements(load: Import, rows: pd.DataFrame) -> pd.DataFrame:
    """Returns SAMPLE and `quantity` for each value that is new or corrected; a detail has no quantity."""
    changed = [rows[SAMPLE][:0].assign(quantity=pd.Series(dtype="str"))]
    if quantities := [name for name in QUANTITIES if name in rows]:
        values = rows.melt([*SAMPLE, "sheet", "line"], quantities, "quantity").dropna(subset="value")
        load.note_replaced(contradicted(values, STORED_MEASUREMENTS.identity))
        changed += [_store(load, STORED_MEASUREMENTS, values)[[*SAMPLE, "quantity"]]] if len(values) else []
    if details := [name for name in DETAILS if name in rows]:
        described = rows.loc[rows[details].notna().any(axis=1), [*SAMPLE, *details]]
        changed += [_store(load, STORED_DETAILS, described)[SAMPLE]] if len(described) else []
    if LEFT_OUT in rows and len(bad := rows.dropna(subset=LEFT_OUT)):
        load.summary.notes.append(
            f"{len(bad):,} rows were loaded without one of their values, such as line {bad['line'].iloc[0]}: "
            + bad[LEFT_OUT].iloc[0]
        )
    return pd.concat(changed, ignore_index=True)


def store_fluids(load: Import, rows: pd.DataFrame) -> None:
    """Into the registry."""
    if "fluid" not in rows or (fluids := stated_fluids(rows)).empty:
        return
    before = STORED_UNITS.stored(load.transaction, fluids).set_index("unit_id").fluid.reindex(fluids["unit_id"]).array
    is_unknown = fluids["fluid"] == UNKNOWN_FLUID.name
    for word in fluids["word"][is_unknown].unique()[:3]:
        load.summary.notes.append(f"the fluid {word!r} is not known; give it in the registry")
    # A word that is not understood must not displace what the registry knows.
    fluids = fluids.assign(before=before)[~is_unknown | pd.isna(before)]
    for unit in fluids[fluids["before"].notna() & (fluids["before"] != fluids["fluid"])].head(3).itertuples():
        load.summary.notes.append(f"the fluid of {unit.unit_id} is now {unit.fluid}; the registry had {unit.before}")
    if len(fluids) and len(_store(load, STORED_UNITS, fluids[["unit_id", "fluid"]])):
        record_changes(load.transaction, "units", ANY_UNIT_CHANGED)


def _store(load: Import, versioned: Versioned, rows: pd.DataFrame) -> pd.DataFrame:
    return versioned.store(load.transaction, load.id, rows, versioned.stored(load.transaction, rows))[1]
