"""The stages that learn the fault network and publish what it holds."""

import hashlib
import logging

import pandas as pd
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.meters.bif import bif_lines
from dga_platform.meters.factors import FACTORS
from dga_platform.meters.network import Network
from dga_platform.meters.profiles import distance_from_pgmpy, node_rows, table_rows
from dga_platform.pipeline.meters.records import usable_failures
from dga_platform.pipeline.stage import DAY, Metadata, Model, Run, quarter_cut_off, stage
from dga_platform.quality.suites import in_order, within
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.registry import StoredModel, Trained, load_model
from dga_platform.warehouse.tables.meters import (
    METER_FACTOR_INFORMATION,
    METER_FAILURES,
    METER_NETWORK_DAYS,
    METER_NETWORK_NODES,
    METER_PROBABILITIES,
    METER_STANDOUTS,
)

log = logging.getLogger(__name__)

NETWORK, SHARES = "meter_network", "meter_fault_shares"
ROUNDING = 1e-9
CHECKED_PROFILES = 4


STORED_NETWORK = Model(
    "meter_fault_network",
    "The stored Bayesian network, for each quarter",
    lambda metrics: pd.json_normalize(metrics.get("candidates", [])).map(
        lambda each: str(each) if isinstance(each, list) else each
    ),
    stored_as=NETWORK,
)


@stage(graph="meters", reads=[METER_FAILURES], writes=[METER_NETWORK_DAYS, METER_NETWORK_NODES, STORED_NETWORK])
def meter_network(run: Run) -> Metadata:
    """The Bayesian network of meter faults, learned by K2 each quarter with the order and cap that validate best."""
    failure = METER_FAILURES.c
    usable = sa.select(failure.failed_on, sa.func.count().label("failures")).where(failure.excluded_because.is_(None))
    daily = run.warehouse.read(usable.group_by(failure.failed_on).order_by(failure.failed_on))
    known = daily.set_index("failed_on").failures.cumsum()
    plans = {day: _plan(day, known, run.settings.meters.min_failures) for day in run.days if known[:day].size}
    if len(plans) < len(run.days):
        log.warning("meters: no failure with a fault type is known by %s, so nothing is predicted", run.first.date())
    versions = {plan: _model(run, *plan).version for plan in dict.fromkeys(plans.values())}
    days = pd.DataFrame(
        [(day, *plan, versions[plan]) for day, plan in plans.items()],
        columns=["day", "name", "trained_through", "model"],
    )
    with run.warehouse.write() as transaction:
        transaction.delete(METER_NETWORK_DAYS, run.covers(METER_NETWORK_DAYS.c.day))
        not_later = in_order("the network saw no later failure", "trained_through", "day")
        run.insert(transaction, METER_NETWORK_DAYS, days, [not_later])
        for used in _missing_from(transaction, run, METER_NETWORK_NODES):
            nodes = node_rows(load_network(transaction, used))
            run.insert(transaction, METER_NETWORK_NODES, nodes.assign(model=used.model))
    return {"model": f"{days.name.iloc[-1]} {days.model.iloc[-1]}" if len(days) else "none"}


@stage(graph="meters", reads=[METER_NETWORK_DAYS, STORED_NETWORK], writes=[METER_PROBABILITIES])
def meter_probabilities(run: Run) -> Metadata:
    """The newest network's smoothed conditional probability tables, as SQL rows and in reports/meter_network.bif."""
    export = run.workspace.reports / "meter_network.bif"
    with run.warehouse.write() as transaction:
        newest = transaction.read(sa.select(METER_NETWORK_DAYS).order_by(METER_NETWORK_DAYS.c.day.desc()).limit(1))
        if newest.empty:
            export.unlink(missing_ok=True)
            return {"rows removed": transaction.delete(METER_PROBABILITIES)}
        used = newest.iloc[0]
        published = transaction.scalar(sa.select(METER_PROBABILITIES.c.model).limit(1))
        if used.day > run.last or (published == used.model and export.exists()):
            return {"rows written": 0}
        network = load_network(transaction, used)
        sums = [abs(table.sum(axis=-1) - 1).max() for table in network.tables.values()]
        run.gate.require(
            "network", pd.DataFrame({"error": sums}), [within("each row sums to 1", "error", high=ROUNDING)]
        )
        transaction.delete(METER_PROBABILITIES)
        tables = (rows.assign(model=used.model) for rows in table_rows(network))
        count = sum(run.insert(transaction, METER_PROBABILITIES, rows) for rows in tables)
        export.parent.mkdir(exist_ok=True)
        unfinished = export.with_suffix(".part")
        with unfinished.open("w", encoding="utf-8") as file:
            file.writelines(bif_lines(network))
        unfinished.replace(export)
    return {"rows written": count, "BIF": str(export)}


