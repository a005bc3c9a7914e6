import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.meters.k2 import K2, k2_score

# The ten cases of Cooper and Herskovits's worked example.
CASES = np.array(
    [[1, 0, 0], [1, 1, 1], [0, 0, 1], [1, 1, 1], [0, 0, 0], [0, 1, 1], [1, 1, 1], [0, 0, 0], [1, 1, 1], [0, 0, 0]]
)


def search_over(rows, sizes, **options):
    names = [f"x{number + 1}" for number in range(len(sizes))]
    return K2(dict(zip(names, rows.T, strict=True)), dict(zip(names, sizes, strict=True)), **options)


@pytest.mark.parametrize(
    ("node", "parents", "one_in"),
    [("x1", (), 2772), ("x2", ("x1",), 900), ("x3", (), 2310), ("x3", ("x2",), 180), ("x3", ("x1", "x2"), 400)],
)
def test_scores_worked_by_hand(node, parents, one_in):
    assert search_over(CASES, (2, 2, 2)).score(node, parents) == pytest.approx(-math.log(one_in))


def test_the_worked_example_is_a_chain():
    assert search_over(CASES, (2, 2, 2)).search(["x1", "x2", "x3"], cap=2) == {"x1": (), "x2": ("x1",), "x3": ("x2",)}


def test_a_parent_configuration_that_never_occurs_adds_nothing():
    # 2! * 2! 1! 0! / 5!
    assert k2_score(np.array([[2, 1, 0], [0, 0, 0]])) == pytest.approx(math.log(4 / 120))


def slow_score(rows, sizes, node, parents):
    cells, totals = Counter(map(tuple, rows[:, [*parents, node]])), Counter(map(tuple, rows[:, parents]))
    rows_part = sum(math.lgamma(sizes[node]) - math.lgamma(total + sizes[node]) for total in totals.values())
    return rows_part + sum(math.lgamma(count + 1) for count in cells.values())


@given(st.lists(st.integers(2, 5), min_size=3, max_size=6), st.integers(0, 99), st.integers(1, 3))
def test_the_search_takes_the_same_steps_as_a_plain_one(sizes, seed, cap):
    random = np.random.default_rng(seed)
    rows = random.integers(sizes, size=(700, len(sizes)))
    rows[:, -1] = np.where(random.random(700) < 0.7, np.maximum(rows[:, 0], rows[:, 1]) % sizes[-1], rows[:, -1])
    search, node, parents = search_over(rows, sizes), len(sizes) - 1, []
    while len(parents) < cap:
        options = [parents, *([*parents, other] for other in range(node) if other not in parents)]
        best = max(options, key=lambda option: slow_score(rows, sizes, node, option))
        if best == parents:
            break
        parents = best
    assert search.search(list(search.columns), cap)[f"x{node + 1}"] == tuple(f"x{each + 1}" for each in parents)


def test_a_parent_that_would_make_too_large_a_table_is_passed_over():
    batch = np.random.default_rng(0).integers(40, size=4000)
    rows = np.column_stack([batch, batch // 10, batch // 5])
    assert search_over(rows, (40, 4, 8)).search(["x1", "x2", "x3"], 1)["x3"] == ("x1",)
    assert search_over(rows, (40, 4, 8), max_cells=200).search(["x1", "x2", "x3"], 1)["x3"] == ("x2",)


def test_a_parent_that_later_ones_make_redundant_is_dropped():
    random = np.random.default_rng(0)
    first, second = random.integers(2, size=(2, 3000))
    child = np.where(random.random(3000) < 0.9, first + second, random.integers(3, size=3000))
    proxy = np.where(random.random(3000) < 0.9, first + second, random.integers(3, size=3000))
    search = search_over(np.column_stack([first, second, proxy, child]), (2, 2, 3, 3))
    assert search.search(list(search.columns), 1)["x4"] == ("x3",)
    assert set(search.search(list(search.columns), 3)["x4"]) == {"x1", "x2"}
