import numpy as np
import pandas as pd
import pytest

from dga_platform.meters.rates import Cohorts
from dga_platform.simulation.meters import simulate_meters

DAY = pd.Timestamp("2025-01-01")


def cohorts(*rows):
    frame = pd.DataFrame(rows, columns=["batch", "installed_on", "failed_on", "meters", "counts"])
    return Cohorts(
        frame.astype(dict.fromkeys(["installed_on", "failed_on"], "datetime64[us]")).assign(manufacturer="M")
    )


def test_rate_and_expectation_by_hand():
    # 90 meters serve 100 days and 10 fail on their 50th; a failure after the day is not yet known.
    fleet = cohorts(
        ("A", DAY - pd.Timedelta(days=99), None, 89, False),
        ("A", DAY - pd.Timedelta(days=99), DAY + pd.Timedelta(days=1), 1, True),
        ("A", DAY - pd.Timedelta(days=99), DAY - pd.Timedelta(days=50), 10, True),
    )
    outlook = fleet.outlook(DAY, DAY - pd.Timedelta(days=365))
    (rate,), (expected,) = outlook.rates.itertuples(), outlook.expected.itertuples()
    assert (rate.failures, rate.meter_years) == (10, pytest.approx(9500 / 365.25))
    assert rate.failures_per_meter_year == pytest.approx(10 / 9500 * 365.25)
    assert (expected.in_service, expected.expected_failures) == (90, pytest.approx(90 * (1 - np.exp(-90 * 10 / 9500))))


def test_time_in_service_is_split_between_bands_and_clipped_to_the_window():
    fleet = cohorts(("A", DAY - pd.Timedelta(days=199), None, 1, False), ("B", DAY, DAY, 1, True))
    rates = fleet.outlook(DAY, DAY - pd.Timedelta(days=49)).rates
    assert list(rates.meter_years[rates.batch == "A"] * 365.25) == pytest.approx([33, 17])


def test_there_is_no_rate_without_both_failures_and_survivors():
    assert cohorts(("A", "2024-01-01", None, 5, False)).outlook(DAY, DAY) is None
    assert cohorts(("A", "2024-01-01", DAY, 5, True)).outlook(DAY, DAY) is None


def test_expected_failures_match_what_then_happens():
    end = DAY + pd.Timedelta(days=90)
    meters = simulate_meters(100_000, end, seed=1).assign(meters=1, counts=True)
    expected = Cohorts(meters).outlook(DAY, DAY - pd.Timedelta(days=729)).expected.dropna().set_index("batch")
    came = meters[(meters.installed_on <= DAY) & (meters.failed_on > DAY)].batch.value_counts()
    assert expected.expected_failures.sum() == pytest.approx(came.sum(), rel=0.1)
    assert expected.expected_failures.corr(came.reindex(expected.index, fill_value=0)) > 0.7
