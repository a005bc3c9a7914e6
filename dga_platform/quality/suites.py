"""Great Expectations suites, derived from a table's declaration and a stage's own rules."""

import functools
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa


@dataclass(frozen=True)
class Expect:
    """One of Great Expectations' own, by name, since importing them takes seconds. `where` is given its `Column`, and
    returns the condition on the rows to check."""

    name: str
    kind: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    where: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class RowTest:
    """For what Great Expectations has no expectation: a function that says for each row whether it holds."""

    name: str
    holds: Callable[[pd.DataFrame], Any]


Check = Expect | RowTest


def present(name: str, column: str) -> Expect:
    return Expect(name, "ExpectColumnValuesToNotBeNull", {"column": column})


def within(name: str, column: str, low: float | None = None, high: float | None = None) -> Expect:
    return Expect(name, "ExpectColumnValuesToBeBetween", {"column": column, "min_value": low, "max_value": high})


def one_of(name: str, column: str, values: Sequence[object]) -> Expect:
    return Expect(name, "ExpectColumnValuesToBeInSet", {"column": column, "value_set": list(values)})


def worded(name: str, column: str) -> Expect:
    return Expect(name, "ExpectColumnValueLengthsToBeBetween", {"column": column, "min_value": 1})


def in_order(name: str, lesser: str, greater: str, *, or_equal: bool = True) -> Expect:
    pair = {"column_A": greater, "column_B": lesser, "or_equal": or_equal, "ignore_row_if": "either_value_is_missing"}
    return Expect(name, "ExpectColumnPairValuesAToBeGreaterThanB", pair)


def ascending(*columns: str) -> list[Expect]:
    return [in_order(f"{low} is at most {high}", low, high) for low, high in itertools.pairwise(columns)]


def declared(table: sa.Table) -> list[Expect]:
    """What the table's declaration promises."""
    suite = []
    for column in table.c:
        name, low, high, allowed = column.name, column.info["low"], column.info["high"], column.info["allowed"]
        if not column.nullable and column.autoincrement is not True:
            suite.append(present(f"{name} is present", name))
        if bounds := [f"{word} {at:,}" for word, at in [("at least", low), ("at most", high)] if at is not None]:
            suite.append(within(f"{name} is {' and '.join(bounds)}", name, low, high))
        if allowed is not None:
            suite.append(one_of(f"{name} is a known value", name, list(allowed)))
    match [column.name for column in table.primary_key if column.autoincrement is not True]:
        case [name]:
            suite.append(Expect(f"one row per {name}", "ExpectColumnValuesToBeUnique", {"column": name}))
        case [_, *_] as key:
            suite.append(
                Expect(f"one row per {', '.join(key)}", "ExpectCompoundColumnsToBeUnique", {"column_list": key})
            )
    return suite


def failing_rows(frame: pd.DataFrame, suite: Sequence[Check]) -> dict[str, np.ndarray]:
    """For each expectation, the positions of the rows that fail it."""
    if frame.empty:
        return {each.name: np.array([], dtype=int) for each in suite}
    verdicts = {rule.name: np.asarray(rule.holds(frame), dtype=bool) for rule in suite if isinstance(rule, RowTest)}
    checked = frame.reset_index(drop=True).assign(**verdicts)
    batch = _batch_definition().get_batch({"dataframe": checked})

    import great_expectations as gx

    expectations = {each.name: _expectation(each) for each in suite}
    failing = {}
    for result in batch.validate(
        gx.ExpectationSuite("gate", [*expectations.values()]), result_format="BOOLEAN_ONLY"
    ).results:
        name, rows = result.expectation_config.description, []
        if not result.success:
            # An expectation that could not be evaluated, as on text in a number column, fails every row.
            detail = batch.validate(expectations[name], result_format="COMPLETE").result
            rows = detail.get("unexpected_index_list") or checked.index
        failing[name] = np.array(rows, dtype=int)
    return failing


def _expectation(check: Check) -> Any:
    from great_expectations import expectations
    from great_expectations.expectations.row_conditions import Column

    own = one_of(check.name, check.name, [True]) if isinstance(check, RowTest) else check
    condition = {"row_condition": own.where(Column)} if own.where else {}
    return getattr(expectations, own.kind)(description=own.name, **own.arguments, **condition)


@functools.cache
def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return (
        context.data_sources.add_pandas("stage").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )
