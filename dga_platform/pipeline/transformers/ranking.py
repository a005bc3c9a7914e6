"""The ranking stage, which `fleet_status` shows."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.monitoring.measured_outlook import measured_outlook
from dga_platform.monitoring.ranking import KEY, rank_fleet
from dga_platform.outlook import NEXT_LIMIT_DAYS, UPPER_LIMIT_DAYS
from dga_platform.pipeline.progress import units_out_of_date
from dga_platform.pipeline.stage import DAY, Metadata, Run, among, stage
from dga_platform.pipeline.transformers.assessment_inputs import ASSESSED_FROM, JUDGED_CHANGES
from dga_platform.pipeline.transformers.diagnoses import assessments
from dga_platform.pipeline.transformers.fault_model import FAULT_VERDICT
from dga_platform.pipeline.transformers.series_reads import seen_units
from dga_platform.pipeline.transformers.status_journal import journal_statuses
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.quality.suites import ascending
from dga_platform.units import with_sisters
from dga_platform.warehouse.changes import VERDICTS
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.cases import TRAINING_CASES
from dga_platform.warehouse.tables.intake import READINGS, SUPERSEDED
from dga_platform.warehouse.tables.journal import NEWS
from dga_platform.warehouse.tables.monitoring import DIAGNOSES, GAS_ASSESSMENTS, MONITOR_STATES, RANKINGS

OUTLOOK_RULES = [*ascending(*NEXT_LIMIT_DAYS), *ascending(*UPPER_LIMIT_DAYS)]


@stage(
    reads=[
        DIAGNOSES,
        GAS_ASSESSMENTS,
        MONITOR_STATES,
        *ASSESSED_FROM,
        TRAINING_CASES,
        FAULT_VERDICT,
        READINGS,
        SUPERSEDED[READINGS.name],
    ],
    writes=[RANKINGS, NEWS],
    redone_by=[VERDICTS],
    joins_units=True,
)
def fleet_status(run: Run) -> Metadata:
    """The fleet in order of attention: act, active gassing, then by risk and criticality, with what changed, what to
    do and when to resample. It waits for no forecast."""
    count = 0
    for days in run.day_groups(len(seen_units(run.warehouse, run.last))):
        with run.warehouse.snapshot() as reader:
            earlier = _day_before(run, reader, days[0] - DAY)
        # Read and written as one, so that the prompt path's newer verdicts are never ranked by older ones.
        with run.warehouse.write() as transaction:
            transaction.lock("verdicts")
            transaction.delete(RANKINGS, among(RANKINGS.c.day, days))
            count += run.insert(transaction, RANKINGS, _ranked(run, transaction, days, earlier), OUTLOOK_RULES)
            if days[-1] == run.last:
                journal_statuses(run.workspace, transaction, run.change_id)
    return {"rows": count}


def _ranked(run: Run, reader: Transaction, days: pd.DatetimeIndex, earlier: list[pd.DataFrame]) -> pd.DataFrame:
    verdicts = _verdicts(reader, days[0], days[-1], earlier)
    if verdicts.empty:
        return verdicts
    gases = reader.read(sa.select(GAS_ASSESSMENTS).where(among(GAS_ASSESSMENTS.c.day, days)))
    ranked = rank_fleet(verdicts).merge(
        measured_outlook(gases.merge(verdicts[[*KEY, "sampled_on"]])), how="left", on=KEY
    )
    # An open day has no forecast yet. Yesterday's serves while the status is yesterday's.
    outlook_on = (ranked.day - DAY).where(ranked.status == ranked.previous_status) if run.is_prompt else ranked.day
    return ranked.assign(outlook_on=outlook_on.where(ranked.source == "monitor"))


def _verdicts(
    reader: Transaction, first: pd.Timestamp, last: pd.Timestamp, earlier: list[pd.DataFrame]
) -> pd.DataFrame:
    verdict, monitor = DIAGNOSES.c, MONITOR_STATES.c
    today = reader.read(
        sa.select(DIAGNOSES, monitor.state.label("monitor_state"))
        .join(MONITOR_STATES, (monitor.day == verdict.day) & (monitor.unit_id == verdict.unit_id))
        .where(verdict.day.between(first.date(), last.date()))
    )
    before = pd.concat([*earlier, today])[[*KEY, "status", "fault"]]
    before = before.assign(day=before.day + DAY, was_known=True)
    today = today.merge(
        before.rename(columns={"status": "previous_status", "fault": "previous_fault"}), how="left", on=KEY
    )
    criticality = registry_entries(reader, today.unit_id).criticality.to_numpy(float)
    return today.assign(was_known=today.was_known.eq(True), criticality=criticality)


def _day_before(run: Run, reader: Transaction, day: pd.Timestamp) -> list[pd.DataFrame]:
    """Worked out afresh if that day was not run or is stale, so that a day run alone shows the same changes."""
    stale = set() if run.is_prompt else units_out_of_date(reader, "diagnoses", day, JUDGED_CHANGES)
    afresh = (
        [] if stale == set() else [each.diagnoses for each in assessments(run, reader, pd.DatetimeIndex([day]), stale)]
    )
    if stale is None:
        return afresh
    stored = reader.read(sa.select(*DIAGNOSES.c[*KEY, "status", "fault"]).where(DIAGNOSES.c.day == day.date()))
    return [stored[~stored.unit_id.isin(with_sisters(stale, stored.unit_id))], *afresh]
