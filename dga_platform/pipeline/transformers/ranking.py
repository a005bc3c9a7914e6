"""The ranking stage, which `fleet_status` shows."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.measured_outlook import measured_outlook
from dga_platform.monitoring.ranking import KEY, rank_fleet
from dga_platform.outlook import NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS
from dga_platform.pipeline.progress import published_days
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.pipeline.transformers.diagnoses import assessments
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.quality.gate import Rule
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.monitoring import DIAGNOSES, FLEET_RANKING, GAS_ASSESSMENTS, MONITOR_STATES, RANKINGS

UNIT_DAYS_PER_STEP = 10_000


def _in_order(earliest: str, likely: str, latest: str) -> Rule:
    return Rule(
        f"{likely} is within its range", lambda rows: ~((rows[earliest] > rows[likely]) | (rows[likely] > rows[latest]))
    )


OUTLOOK_RULES = [_in_order(*NEXT_LIMIT_DAYS), _in_order(*UPPER_LIMIT_DAYS)]


@stage(after=["diagnoses"], tables=[FLEET_RANKING, RANKINGS])
def fleet_status(run: Run) -> Metadata:
    """The fleet in order of attention: act, active gassing, then by risk and criticality, with what changed, what to
    do and when to resample. It waits for no forecast."""
    with run.warehouse.write() as transaction:
        transaction.delete(RANKINGS, run.covers(RANKINGS.c.day))
        return {"rows": run.insert(transaction, RANKINGS, _rankings(run, transaction), OUTLOOK_RULES)}


def _rankings(run: Run, reader: Transaction) -> Iterator[pd.DataFrame]:
    units = reader.scalar(sa.select(sa.func.count()).where(DIAGNOSES.c.day == run.last.date()))
    step = max(UNIT_DAYS_PER_STEP // max(units, 1), 1)
    for start in range(0, len(run.days) if units else 0, step):
        first, last = run.days[start : start + step][[0, -1]]
        gases = reader.read(sa.select(GAS_ASSESSMENTS).where(GAS_ASSESSMENTS.c.day.between(first.date(), last.date())))
        verdicts = _verdicts(run, reader, first, last)
        measured = measured_outlook(gases.merge(verdicts[[*KEY, "sampled_on"]]))
        ranked = rank_fleet(verdicts).merge(measured, how="left", on=KEY)
        yield ranked.assign(outlook_on=ranked.day.where(ranked.source == "monitor"))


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
