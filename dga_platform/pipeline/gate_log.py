"""Stores what a gate found. A rerun replaces only what it checked again."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.pipeline.gate import Gate
from dga_platform.warehouse.database import Reader, Warehouse
from dga_platform.warehouse.tables.operations import QUALITY_RESULTS, QUARANTINED_ROWS

KEY = ["day", "expectation"]


def save_gate(warehouse: Warehouse, gate: Gate, *, was_stored: bool) -> None:
    if (results := gate.results()).empty:
        return
    with warehouse.write() as transaction:
        earlier, held = (transaction.read(_own(table, gate)) for table in (QUALITY_RESULTS, QUARANTINED_ROWS))
        if was_stored:
            held = held[~_was_checked_again(gate, held)]
            transaction.delete(QUARANTINED_ROWS, *_scope(QUARANTINED_ROWS, gate))
            transaction.insert(QUARANTINED_ROWS, pd.concat([held, *gate.quarantined]).assign(asset=gate.asset))
            results["failing_rows"] += held.groupby(KEY).size().reindex(results[KEY], fill_value=0).to_numpy()
        repeated = results.checked_rows > 0
        results = pd.concat([results[repeated], earlier, results[~repeated]]).drop_duplicates(KEY)
        transaction.delete(QUALITY_RESULTS, *_scope(QUALITY_RESULTS, gate))
        transaction.insert(QUALITY_RESULTS, results.assign(asset=gate.asset, passed=results.failing_rows == 0))


def standing_results(reader: Reader, gate: Gate) -> pd.DataFrame:
    """For each expectation on the gate's days: the rows checked, those that failed, and one of them."""
    results = reader.read(_own(QUALITY_RESULTS, gate)).groupby("expectation")[["checked_rows", "failing_rows"]].sum()
    held = pd.concat([*gate.quarantined, reader.read(_own(QUARANTINED_ROWS, gate))])
    return results.assign(example=held.groupby("expectation").content.first()).reset_index()


def _was_checked_again(gate: Gate, held: pd.DataFrame) -> pd.Series:
    again = pd.Series(False, held.index)
    for name, tally in gate.tallies.items():
        same = held.expectation.str.startswith(f"{name}: ") & held.day.isin(gate.days[tally.checked > 0])
        again |= same & (held.unit_id.isna() | held.unit_id.isin(tally.units))
    return again


def _own(table: sa.Table, gate: Gate) -> sa.Select:
    return sa.select(table).where(*_scope(table, gate))


def _scope(table: sa.Table, gate: Gate) -> list[sa.ColumnElement[bool]]:
    return [table.c.asset == gate.asset, table.c.day.between(gate.days[0].date(), gate.days[-1].date())]
