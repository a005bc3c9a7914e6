import numpy as np
import pandas as pd
import pytest

from dga_platform.gases import GASES
from dga_platform.standards import dlt, iec, ieee, trends
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings

QUIET = {"h2": 10, "ch4": 5, "c2h6": 5, "c2h4": 5, "c2h2": 0, "co": 100, "co2": 1000}
MONTH = 365.25 / 12


def limits(rows=1, overrides=None, **context):
    return limits_for(pd.DataFrame({"o2_n2": 0.05, "age_years": 15} | context, index=range(rows)), overrides)


def series(**gases):
    """[1, samples, 7]: a quiet unit, but for the given gases."""
    return np.stack(np.broadcast_arrays(*(np.atleast_1d((QUIET | gases)[gas]) for gas in GASES)), -1)[None] * 1.0


def level(**gases):
    return series(**gases)[:, 0]


def lab(months, **gases):
    return ieee.lab_status(series(**gases), np.array(months) * MONTH, limits()).iloc[0]


def monitor(daily, table):
    return ieee.monitor_status(*trends.monthly_medians(daily), table, trends.noise_floor(daily))


@pytest.mark.parametrize(("h2", "status"), [(75, 1), (76, 2), (200, 2), (201, 3)])
def test_ieee_levels(h2, status):
    assert lab([0], h2=h2)["status"] == status


def test_the_evidence_names_the_gas_furthest_over_and_whose_limit_it_is():
    table = limits(overrides=LimitSettings(ieee_table_2={"c2h4": 60}))
    found = ieee.lab_status(series(h2=300, c2h4=120), np.zeros(1), table).iloc[0]
    assert found.to_dict() == {
        "verdict": "status 3",
        "test": "Table 2 level, ppm",
        "gas": "c2h4",
        "status": 3,
        "value": 120,
        "limit": 60,
        "overridden": True,
        "resample": False,
    }


def test_a_rate_at_low_levels_needs_confirmation():
    first = lab([0, 6, 12], ch4=[20, 30, 40])
    assert list(first[["status", "resample", "gas", "limit"]]) == [1, True, "ch4", 10]
    assert first["value"] == pytest.approx(20)
    assert list(lab([0, 6, 12, 13], ch4=[20, 30, 40, 42])[["status", "resample"]]) == [3, False]
    assert list(lab([0, 6, 12, 13], ch4=[20, 30, 40, 20])[["status", "resample"]]) == [1, False]


def test_a_rate_above_table_1_needs_none():
    assert lab([0, 6, 12], ch4=[80, 90, 100])["status"] == 3


def test_a_delta_at_low_levels_needs_confirmation():
    assert list(lab([0, 1], h2=[10, 60])[["status", "resample"]]) == [1, True]
    assert list(lab([0, 1, 2], h2=[10, 60, 58])[["status", "value", "limit"]]) == [2, 48, 40]
    assert list(lab([0, 1, 2], h2=[10, 60, 12])[["status", "resample"]]) == [1, False]


def test_any_detectable_rise_in_acetylene_counts():
    assert lab([0, 1], c2h2=[0, 1])["resample"]
    assert not lab([0, 1], c2h2=[0, 0.3])["resample"]
    assert lab([0, 5, 11, 17], c2h2=[1.1] * 4)["status"] == 2


@pytest.mark.parametrize(
    ("months", "ppm", "rate"),
    [
        ([0, 12], [0, 12], np.nan),
        ([0, 1, 3], [0, 1, 3], np.nan),
        ([0, 2, 4], [0, 2, 4], 12),
        ([0, 12, 24, 36], [500, 12, 24, 36], 12),
        ([0, 13, 26], [0, 13, 26], np.nan),
        ([0, 1, 2, 3, 4, 5, 6], [500, 1, 2, 3, 4, 5, 6], 12),
        ([0, 3, 6, 9], [0, 3, np.nan, 9], 12),
    ],
)
def test_the_rate_uses_three_to_six_samples_over_4_to_24_months(months, ppm, rate):
    slope, _ = trends.yearly_rate(*trends.newest_last(series(h2=ppm), np.array(months) * MONTH))
    assert slope[0, 0] == pytest.approx(rate, nan_ok=True)


def test_the_span_picks_the_table_4_column():
    assert not lab([0, 3, 6], h2=[10, 20, 30])["resample"]
    assert lab([0, 6, 12], h2=[10, 30, 50])["limit"] == 20


