import numpy as np
import pytest

from dga_platform.meters.peers import Peers
from dga_platform.meters.periods import in_periods
from dga_platform.meters.rates import recent_rates, survival
from dga_platform_tests.meters.registers import DAY, by_hand, register

# 100 meters start 99 days ago. One fails on its first day, 9 on their 50th, and 20 are removed on their 40th.
FLEET = by_hand(
    ("A", 99, None, 69, None),
    ("A", 99, -1, 1, "later"),
    ("A", 99, 99, 1, "x"),
    ("A", 99, 50, 9, "x"),
    ("A", 99, 60, 20, None),
)
DAYS_IN_SERVICE = 70 * 100 + 1 + 9 * 50 + 20 * 40


def test_a_removal_ends_the_time_in_service_and_a_later_failure_is_not_known():
    lives = register(FLEET).on(DAY)
    (rate,) = recent_rates(Peers(lives), 365)[1].itertuples()
    assert (list(lives.in_service), list(lives.faults)) == ([70], ["x"])
    assert (rate.failures, rate.meter_years) == (10, pytest.approx(DAYS_IN_SERVICE / 365.25))
    assert rate.failures_per_meter_year == pytest.approx(10 / DAYS_IN_SERVICE * 365.25, rel=0.001)


def test_periods_by_hand():
    periods = in_periods(register(FLEET).on(DAY), 5)[0]
    assert periods.failures.tolist() == [[0, 9, 0, 1, 0]]
    assert periods.serving.tolist() == [[70, 70, 79, 99, 0]]
    assert periods.days[0, :3].tolist() == [70 * 30, 70 * 30 + 9 * 10, 99 * 30]


def test_time_in_service_is_split_between_bands_and_clipped_to_the_window():
    lives = register(by_hand(("A", 199, None, 1, None), ("B", 90, 90, 1, "x"))).on(DAY)
    rates = recent_rates(Peers(lives), 50)[1]
    assert list(rates.meter_years[rates.batch == "A"] * 365.25) == pytest.approx([33, 17])


def test_survival_by_hand():
    curve = survival(Peers(register(FLEET).on(DAY)))
    first_week, third_band = 7 * 1 / (99 * 7 + 1), 60 * 9 / (70 * 60 + 9 * 20 + 20 * 10)
    assert list(curve.age_days) == [7, 30, 90, 100]
    assert list(curve.surviving) == pytest.approx(np.exp(-first_week - np.array([0, 0, third_band, third_band])))
    assert curve.others_surviving.isna().all()


def test_nothing_is_known_before_the_first_failure():
    assert register(by_hand(("A", 99, None, 5, None), ("A", 99, -1, 1, "x"))).on(DAY) is None


def test_a_batch_with_two_spellings_of_its_maker_is_one_batch():
    lives = register(FLEET.assign(manufacturer=["Acme", "Acme Ltd", None, "Acme Ltd", "Acme"])).on(DAY)
    assert lives.batches.values.tolist() == [["Acme", "A"]]
