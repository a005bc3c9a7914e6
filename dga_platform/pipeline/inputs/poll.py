"""One round of the IEC 61850 devices."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.intake.devices import Polled, poll_devices
from dga_platform.intake.fields import QUANTITY_COLUMNS
from dga_platform.intake.gas_rows import with_columns
from dga_platform.pipeline.inputs.import_log import Import, Summary, importing
from dga_platform.pipeline.inputs.import_readings import FROM_DEVICES, load_readings
from dga_platform.warehouse.tables.intake import DEVICE_STATES
from dga_platform.workspace import Workspace


def poll(workspace: Workspace) -> tuple[list[Polled], Summary]:
    """Reads every device at once, and only then opens the warehouse."""
    polled = list(poll_devices(workspace.settings.devices))
    summary = Summary("IEC 61850 devices")
    readings = pd.DataFrame([reading for each in polled for reading in each.readings])
    with importing(workspace, "readings", summary, is_routine=True) as load:
        if len(readings):
            readings = with_columns(readings, **dict.fromkeys(QUANTITY_COLUMNS, "float"))
            readings = readings.astype({"device_flags": "str", "quality": "str"})
            load_readings(load, [readings.assign(source="monitor", problem=None)], versioned=FROM_DEVICES)
        _record_states(load, polled)
    return polled, summary


def _record_states(load: Import, polled: list[Polled]) -> None:
    today, states, rows = load.workspace.today(), DEVICE_STATES.c, []
    for each in polled:
        device = each.device
        units = [reading["unit_id"] for reading in each.readings] or _last_units(load, device.name)
        for unit in dict.fromkeys(units or device.units.values() or [device.name]):
            rows.append({"unit_id": unit, "day": today, "device": device.name, "problem": each.problem})
    load.transaction.delete(
        DEVICE_STATES, states.device.in_([each.device.name for each in polled]), states.day == today.date()
    )
    load.transaction.insert(DEVICE_STATES, pd.DataFrame(rows))


def _last_units(load: Import, device: str) -> list[str]:
    """A device that does not answer cannot say which units it watches."""
    states = DEVICE_STATES.c
    last_day = sa.select(sa.func.max(states.day)).where(states.device == device).scalar_subquery()
    found = load.transaction.rows(sa.select(states.unit_id).where(states.device == device, states.day == last_day))
    return [row.unit_id for row in found]
