"""Great Expectations suites, derived from a table's declaration and a stage's own rules."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.process import in_helper


@dataclass(frozen=True)
class Expect:
    """One of Great Expectations' own, by name, since importing them takes seconds."""

    name: str
    kind: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # To check only the rows in which a column is empty, or above a value.
    where_empty: str | None = None
    where_above: tuple[str, float] | None = None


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
    expectations = [one_of(each.name, each.name, [True]) if isinstance(each, RowTest) else each for each in suite]
    # There, Great Expectations has been loading since the run began.
    return in_helper(_validate, frame.reset_index(drop=True).assign(**verdicts), expectations)


def _validate(frame: pd.DataFrame, suite: Sequence[Expect]) -> dict[str, np.ndarray]:
    from dga_platform.quality.validation import validate

    return validate(frame, suite)
