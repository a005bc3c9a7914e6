"""Runs Great Expectations. Importing this takes over a second."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dga_platform.quality.suites import Expect

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.row_conditions import Column


def validate(frame: pd.DataFrame, suite: Sequence[Expect]) -> dict[str, np.ndarray]:
    batch = _BATCHES.get_batch({"dataframe": frame})
    expectations = {each.name: _expectation(each) for each in suite}
    failing = {}
    for result in batch.validate(
        gx.ExpectationSuite("gate", [*expectations.values()]), result_format="BOOLEAN_ONLY"
    ).results:
        name, rows = result.expectation_config.description, []
        if not result.success:
            # An expectation that could not be evaluated, as on text in a number column, fails every row.
            detail = batch.validate(expectations[name], result_format="COMPLETE").result
            rows = detail.get("unexpected_index_list") or frame.index
        failing[name] = np.array(rows, dtype=int)
    return failing


def _expectation(check: Expect) -> Any:
    condition = {}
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
