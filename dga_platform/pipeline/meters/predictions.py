"""Daily predictions. A network scores each profile once, so an ordinary day only says which network and bands apply."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import sqlalchemy as sa

from dga_platform.meters.factors import FACTORS, LEVELS, RANKS, RUNNING
from dga_platform.meters.network import Network
from dga_platform.meters.profiles import top_faults
from dga_platform.pipeline.inputs.meter_import import newest_revision
from dga_platform.pipeline.meters.network import STORED_NETWORK, load_network, networks_used
from dga_platform.pipeline.stage import DAY, ROWS_PER_CHECK, Metadata, Run, stage
from dga_platform.quality.suites import RowTest
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.meters import (
    METER_NETWORK_DAYS,
    METER_PREDICTION_DAYS,
    METER_PROFILES,
    METER_RECORDS,
    METER_RUNNING_BANDS,
    METER_SCORED_MONTHS,
    METERS,
    in_service_after,
)


def _in_order(rows: pd.DataFrame, level: str) -> pd.Series:
    first, second, third = (rows[f"{level}_{rank}_probability"].fillna(0) for rank in RANKS)
    return (first >= second) & (second >= third) & (first + second + third <= 1 + 1e-9)


RULES = (
    RowTest("a fault type is named", lambda rows: rows.type_1.notna() & (rows.type_1_probability > 0)),
    RowTest(
        "probabilities fall with rank and sum to at most 1",
        lambda rows: pd.concat([_in_order(rows, level) for level in LEVELS], axis=1).all(axis=1),
    ),
)


@stage(
    graph="meters",
    reads=[METERS, METER_RECORDS, METER_NETWORK_DAYS, STORED_NETWORK],
    writes=[METER_PROFILES, METER_PREDICTION_DAYS, METER_RUNNING_BANDS, METER_SCORED_MONTHS],
)
def meter_predictions(run: Run) -> Metadata:
    """The three likeliest fault categories and types of each meter in service, given that it fails."""
    scored, days = 0, []
    with run.warehouse.write() as transaction:
        used = networks_used(transaction, run)
        for (_, month), alike in used.groupby(["model", used.day.dt.to_period("M")]):
            network = load_network(transaction, alike.iloc[0])
            scored += _score_month(run, transaction, network, alike.model.iloc[0], month)
            days.append(alike.assign(**{f"uses_{each}": each in network.relevant_factors for each in FACTORS}))
        bands = used[["day"]].merge(
            pd.DataFrame({"running_time": RUNNING.labels, "age": RUNNING.first_days * DAY}), how="cross"
        )
        for table in (METER_PREDICTION_DAYS, METER_RUNNING_BANDS):
            transaction.delete(table, run.covers(table.c.day))
        run.insert(transaction, METER_PREDICTION_DAYS, days)
        run.insert(transaction, METER_RUNNING_BANDS, bands.assign(installed_through=bands.day - bands.age))
        unused = METER_SCORED_MONTHS.c.model.not_in(sa.select(METER_PREDICTION_DAYS.c.model))
        transaction.delete(
            METER_PROFILES, METER_PROFILES.c.model.in_(sa.select(METER_SCORED_MONTHS.c.model).where(unused))
        )
        transaction.delete(METER_SCORED_MONTHS, unused)
    return {"profiles scored": scored}


def _score_month(run: Run, transaction: Transaction, network: Network, model: str, month: pd.Period) -> int:
    """Score the profiles that meters will pass through in the month, if they are new since the last time."""
    done, key = METER_SCORED_MONTHS.c, {"model": model, "month": month.start_time.date()}
    own = (done.model == model) & (done.month == key["month"])
    seen, newest = transaction.scalar(sa.select(done.revision).where(own)) or 0, newest_revision(transaction)
    if seen == newest:
        return 0
    profiles = transaction.read(_new_profiles(model, network.relevant_factors, month, seen))
    count = run.insert(transaction, METER_PROFILES, _predicted(network, profiles.assign(model=model)), RULES)
    transaction.delete(METER_SCORED_MONTHS, own)
    transaction.execute(METER_SCORED_MONTHS.insert().values(**key, revision=newest))
    return count


def _predicted(network: Network, profiles: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for start in range(0, len(profiles), ROWS_PER_CHECK):
        part = profiles[start : start + ROWS_PER_CHECK]
        yield part.join(top_faults(network, part))


def _new_profiles(model: str, factors: list[str], month: pd.Period, seen_revision: int) -> sa.Select:
    """No band is shorter than a month, so a meter passes through only its bands of the first and last day."""
    first, last, meter = month.start_time, month.end_time.normalize(), METERS.c
    wanted = (
        meter.revision > seen_revision,
        meter.in_service_from <= last.date(),
        in_service_after(first),
    )

    def profiles_on(day: pd.Timestamp) -> sa.Select:
        values = {name: _band_on(day) if name == "running_time" else meter[name] for name in factors}
        columns = [sa.func.coalesce(values.get(name), "", type_=sa.Text()).label(name) for name in FACTORS]
        return sa.select(*columns).where(*wanted)

    every = sa.union_all(profiles_on(first), profiles_on(last).where(_band_on(first) != _band_on(last))).subquery()
    stored = sa.exists().where(
        METER_PROFILES.c.model == model, *(METER_PROFILES.c[each.name] == each for each in every.c)
    )
    return sa.select(every).where(~stored).group_by(*every.c)


def _band_on(day: pd.Timestamp) -> sa.ColumnElement[Any]:
    """The band of running time on a day; the first for a meter not yet installed."""
    installed, ends = METERS.c.installed_on, RUNNING.first_days[1:]
    younger = [(installed > (day - end * DAY).date(), label) for end, label in zip(ends, RUNNING.labels, strict=False)]
    return sa.case(*younger, (installed.is_not(None), RUNNING.labels[-1]))