@stage(graph="meters", reads=[METER_NETWORK_DAYS, METER_FAILURES], writes=[METER_FACTOR_INFORMATION, METER_STANDOUTS])
def meter_causes(run: Run) -> Metadata:
    """What each factor tells about the fault, and the batches and manufacturers whose mix of faults stands out."""
    found = 0
    with run.warehouse.write() as transaction:
        _forget_unused(transaction, METER_STANDOUTS)
        for used in _missing_from(transaction, run, METER_FACTOR_INFORMATION):
            from dga_platform.meters.causes import information, standouts

            failures = usable_failures(transaction, used.trained_through)
            run.insert(transaction, METER_FACTOR_INFORMATION, information(failures).assign(model=used.model))
            supported = in_order("a fault's count is within the support", "failures", "support")
            found += run.insert(transaction, METER_STANDOUTS, standouts(failures).assign(model=used.model), [supported])
    return {"new standouts": found}


def networks_used(reader: Reader, run: Run) -> pd.DataFrame:
    days = METER_NETWORK_DAYS
    return reader.read(sa.select(days).where(run.covers(days.c.day)).order_by(days.c.day))


def load_network(reader: Reader, used: pd.Series) -> Network:
    """The network that a row of meter_network_days names."""
    stored = load_model(reader, used["name"], used.trained_through)
    if stored is None or stored.version != used.model:
        raise UserError(f"the meter network for {used.day:%F} is damaged or was replaced: run that day again")
    return Network.from_bytes(stored.content)


def _plan(day: pd.Timestamp, known: pd.Series, enough: int) -> tuple[str, pd.Timestamp]:
    """The model's name and cut-off. `known` counts the failures through each day that had one."""
    latest = known[:day].index[-1]
    for cut_off in (quarter_cut_off(day), day.replace(day=1) - DAY, latest):
        if known[:cut_off].max() >= enough:
            return NETWORK, cut_off
    return SHARES, latest


def _model(run: Run, name: str, cut_off: pd.Timestamp) -> StoredModel:
    settings = run.settings.meters.model_dump(
        mode="json", include={"excluded_faults", "max_parents", "max_table_cells"}
    )

    def train() -> Trained:
        failures = usable_failures(run.warehouse, cut_off)
        checksum = hashlib.sha256(pd.util.hash_pandas_object(failures).to_numpy().tobytes()).hexdigest()
        stored = load_model(run.warehouse, name, cut_off)
        # New meters in service, or a quarter with no failure, leave nothing new to learn.
        if stored and (stored.settings, stored.metrics["data_sha256"]) == (settings, checksum):
            return Trained(stored.content, stored.metrics)
        from dga_platform.meters.learning import fault_shares, learn

        network, metrics = learn(failures, run.settings.meters) if name == NETWORK else (fault_shares(failures), {})
        if name == NETWORK:
            profiles = failures[list(FACTORS)].tail(CHECKED_PROFILES).reset_index(drop=True)
            profiles.loc[0, "batch"] = None
            agrees = within("predictions equal pgmpy's variable elimination", "distance", high=ROUNDING)
            run.gate.require(name, pd.DataFrame({"distance": [distance_from_pgmpy(network, profiles)]}), [agrees])
        return Trained(network.to_bytes(), metrics | {"failures": len(failures), "data_sha256": checksum})

    return run.model(name, cut_off, settings, ("meters",), train)


def _missing_from(transaction: Transaction, run: Run, table: sa.Table) -> list[pd.Series]:
    """The run's networks that have no rows in the table yet. Rows of networks that no day uses are removed."""
    _forget_unused(transaction, table)
    present = transaction.read(sa.select(table.c.model).distinct()).model
    used = networks_used(transaction, run).drop_duplicates("model")
    return [row for _, row in used[~used.model.isin(present)].iterrows()]


def _forget_unused(transaction: Transaction, table: sa.Table) -> None:
    transaction.delete(table, table.c.model.not_in(sa.select(METER_NETWORK_DAYS.c.model)))
