"""The ranking stage, which `fleet_status` shows."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.outlook import QUANTILES, outlook
from dga_platform.monitoring.ranking import KEY, rank_fleet
from dga_platform.pipeline.progress import published_days
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.pipeline.transformers.diagnoses import assessments
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.quality.gate import Rule
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.forecasts import FORECASTS
from dga_platform.warehouse.tables.monitoring import DIAGNOSES, FLEET_RANKING, GAS_ASSESSMENTS, MONITOR_STATES

UNIT_DAYS_PER_STEP = 10_000
IN_ORDER = Rule(
    "the days to a limit are in order",
    lambda rows: (
        ~((rows.days_to_limit_earliest > rows.days_to_limit) | (rows.days_to_limit > rows.days_to_limit_latest))
    ),
)


@stage(after=["diagnoses", "forecasts"], tables=[FLEET_RANKING])
def fleet_status(run: Run) -> Metadata:
    """The fleet in order of attention: act, active gassing, then by risk and criticality, with what changed, what to
    do, when to resample, and the days to the next limit."""
    with run.warehouse.write() as transaction:
        transaction.delete(FLEET_RANKING, run.covers(FLEET_RANKING.c.day))
        return {"rows": run.insert(transaction, FLEET_RANKING, _rankings(run, transaction), [IN_ORDER])}


def _rankings(run: Run, reader: Transaction) -> Iterator[pd.DataFrame]:
    units = reader.scalar(sa.select(sa.func.count()).where(DIAGNOSES.c.day == run.last.date()))
    step = max(UNIT_DAYS_PER_STEP // max(units, 1), 1)
    for start in range(0, len(run.days) if units else 0, step):
        first, last = (day.date() for day in run.days[start : start + step][[0, -1]])
        gases = reader.read(sa.select(GAS_ASSESSMENTS).where(GAS_ASSESSMENTS.c.day.between(first, last)))
        issued = FORECASTS.c.issued_on
        paths = sa.select(issued.label("day"), *FORECASTS.c["unit_id", "gas", "horizon_days", *QUANTILES.values()])
        verdicts = _verdicts(run, reader, pd.Timestamp(first), pd.Timestamp(last))
        ahead = outlook(
            gases.merge(verdicts[[*KEY, "source", "sampled_on"]]), reader.read(paths.where(issued.between(first, last)))
        )
        yield rank_fleet(verdicts).merge(ahead, how="left", on=KEY)


def _verdicts(run: Run, reader: Transaction, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    verdict, monitor = DIAGNOSES.c, MONITOR_STATES.c
    today = reader.read(
        sa.select(DIAGNOSES, monitor.state.label("monitor_state"))
        .join(MONITOR_STATES, (monitor.day == verdict.day) & (monitor.unit_id == verdict.unit_id))
        .where(verdict.day.between(first.date(), last.date()))
    )
    before = pd.concat([*_day_before(run, reader, first - DAY), today])[[*KEY, "status", "fault"]]
    before = before.assign(day=before.day + DAY, was_known=True)
    today = today.merge(
        before.rename(columns={"status": "previous_status", "fault": "previous_fault"}), how="left", on=KEY
    )
    criticality = registry_entries(reader, today.unit_id).criticality.to_numpy(float)
    return today.assign(was_known=today.was_known.eq(True), criticality=criticality)


def _day_before(run: Run, reader: Transaction, day: pd.Timestamp) -> list[pd.DataFrame]:
    """Worked out afresh if that day was not run or is stale, so that a day run alone shows the same changes."""
    if published_days(reader, "diagnoses", run.stage.graph).get(day, True):
        return [each.diagnoses for each in assessments(run, reader, pd.DatetimeIndex([day]))]
    return [reader.read(sa.select(*DIAGNOSES.c[*KEY, "status", "fault"]).where(DIAGNOSES.c.day == day.date()))]
