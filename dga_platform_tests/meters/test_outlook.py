import numpy as np
import pandas as pd
import pytest

from dga_platform.meters.hazard import HazardModel, cut_off_for, train_hazard
from dga_platform.meters.outlook import outlook
from dga_platform.meters.reporting import reporting_by
from dga_platform.simulation.meters import simulate_bad_batch, simulate_meters
from dga_platform_tests.meters.registers import DAY, ONE, ago, drawn, of_records, register


def forecasts(rows):
    known = register(rows)
    model = HazardModel.from_bytes(train_hazard(known.on(cut_off_for(DAY)))[0].to_bytes())
    return outlook(known.on(DAY), model).forecasts.set_index(["scope", "horizon_days", "name"]).sort_index()


def said(rows, days=90):
    return forecasts(rows).expected_failures["fleet", days, "all"]


def came(rows, days=90):
    return rows[(rows.started_on <= DAY) & rows.ended_on.between(DAY + ONE, DAY + days * ONE)]


def steady(started_ago=1_500):
    return drawn(np.random.default_rng(0).exponential(5_000, 40_000), started_ago)


def test_every_scope_adds_up_to_the_fleet_and_matches_what_then_happens():
    rows = of_records(simulate_meters(60_000, DAY + 365 * ONE, seed=1))
    every = forecasts(rows)
    totals = every.expected_failures.groupby(["horizon_days", "scope"]).sum()
    for days in (90, 365):
        assert list(totals[days]) == pytest.approx([totals[days, "fleet"]] * 4)
        assert totals[days, "fleet"] == pytest.approx(len(came(rows, days)), rel=0.2)
    for scope in ("batch", "supply_office", "fault_type"):
        year = every.loc[scope, 365]
        counts = came(rows, 365)[scope].value_counts().reindex(year.index, fill_value=0)
        assert year.expected_failures.corr(counts) > 0.85
        assert counts.between(year.p10_failures, year.p90_failures).mean() > 0.7


def test_wear_out_is_followed_to_ages_not_yet_seen():
    rows = drawn(4_000 * np.random.default_rng(0).weibull(4, 100_000), 1_500)
    last_quarter = rows.ended_on.between(ago(89), DAY).sum()
    true_mean = 100_000 * -np.diff(np.exp(-((np.array([1_501, 1_591]) / 4_000) ** 4))).item()
    assert said(rows) == pytest.approx(true_mean, rel=0.1)
    assert 4 * last_quarter < 0.7 * len(came(rows, 365)) < 0.9 * said(rows, 365)


def test_a_turn_in_the_recent_rate_is_followed():
    rows = steady()
    sooner = ago(60) + (rows.ended_on - ago(60)) // 3
    rows = rows.assign(ended_on=sooner.dt.floor("D").where(rows.ended_on > ago(60), rows.ended_on))
    assert 0.8 < said(rows) / len(came(rows)) < 1.6


def test_late_reports_do_not_read_as_a_falling_rate():
    rows = steady()
    late = rows.assign(
        reported_on=rows.ended_on + pd.to_timedelta(np.random.default_rng(1).integers(60, size=len(rows)), "D")
    )
    unaware = rows.assign(ended_on=rows.ended_on.where(late.reported_on <= DAY))
    assert said(late) == pytest.approx(len(came(rows)), rel=0.15)
    assert said(unaware) < 0.7 * len(came(rows))


def test_records_that_have_stopped_do_not_read_as_no_failures():
    rows = steady()
    stopped = rows.assign(ended_on=rows.ended_on.where(rows.ended_on < ago(200)))
    assert said(stopped) == pytest.approx(len(came(rows)), rel=0.2)


def test_meters_with_no_date_are_in_service_and_expected_to_fail():
    rows = steady()
    undated = rows.assign(started_on=pd.Timestamp("1900-01-01"), batch="B")
    by_batch = forecasts(pd.concat([rows, undated])).loc["batch", 90]
    assert by_batch.in_service["A"] == by_batch.in_service["B"]
    assert by_batch.expected_failures["B"] == pytest.approx(len(came(rows)), rel=0.15)


def test_a_new_batch_with_no_failure_borrows_the_others_rate():
    rows = steady()
    by_batch = forecasts(pd.concat([rows, drawn(np.full(1_000, 9_999), 0, "new")])).loc["batch", 90]
    assert by_batch.expected_failures["new"] == pytest.approx(1_000 * 90 / 5_000, rel=0.3)


def test_a_bad_batch_is_not_drawn_back_to_a_fleet_of_like_batches():
    rows = steady(600).assign(batch=lambda rows: (rows.index % 200).astype("str"))
    bad = of_records(simulate_bad_batch(ago(25), DAY + 90 * ONE))
    every = forecasts(pd.concat([rows, bad])).expected_failures
    for expected in (every["batch", 90, "B9001"], every["fault_type", 90, "stuck relay"]):
        assert 0.6 < expected / len(came(bad)) < 2


def test_the_share_reported_allows_for_failures_too_recent_to_have_come_late():
    failed = np.arange(100).repeat(40)
    reported = failed + np.tile([0, 0, 1, 2], 1_000)
    reporting = reporting_by(99, failed[reported <= 99], reported[reported <= 99].astype(float))
    assert reporting.completeness(np.array([-1, 97, 98, 99])) == pytest.approx([0, 1, 0.75, 0.5], abs=0.001)


def test_a_monthly_export_is_complete_through_its_day_and_says_nothing_of_the_days_after():
    failed = np.arange(90).repeat(3)
    reporting = reporting_by(105, failed, failed // 30 * 30 + 29.0)
    assert reporting.completeness(np.array([70, 89, 90, 105])).tolist() == [1, 1, 0, 0]
