import io

import pandas as pd
import pytest

from dga_platform.meters.factors import RUNNING, failure_factors
from dga_platform.meters.records import DATES, FIELDS, first_day_changed, merge

HEADER = "meter_id,verified_on,installed_on,failed_on,fault_type"
DESCRIBED = dict.fromkeys(["manufacturer", "batch", "supply_office", "specification", "communication"], "x")


def merged(*lines, **columns):
    rows = pd.read_csv(io.StringIO("\n".join([HEADER, *lines])), dtype="str")
    rows = rows.assign(**DESCRIBED | {"fault_category": rows.fault_type} | columns).reindex(
        columns=["meter_id", *FIELDS]
    )
    return merge(rows.astype("str").astype(dict.fromkeys(DATES, "datetime64[us]")), pd.DataFrame())


@pytest.mark.parametrize(
    ("line", "problem", "in_service_from"),
    [
        ("m,2020-01-01,2020-02-01,,", "", "2020-02-01"),
        ("m,2020-01-01,2020-02-01,2020-02-01,dead", "", "2020-02-01"),
        ("m,2020-01-01,2020-02-01,2020-01-15,dead", "impossible: failed before it was installed", None),
        ("m,2020-03-01,2020-02-01,,", "impossible: installed before it was verified", "2020-02-01"),
        ("m,2020-01-01,2020-02-01,,dead", "incomplete: a fault with no failed_on", None),
        ("m,2020-01-01,2020-02-01,2021-01-01,", "incomplete: no fault_type", "2020-02-01"),
        ("m,2020-01-01,,,", "incomplete: no installed_on", "2020-01-01"),
        ("m,2020-01-01,2020-02-01,,NONE", "", "2020-02-01"),
        ("m,2020-01-01,2020-02-01,2021-01-01,Unknown", "incomplete: no fault_type", "2020-02-01"),
        ("m,,,,", "incomplete: no installed_on", "1900-01-01"),
    ],
)
def test_problems(line, problem, in_service_from):
    meter = merged(line).fillna({"problem": ""}).iloc[0]
    assert (meter.problem, str(meter.in_service_from)) == (problem, str(pd.Timestamp(in_service_from)))


def test_a_meter_that_failed_verification_is_not_in_service():
    assert merged("m,2020-01-01,,,", verification_result="Failed").in_service_from.isna().all()


def test_an_older_export_does_not_bring_a_failed_meter_back():
    (meter,) = merged("m,,2020-02-01,2021-01-01,dead", "m,2020-01-01,2020-02-01,,").itertuples()
    assert (meter.failed_on, meter.storage_time) == (pd.Timestamp("2021-01-01"), "30-90 days")


def test_a_repaired_meter_serves_again_and_its_first_failure_stays():
    meters = merged("m,,2021-03-01,,", "m,,2020-02-01,,", "m,,,2021-01-01,dead", "m,,,2022-01-01,slow")
    assert meters[["installation", "fault_type"]].values.tolist() == [[1, "dead"], [2, "slow"]]
    assert list(meters.installed_on.dt.year) == [2020, 2021]


def test_a_corrected_date_is_not_a_second_installation():
    (meter,) = merged("m,,2020-02-01,2021-01-01,dead", "m,,2020-02-09,2021-01-05,dead").itertuples()
    assert (meter.installed_on.day, meter.failed_on.day) == (9, 5)


def test_a_reported_failure_touches_days_from_the_failure_and_a_new_batch_from_installation():
    serving = merged("m,,2020-02-01,,")
    assert first_day_changed(serving, merged("m,,2020-02-01,2021-01-01,dead")) == pd.Timestamp("2021-01-01")
    assert first_day_changed(serving, merged("m,,2020-02-01,,", batch="y")) == pd.Timestamp("2020-02-01")


def test_natural_disasters_and_unusable_failures_are_set_aside():
    failed = merged("a,,2020-01-01,2021-01-01,FLOOD", "b,,2020-01-01,2019-01-01,dead", "c,,2020-01-01,2021-01-01,dead")
    failures = failure_factors(failed, ["Flood"]).fillna({"excluded_because": ""})
    assert list(failures.excluded_because) == ["natural disaster", "impossible: failed before it was installed", ""]
    assert failures.running_time[2] == "1-1.5 years"


def test_no_band_of_running_time_is_shorter_than_a_month():
    assert pd.Series(RUNNING.first_days).diff().min() > 31


def test_a_removed_meter_can_serve_again():
    meters = merged("m,,2020-02-01,,", "m,,,,", "m,,2022-01-01,,", removed_on=[None, "2021-01-01", None])
    assert list(meters.removed_on) == [pd.Timestamp("2021-01-01"), pd.NaT]


@pytest.mark.parametrize(
    ("removed_on", "problem"),
    [
        ("2020-01-15", "impossible: removed before it was installed"),
        ("2020-12-31", "impossible: failed after it was removed"),
        ("2021-01-09", ""),
    ],
)
def test_a_removal_out_of_order_is_impossible(removed_on, problem):
    assert merged("m,2020-01-01,2020-02-01,2021-01-01,dead", removed_on=removed_on).problem.fillna("")[0] == problem


def test_a_removal_touches_days_from_the_removal():
    removed = merged("m,,2020-02-01,,", removed_on="2021-01-01")
    assert first_day_changed(merged("m,,2020-02-01,,"), removed) == pd.Timestamp("2021-01-01")