def test_no_data_is_not_normal():
    nothing = np.full((1, 6, 7), np.nan)
    for found in (
        ieee.lab_status(nothing, np.full((1, 6), np.nan), limits()),
        monitor(nothing, limits()),
        monitor(series(h2=[*range(150), *[np.nan] * 30]) * [1, *[np.nan] * 6], limits()),
        iec.typical_values(nothing[:, 0], nothing[:, 0], limits()),
        dlt.attention(nothing[:, 0], nothing[:, 0], np.array([30]), limits()),
    ):
        assert np.isnan(found["status"][0])
        assert found["verdict"][0] is None


def test_a_year_of_flat_noisy_acetylene_never_gives_status_3():
    year = np.repeat(series(h2=[10] * 365), 30, axis=0)
    year[:, :, GASES.index("c2h2")] = np.random.default_rng(0).normal(0.6, 0.5, (30, 365)).clip(0)
    assert max(monitor(year[:, :day], limits(30))["status"].max() for day in range(5, 366, 6)) < 3


def test_a_monitor_rise_above_the_noise_counts():
    ramp = monitor(series(c2h4=5 + np.arange(180) * 0.1), limits()).iloc[0]
    assert list(ramp[["verdict", "gas", "limit"]]) == ["status 3 (adapted)", "c2h4", 10]
    assert ramp["value"] == pytest.approx(36.525)
    step = monitor(series(h2=[10] * 30 + [60] * 30), limits()).iloc[0]
    assert list(step[["status", "test", "value"]]) == [2, "Table 3 rise, ppm", 50]


def test_the_noise_floor_is_three_sigma_whatever_the_trend():
    daily = series(h2=np.arange(4000) * 3 + np.random.default_rng(0).normal(0, 2, 4000))
    assert trends.noise_floor(daily)[0, 0] == pytest.approx(6, rel=0.06)


@pytest.mark.parametrize(
    ("h2", "rate", "fault", "verdict"),
    [
        (150, 132, "D2", "normal"),
        (151, np.nan, None, "alert"),
        (20, 133, "T1", "alert"),
        (151, 133, None, "alarm"),
        (151, 0, "D2", "alarm"),
    ],
)
def test_iec_typical_values(h2, rate, fault, verdict):
    rates = np.array([[rate, 0, 0, 0, 0, 0, 0]])
    assert iec.typical_values(level(h2=h2), rates, limits(), np.array([fault]))["verdict"][0] == verdict


def test_a_communicating_tap_changer_excuses_the_level_but_not_a_new_rise():
    shared, steady = limits(tap_changer="communicating"), np.zeros((1, 7))
    assert iec.typical_values(level(c2h2=52), steady, limits())["verdict"][0] == "alert"
    assert iec.typical_values(level(c2h2=52), steady, shared)["verdict"][0] == "normal"
    assert iec.typical_values(level(c2h2=52), np.array([[0, 0, 0, 0, 100, 0, 0]]), shared)["verdict"][0] == "alert"


def test_dlt_gassing_rates():
    thc_130, thc_100, month = level(ch4=120), level(ch4=90), np.array([30])
    absolute = dlt.attention(thc_130, thc_100, month, limits(oil_mass_t=40)).iloc[0]
    assert list(absolute[["verdict", "gas", "limit"]]) == ["gassing", "thc", 6]
    assert absolute["value"] == pytest.approx(44.9, abs=0.05)
    relative = dlt.attention(thc_130, thc_100, month, limits()).iloc[0]
    assert list(relative[["test", "limit"]]) == ["gassing rate, %/month", 10]
    assert relative["value"] == pytest.approx(30.4, abs=0.05)
    assert dlt.attention(thc_130, thc_100, month, limits(), noise=np.full((1, 7), 20))["verdict"][0] == "normal"


def test_dlt_attention_values_and_very_low_starts():
    month = np.array([30])
    assert dlt.attention(level(c2h2=2), level(c2h2=2), month, limits(kv=500))["verdict"][0] == "above attention value"
    assert dlt.attention(level(c2h2=2), level(c2h2=2), month, limits(kv=110))["verdict"][0] == "normal"
    assert dlt.attention(level(ch4=200), level(), month, limits())["status"][0] == 3
    assert dlt.attention(level(), level(ch4=1, c2h6=1, c2h4=1), month, limits())["verdict"][0] == "normal"
