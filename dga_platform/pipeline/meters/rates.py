"""Failure rates and the failures to expect, for spares planning."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.quality.suites import in_order
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.meters import METER_EXPECTED_FAILURES, METER_FAILURE_RATES, METER_FAILURES, METERS

_WITHIN_THE_BATCH = in_order("no more meters fail than serve", "expected_failures", "in_service")


@stage(graph="meters", reads=[METERS, METER_FAILURES], writes=[METER_FAILURE_RATES, METER_EXPECTED_FAILURES])
def meter_failure_rates(run: Run) -> Metadata:
    """Failure rates by batch and age, and the failures expected in the next 90 days among the meters in service."""
    from dga_platform.meters.rates import Cohorts

    window = (run.settings.meters.rate_window_days - 1) * DAY
    with run.warehouse.snapshot() as reader:
        cohorts = Cohorts(_cohorts(reader, run.first - window, run.last))
        # Time in service before the first failure on record was not observed.
        first_failure = pd.Timestamp(reader.scalar(sa.select(sa.func.min(METER_FAILURES.c.failed_on))) or run.last)
    expected, outlook = [], None
    for day in run.days:
        if outlook := cohorts.outlook(day, max(day - window, first_failure)):
            expected.append(outlook.expected.assign(day=day).round({"expected_failures": 6, "relative_rate": 6}))
    with run.warehouse.write() as transaction:
        transaction.delete(METER_EXPECTED_FAILURES, run.covers(METER_EXPECTED_FAILURES.c.day))
        run.insert(transaction, METER_EXPECTED_FAILURES, expected, [_WITHIN_THE_BATCH])
        if run.last == run.horizon:
            transaction.delete(METER_FAILURE_RATES)
            run.insert(transaction, METER_FAILURE_RATES, [outlook.rates.assign(day=run.last)] if outlook else [])
    return {"expected in 90 days": round(float(outlook.expected.expected_failures.sum()), 1) if outlook else "unknown"}


def _cohorts(reader: Reader, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    meter, failure = METERS.c, METER_FAILURES.c
    alike = meter.manufacturer, meter.batch, meter.installed_on
    survivors = sa.select(*alike, sa.func.count().label("meters")).where(
        meter.installed_on <= last.date(),
        meter.in_service_from.is_not(None),
        meter.failed_on.is_(None) | (meter.failed_on > last.date()),
    )
    failed = sa.select(
        failure.manufacturer, failure.batch, failure.installed_on, failure.failed_on, failure.is_natural_disaster
    ).where(failure.failed_on.between(first.date(), last.date()), failure.installed_on <= failure.failed_on)
    failures = reader.read(failed)
    return pd.concat(
        [
            reader.read(survivors.group_by(*alike)).assign(counts=False),
            failures.assign(meters=1, counts=~failures.is_natural_disaster),
        ],
        ignore_index=True,
    )
