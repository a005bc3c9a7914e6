"""Great Expectations suites, derived from a table's declaration and a stage's own rules."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa


@dataclass(frozen=True)
class Rule:
    """A domain check in plain words, and a function that says for each row whether it holds."""

    name: str
    holds: Callable[[pd.DataFrame], Any]


def failing_rows(table: sa.Table, frame: pd.DataFrame, rules: Sequence[Rule] = ()) -> dict[str, np.ndarray]:
    """For each expectation of the table's suite, the positions of the rows that fail it."""
    if frame.empty:
        return {}
    checked = frame.reindex(columns=table.c.keys()).reset_index(drop=True)
    checked = checked.assign(**{rule.name: np.asarray(rule.holds(frame), dtype=bool) for rule in rules})
    batch = _batch_definition().get_batch({"dataframe": checked})

    import great_expectations as gx

    expectations = _expectations(table, rules)
    for name, expectation in expectations.items():
        expectation.description = name
    suite = gx.ExpectationSuite(name=table.name, expectations=list(expectations.values()))
    failing = {}
    for result in batch.validate(suite, result_format="BOOLEAN_ONLY").results:
        name, rows = result.expectation_config.description, []
        if not result.success:
            # An expectation that could not be evaluated, as on text in a number column, fails every row.
            detail = batch.validate(expectations[name], result_format="COMPLETE").result
            rows = detail.get("unexpected_index_list") or checked.index
        failing[f"{table.name}: {name}"] = np.array(rows, dtype=int)
    return failing


def _expectations(table: sa.Table, rules: Sequence[Rule]) -> dict[str, Any]:
    import great_expectations.expectations as gxe

    suite: dict[str, Any] = {}
    for column in table.c:
        name, low, high, allowed = column.name, column.info["low"], column.info["high"], column.info["allowed"]
        if not column.nullable and column.autoincrement is not True:
            suite[f"{name} is present"] = gxe.ExpectColumnValuesToNotBeNull(column=name)
        if low is not None or high is not None:
            bounds = " and ".join(
                f"{word} {at:,}" for word, at in [("at least", low), ("at most", high)] if at is not None
            )
            suite[f"{name} is {bounds}"] = gxe.ExpectColumnValuesToBeBetween(column=name, min_value=low, max_value=high)
        if allowed is not None:
            suite[f"{name} is a known value"] = gxe.ExpectColumnValuesToBeInSet(column=name, value_set=list(allowed))
    for rule in rules:
        suite[rule.name] = gxe.ExpectColumnValuesToBeInSet(column=rule.name, value_set=[True])
    return suite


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
