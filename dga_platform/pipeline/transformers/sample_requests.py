"""The lab samples that monitors' findings had asked for before a run's first day."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.assessment import verdicts_only
from dga_platform.monitoring.due_dates import Request, follow_requests, may_have_request
from dga_platform.pipeline.progress import units_out_of_date
from dga_platform.pipeline.stage import DAY, Run
from dga_platform.pipeline.transformers.assessment_inputs import JUDGED_CHANGES, assessment_inputs
from dga_platform.units import with_sisters
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.monitoring import DIAGNOSES

FIRST_LOOK_DAYS = 8


def requests_before(run: Run, reader: Reader, first_verdicts: pd.DataFrame) -> dict[str, Request]:
    """Read from the day before where that is finished and fresh. Otherwise each unit is followed back to the day on
    which its request began, so that a day run alone gives the same dates."""
    unit_ids = set(first_verdicts.unit_id[may_have_request(first_verdicts)])
    requests: dict[str, Request] = {}
    earlier: list[pd.DataFrame] = []
    day, length = run.first - DAY, FIRST_LOOK_DAYS
    while unit_ids:
        stale = units_out_of_date(reader, "diagnoses", day, JUDGED_CHANGES)
        if stale is not None and (stored := _stored(reader, day)) is not None:
            sound = unit_ids.difference(with_sisters(stale, unit_ids))
            requests |= {unit_id: stored[unit_id] for unit_id in sound & stored.keys()}
            if not (unit_ids := unit_ids - sound):
                break
        days = pd.date_range(end=day, periods=length, unit="us")
        parts = list(run.map(verdicts_only, assessment_inputs(run.workspace, reader, days, unit_ids)))
        parts = [part[part.unit_id.isin(unit_ids)] for part in parts]
        earlier += parts
        lasting = [part.unit_id[may_have_request(part)] for part in parts]
        days_lasted = pd.concat(lasting).value_counts() if lasting else pd.Series()
        unit_ids, day, length = set(days_lasted.index[days_lasted == length]), days[0] - DAY, 2 * length
    if earlier:
        follow_requests(pd.concat(earlier, ignore_index=True), requests, run.settings.sampling)
    return requests


def _stored(reader: Reader, day: pd.Timestamp) -> dict[str, Request] | None:
    """None for a day that has no named rules, having been run before there were any."""
    verdict = DIAGNOSES.c
    if not reader.scalar(sa.select(sa.func.count(verdict.rule)).where(verdict.day == day.date())):
        return None
    asked = sa.select(*verdict["unit_id", *Request._fields]).where(
        verdict.day == day.date(), verdict.resample_rule.is_not(None)
    )
    return {unit_id: Request(*request) for unit_id, *request in reader.read(asked).itertuples(index=False)}
