"""Runs Great Expectations. Importing this takes over a second."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dga_platform.quality.suites import Expect

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.row_conditions import Column

# These judge each value by itself.
_BY_VALUE = ("ExpectColumnValuesToNotBeNull", "ExpectColumnValuesToBeBetween", "ExpectColumnValuesToBeInSet")


def validate(frame: pd.DataFrame, suite: Sequence[Expect]) -> dict[str, np.ndarray]:
    """For each expectation, the index of the rows that fail it."""
    failing = {each.name: np.array([], dtype=int) for each in suite}
    open_questions = [each for alike in _alike(frame, suite) if not _hold_together(frame, alike) for each in alike]
    if not open_questions:
        return failing
    batch = _BATCHES.get_batch({"dataframe": frame})
    expectations = {each.name: _expectation(each) for each in open_questions}
    results = batch.validate(gx.ExpectationSuite("gate", [*expectations.values()]), result_format="BOOLEAN_ONLY")
    for name in (result.expectation_config.description for result in results.results if not result.success):
        # An expectation that could not be evaluated, as on text in a number column, fails every row.
        detail = batch.validate(expectations[name], result_format="COMPLETE").result
        failing[name] = np.array(detail.get("unexpected_index_list") or frame.index, dtype=int)
    return failing


def _alike(frame: pd.DataFrame, suite: Sequence[Expect]) -> Iterable[list[Expect]]:
    """Groups that ask the same of columns of one type."""
    groups = defaultdict(list)
    for each in suite:
        column, asked = each.arguments.get("column"), each.name
        if each.kind in _BY_VALUE and column in frame and not (each.where_empty or each.where_above):
            asked = repr((each.kind, {**each.arguments, "column": frame[column].dtype}))
        groups[asked].append(each)
    return groups.values()


def _hold_together(frame: pd.DataFrame, alike: list[Expect]) -> bool:
    """On their columns laid end to end, since an expectation costs 3 ms however few its rows."""
    if len(alike) == 1:
        return False
    values = pd.concat([frame[each.arguments["column"]] for each in alike], ignore_index=True)
    batch = _BATCHES.get_batch({"dataframe": values.to_frame(alike[0].arguments["column"])})
    return bool(batch.validate(_expectation(alike[0]), result_format="BOOLEAN_ONLY").success)


def _expectation(check: Expect) -> Any:
    condition: dict[str, Any] = {}
    if check.where_empty:
        condition["row_condition"] = Column(check.where_empty).is_null()
    elif check.where_above:
        column, value = check.where_above
        condition["row_condition"] = Column(column) > value
    return getattr(gx.expectations, check.kind)(description=check.name, **check.arguments, **condition)


def _batch_definition() -> Any:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return (
        context.data_sources.add_pandas("stage").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )


_BATCHES = _batch_definition()
