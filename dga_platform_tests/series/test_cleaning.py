import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import LocalOutlierFactor

from dga_platform.gases import ppm_columns
from dga_platform.series.cleaning import Uncleaned, clean
from dga_platform.series.history import History
from dga_platform.series.spikes import NEIGHBOURS, local_outlier_factor
from dga_platform_tests.fleets import DAY, LAST, monitor

GAS = ppm_columns()


def cleaned(readings):
    text, days = pd.Series(dtype="str"), pd.Series(dtype="datetime64[us]")
    readings = readings.reset_index(drop=True).assign(day=lambda each: each.sampled_at.dt.normalize())
    readings = readings.assign(below_limit=text, quality=text, received_at=LAST + DAY, n2_ppm=np.nan, h2o_ppm=np.nan)
    references = pd.DataFrame({"unit_id": text, "source": text, "day": days, "low_since": days}).assign(
        **dict.fromkeys(GAS, 0.0)
    )
    events = pd.DataFrame({"unit_id": text, "day": days, "event": text})
    return clean(Uncleaned(readings.day.min(), readings, references, events))


def test_the_outlier_factor_is_scikit_learns():
    rng = np.random.default_rng(0)
    windows, values = rng.normal(size=(20, 16)), rng.normal(0, 4, 20)
    windows[:5, 9:] = np.nan
    expected = [
        -LocalOutlierFactor(NEIGHBOURS, novelty=True).fit(window[~np.isnan(window), None]).score_samples([[value]])[0]
        for value, window in zip(values, windows, strict=True)
    ]
    np.testing.assert_allclose(local_outlier_factor(values, windows, np.zeros(20)), expected, rtol=1e-6)


def test_a_steady_monitor_has_no_flags_and_daily_medians():
    readings = monitor("a", 60)
    result = cleaned(readings)
    assert result.flags.empty and result.starts.empty
    np.testing.assert_allclose(result.days.h2_ppm, np.median(readings.h2_ppm.to_numpy().reshape(-1, 3), axis=1))
    assert result.days.last_h2_ppm.tolist() == readings.h2_ppm.iloc[2::3].tolist()


def test_a_spike_is_unconfirmed_on_its_day_and_gone_the_next():
    readings = monitor("a", 30, per_day=1)
    readings.loc[1.5, "c2h2_ppm"] = 9
    result = cleaned(readings)
    assert result.flags[["flag", "gases", "known_on", "is_excluded"]].values.tolist() == [
        ["jump", "c2h2", LAST - DAY, False],
        ["spike", "c2h2", LAST, True],
    ]
    history = History(["a"], result.days)
    assert history.panel(LAST - DAY, 1).ppm[0, 0, 4] == 9
    assert np.isnan(history.panel(LAST, 2).ppm[0, 0, 4])
    assert history.panel(LAST, 2).ppm[0, 0, 0] == readings.h2_ppm[1.5]


@given(gas=st.sampled_from(GAS), height=st.floats(1, 1e4), readings_ago=st.integers(1, 40), over=st.integers(1, 20))
def test_a_rise_that_holds_is_never_removed(gas, height, readings_ago, over):
    readings = monitor("a", 30)
    readings[gas] += 10 * height * ((np.arange(90) - 89 + readings_ago) / over).clip(0, 1)
    result = cleaned(readings)
    assert not result.flags.is_excluded.any() and result.starts.empty
    assert result.days[f"last_{gas}"].iloc[-1] == readings[gas].iloc[-1]


@pytest.mark.parametrize(
    ("values", "flag", "gases"),
    [
        ([0, 0, 0, 0, 0, 0, 0], "sentinel", "h2|ch4|c2h6|c2h4|c2h2|co|co2"),
        ([-9999, 10, 12, 5, 0, 200, 2000], "sentinel", "h2"),
        ([0, 3, 1, 1, 0.5, 1, 600], "dead", "h2|ch4|c2h6|c2h4|c2h2|co|co2"),
        ([15, 1, 1, 0.3, 0, 10, 2100], "dead", "h2|ch4|c2h6|c2h4|c2h2|co|co2"),
        ([15, 10, 12, 5, 0, 0, 2000], "dead", "co"),
        ([15, 1, 1, 0.3, 40, 10, 2100], "dead", "h2|ch4|c2h6|c2h4|co|co2"),
    ],
    ids=["no result", "one sentinel", "reads air", "failed extraction", "one failed sensor", "an arc still shows"],
)
def test_a_failing_monitor_is_flagged_and_not_taken_for_degassing(values, flag, gases):
    readings = monitor("a", 30)
    failed = readings.index < 5
    readings.loc[failed, GAS] = np.array(values) * np.linspace(1, 1.02, failed.sum())[:, None]
    result = cleaned(readings)
    excluded = result.flags[result.flags.is_excluded]
    assert (len(excluded), set(excluded.flag), set(excluded.gases)) == (15, {flag}, {gases})
    assert result.starts.empty


def test_degassing_starts_a_baseline_once_a_second_day_confirms_it():
    readings = monitor("a", 30)
    # As low in hydrogen and CO as a dead monitor, but low in CO2 too.
    readings.loc[readings.index < 10, GAS] *= [0.01, 0.1, 0.1, 0.1, 1, 0.02, 0.1]
    result = cleaned(readings)
    assert result.starts[["day", "known_on"]].values.tolist() == [[LAST - 9 * DAY, LAST - 8 * DAY]]
    assert not result.flags.is_excluded.any()


def test_a_low_level_that_holds_steady_becomes_the_baseline():
    readings = monitor("a", 60)
    readings.loc[readings.index < 30, GAS] *= [0.2, 0.1, 0.1, 0.1, 1, 0.2, 0.8]
    result = cleaned(readings)
    assert len(result.starts) == 1
    assert result.days.co_ppm.tail(15).notna().all()
