"""The lists that the terminal, the workbook and the report share."""

import difflib

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.report.plan import samples_due
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.equipment import OIL_CONDITION
from dga_platform.warehouse.tables.intake import UNITS
from dga_platform.warehouse.tables.monitoring import ALARMS, FLEET_STATUS, RANKINGS
from dga_platform.warehouse.tables.sampling import SAMPLE_PLAN
from dga_platform.workspace import Workspace

MOST_SUGGESTED = 8


def newest_ranked_day(reader: Reader) -> pd.Timestamp | None:
    newest = reader.scalar(sa.select(sa.func.max(RANKINGS.c.day)))
    return newest and pd.Timestamp(newest)


def require_ranking(reader: Reader) -> pd.Timestamp:
    if (day := newest_ranked_day(reader)) is None:
        raise UserError("no transformer has been ranked yet: use `dga import readings FILE`, then `dga run`")
    return day


def read_ranking(reader: Reader) -> pd.DataFrame:
    fleet = _with_sites(reader, reader.read(sa.select(FLEET_STATUS).order_by(FLEET_STATUS.c.rank)))
    first = ["rank", "unit_id", "site", "status", "fault", "change", "reason", "action", "resample_by"]
    return fleet[[*first, *fleet.columns.drop(first)]]


def read_alarms(reader: Reader, *, everything: bool) -> pd.DataFrame:
    """Those that are open and not shelved, unless `everything`; the unanswered and severe first."""
    alarm = ALARMS.c
    query = sa.select(ALARMS).order_by(
        alarm.state == "closed", alarm.state != "new", alarm.severity.desc(), alarm.opened_on.desc(), alarm.unit_id
    )
    wanted = query if everything else query.where(alarm.state.in_(["new", "acknowledged"]))
    return _with_sites(reader, reader.read(wanted))


def read_plan(reader: Reader, workspace: Workspace, ahead_days: int | None = None) -> pd.DataFrame:
    """Counted from today, since a due date stands however long ago the verdicts were reached."""
    plan = reader.read(sa.select(SAMPLE_PLAN))
    plan["taken_on"] = workspace.day_of(plan.pop("taken_at"))
    ahead_days = workspace.settings.sampling.ahead_days if ahead_days is None else ahead_days
    return samples_due(plan, workspace.today(), ahead_days)


def read_oil_condition(reader: Reader) -> pd.DataFrame:
    return _with_sites(reader, reader.read(sa.select(OIL_CONDITION).order_by(*OIL_CONDITION.primary_key)))


def site_named(reader: Reader, typed: str) -> str:
    sites = reader.read(sa.select(UNITS.c.site).distinct()).site.dropna()
    return _one_named(typed, sites.tolist(), "site")


def unit_named(reader: Reader, day: pd.Timestamp, typed: str) -> str:
    units = reader.read(sa.select(RANKINGS.c.unit_id).where(RANKINGS.c.day == day.date())).unit_id
    return _one_named(typed, units.tolist(), "unit")


def _one_named(typed: str, names: list[str], kind: str) -> str:
    """Case and outer spaces do not matter, unless they are all that tells two names apart."""
    wanted = typed.strip().casefold()
    same = [typed] if typed in names else [name for name in names if name.casefold() == wanted]
    if len(same) == 1:
        return same[0]
    near = sorted(name for name in names if wanted in name.casefold()) or difflib.get_close_matches(typed, names)
    hint = f"; did you mean {', '.join(map(repr, near[:MOST_SUGGESTED]))}?" if near else ""
    raise UserError(f"the newest day run has no {kind} {typed!r}{hint}")


def _with_sites(reader: Reader, rows: pd.DataFrame) -> pd.DataFrame:
    rows.insert(rows.columns.get_loc("unit_id") + 1, "site", registry_entries(reader, rows.unit_id).site)
    return rows
