"""Failure rates and the failures to expect, for spares planning."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.lives import UNNAMED, Register
from dga_platform.meters.peers import Peers
from dga_platform.meters.rates import recent_rates, survival
from dga_platform.pipeline.meters.hazard import STORED_HAZARD, hazard_cut_offs, load_hazard
from dga_platform.pipeline.meters.lives import LIVES, stored_lives
from dga_platform.pipeline.stage import DAY, Metadata, Run, stage
from dga_platform.quality.suites import in_order
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.meter_lives import (
    METER_EXPECTED_FAILURES,
    METER_FAILURE_FORECASTS,
    METER_FAILURE_RATES,
    METER_REPLACEMENTS,
    METER_SURVIVAL,
)
from dga_platform.warehouse.tables.meters import METERS, in_service_after

DAILY = (METER_EXPECTED_FAILURES, METER_FAILURE_FORECASTS)
NEWEST_ONLY = (METER_FAILURE_RATES, METER_SURVIVAL, METER_REPLACEMENTS)
REPLACEMENTS = 1_000
RULES = (
    in_order("no more meters fail than serve", "expected_failures", "in_service"),
    in_order("a range's ends are in order", "p10_failures", "p90_failures"),
)


@stage(graph="meters", reads=[*LIVES, STORED_HAZARD, METERS], writes=[*DAILY, *NEWEST_ONLY])
def meter_failure_rates(run: Run) -> Metadata:
    """Failure rates by batch and age, the failures expected in 90 days and a year, and the meters most at risk."""
    from dga_platform.meters.outlook import outlook, riskiest

    register, cut_offs = Register(stored_lives(run.workspace)), hazard_cut_offs(run)
    expected, forecasts, newest = [], [], {}
    for day, cut_off in cut_offs.items():
        lives = register.on(day)
        if lives is None or not lives.in_service.any():
            continue
        (model, version), peers = load_hazard(run, cut_off), Peers(lives)
        ahead = outlook(lives, model)
        batches, rates = recent_rates(peers, run.settings.meters.rate_window_days)
        expected.append(batches.join(ahead.batches).query("in_service > 0").assign(day=day))
        ends = day + ahead.forecasts.horizon_days * DAY
        reported_through = day - (lives.today - peers.last_day) * DAY
        forecasts.append(
            ahead.forecasts.assign(day=day, last_day=ends, reported_through=reported_through, model=version)
        )
        if day == run.horizon:
            to_replace = _meters_of(run.warehouse, riskiest(lives, ahead, REPLACEMENTS), day)
            newest = dict(zip(NEWEST_ONLY, (rates, survival(peers), to_replace), strict=True))
    with run.warehouse.write() as transaction:
        for table, frames in zip(DAILY, (expected, forecasts), strict=True):
            transaction.delete(table, run.covers(table.c.day))
            run.insert(transaction, table, frames, RULES)
        for table in NEWEST_ONLY if run.last == run.horizon else ():
            transaction.delete(table)
            run.insert(transaction, table, [newest[table].assign(day=run.last)] if newest else [])
    return {"expected in 90 days": round(float(expected[-1].expected_failures.sum()), 1) if expected else "unknown"}


def _meters_of(reader: Reader, groups: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """The meters in the groups, ranked."""
    meter, keys = METERS.c, ["batch", "supply_office", "in_service_from", "maker_if_unnamed"]
    query = sa.select(*meter["meter_id", "manufacturer", "batch", "supply_office", "installed_on", "in_service_from"])
    meters = reader.read(
        query.where(
            sa.func.coalesce(meter.batch, UNNAMED).in_(groups.batch.fillna(UNNAMED).unique().tolist()),
            meter.in_service_from.in_(groups.in_service_from.dt.date.unique().tolist()),
            in_service_after(day),
        )
    )
    meters, groups = (
        each.assign(maker_if_unnamed=each.manufacturer.where(each.batch.isna())) for each in (meters, groups)
    )
    found = meters.merge(groups.drop(columns="manufacturer").drop_duplicates(keys), on=keys)
    ranked = found.sort_values(["chance_in_90_days", "meter_id"], ascending=[False, True]).head(REPLACEMENTS)
    return ranked.assign(rank=range(1, len(ranked) + 1))
