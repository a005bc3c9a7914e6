"""Which days and units `dga tune` and `dga evaluate forecast` work on."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.units import transformer_of
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.series import BASELINE_STARTS, CLEANED_DAYS

_DAYS = CLEANED_DAYS.c
_MEASURED = (_DAYS.source == "monitor") & (_DAYS.trusted > 0) & _DAYS.superseded_on.is_(None)


def newest_monitor_day(reader: Reader, unit_ids: Sequence[str] = ()) -> pd.Timestamp:
    query = sa.select(sa.func.max(_DAYS.day)).where(_MEASURED)
    day = reader.scalar(query.where(_DAYS.unit_id.in_(unit_ids)) if unit_ids else query)
    if day is None:
        of = f" of {', '.join(unit_ids)}" if unit_ids else ""
        raise UserError(f"there are no cleaned monitor readings{of}: `dga import readings` and `dga run` make them")
    return pd.Timestamp(day)


def chosen_units(reader: Reader, named: Sequence[str], count: int, last: pd.Timestamp, days: int) -> list[str]:
    """The named units; else the `count` with the fullest unbroken record, from different transformers if possible."""
    first = (last - pd.Timedelta(days=days - 1)).date()
    starts = BASELINE_STARTS.c
    restarted = sa.exists().where(starts.unit_id == _DAYS.unit_id, starts.day > _DAYS.day, starts.day <= last.date())
    query = sa.select(_DAYS.unit_id, sa.func.count().label("days")).group_by(_DAYS.unit_id)
    record = reader.read(query.where(_MEASURED, _DAYS.day.between(first, last.date()), ~restarted))
    if missing := sorted(set(named) - set(record.unit_id)):
        raise UserError(f"no monitor readings of {', '.join(missing)} from {first} to {last:%F}")
    if named or record.empty:
        return sorted(set(named))
    record = record.sort_values(["days", "unit_id"], ascending=[False, True])
    record["phase"] = record.groupby(record.unit_id.map(transformer_of)).cumcount()
    record["is_short"] = record.days < 0.8 * record.days.max()
    return sorted(record.sort_values(["is_short", "phase"], kind="stable").unit_id[:count])
