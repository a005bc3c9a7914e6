import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.forecasting import pearson


def test_a_hand_computed_coefficient():
    # Deviations (-1.5, -0.5, 0.5, 1.5) and (-1.5, 0.5, -0.5, 1.5): 4 / 5.
    series = np.tile([[1.0, 2, 3, 4], [1, 3, 2, 4]], 4)
    assert pearson.correlations(series)[0, 1] == pytest.approx(0.8)


def test_strong_gases_of_either_sign_are_selected():
    # Against the first: -1, 0.8 and 0.6.
    series = np.tile([[1.0, 2, 3, 4], [4, 3, 2, 1], [1, 3, 2, 4], [2, 1, 4, 3]], 4)
    assert pearson.selected(series)[0] == pytest.approx([0, -1, 0.8, 0])


@pytest.mark.parametrize("other", [np.zeros(30), np.full(30, 0.1), np.full(30, np.nan), np.r_[0:13, [np.nan] * 17]])
def test_a_constant_absent_or_short_gas_is_never_selected(other):
    assert not pearson.selected(np.stack([np.arange(30.0), other])).any()


@given(st.integers(0, 1000), st.floats(0, 1e5))
def test_it_agrees_with_pandas_over_the_days_that_both_have(seed, level):
    rng = np.random.default_rng(seed)
    series = np.where(rng.random((4, 60)) < 0.2, np.nan, level + rng.normal(size=(4, 60)).cumsum(axis=1))
    assert pearson.correlations(series) == pytest.approx(pd.DataFrame(series.T).corr().to_numpy(), abs=1e-8)
