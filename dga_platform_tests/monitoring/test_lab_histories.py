"""Lab histories as a whole: rates, gas produced, events, suspect samples and the names of faults."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, QUICK, lab, load, monitor, ramp, rows, stepped
from dga_platform_tests.running import run_stages

YEAR = 365.25
LOST = {"co": [200, 210, 40, 45], "co2": [2000, 2100, 400, 450]}


def units():
    yield lab("growing", [1471, 741, 11], c2h4=[10, 25, 40])
    yield lab("degassed between", [1000, 700, 400, 100], ch4=[100, 140, 30, 90], c2h4=[100, 140, 30, 90], **LOST)
    yield lab(
        "two faults",
        [1300, 1000, 700, 400, 100],
        c2h4=[5, 200, 200, 200, 200],
        c2h2=[0, 0, 0, 0, 90],
        h2=[15, 15, 15, 15, 300],
    )
    yield lab("scatter", [1300, 1000, 700, 400, 100], ch4=[60, 66, 56, 65, 58])
    yield lab("air", [300, 20], h2=[80, 35], co=[600, 400], c2h6=[40, 39]).assign(o2_ppm=[2000, 18000])
    yield lab("bubble", [21]).assign(o2_ppm=60_000)
    yield lab("low bottle", [500, 300, 200, 22], ch4=[210, 205, 9, 215])
    yield lab("swap a", [300, 23], c2h6=[300, 3], ch4=[80, 4], co=[100, 700])
    yield lab("swap b", [301, 23], c2h6=[3, 310], ch4=[4, 78], co=[720, 98])
    for name in ("copy 1", "copy 2", "copy 3"):
        yield lab(name, [24], c2h4=900, co2=2345)
    yield lab("impossible", [25], ch4=1e308, c2h4=1e308, c2h2=1e308)
    yield lab("two bottles", [300, 26, 26], c2h2=[0, 250, 0])
    yield lab("replicates", [27, 27], h2=[20, 22])
    yield lab("stray", [320, 50], h2=[220, 300], ch4=[28, 40], c2h6=[70, 120], c2h4=1, c2h2=0)
    yield lab("paper", [400, 30], co=[900, 2500], co2=[5000, 19000])
    yield lab("ethane", [400, 31], c2h6=[200, 900], c2h4=13, ch4=5)
    yield lab("acetylene leads", [420, 32], h2=[80, 175], c2h4=[27, 33], c2h2=[112, 110])
    yield lab("hydrogen leads", [330, 33], h2=[60, 520], ch4=[2, 3], c2h4=[4, 8], c2h6=[5, 6], c2h2=0)
    for name in ("fine lab", "usual lab"):
        yield lab(name, [34], h2=20, ch4=2, c2h6=1, c2h4=1.5, c2h2=1.8)
    yield lab("own limit", [35], h2=30)
    arc = monitor("arc in the last reading")
    yield stepped(arc, 0.3, h2=90, ch4=12, c2h4=20, c2h2=30)
    yield ramp(monitor("fast arc"), 8, h2=800, c2h2=500, c2h4=350)
    yield monitor("frozen hydrogen").loc[:, ["unit_id", "sampled_at", "source"]].assign(h2_ppm=14.6)


SETTINGS = """
[limits.units."fine lab"]
lab_detection = { ch4 = 0.1, c2h6 = 0.1, c2h4 = 0.1, c2h2 = 0.1 }
[limits.units."own limit"]
ieee_table_1 = { h2 = 25 }
"""


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    home = tmp_path_factory.mktemp("labs")
    (home / "dga.toml").write_text(QUICK + SETTINGS)
    with Workspace(home) as workspace:
        load(workspace, "readings", *units())
        run_stages(workspace, LAST)
        yield workspace


def verdict(fleet, unit_id):
    return rows(fleet, "fleet_status", unit_id=unit_id).iloc[0]


def test_rates_by_hand(fleet):
    newest = rows(fleet, "lab_trends", unit_id="growing", gas="c2h4").iloc[-1]
    years = 730 / YEAR
    assert [newest.last_rate_ppm_per_year, newest.rate_ppm_per_year] == pytest.approx([15 / years] * 2, abs=1e-3)
    assert newest.last_rate_error_ppm_per_year == pytest.approx((2 * np.hypot(2.5, 4) + 1) / years, abs=1e-3)
    # The ends have the variances 1² + 0.5² and 4² + 0.5².
    assert newest.rate_error_ppm_per_year == pytest.approx(2 * np.sqrt(17.5) / (2 * years), abs=1e-3)


def test_time_to_limit_is_a_range_along_the_trend(fleet):
    found = verdict(fleet, "growing")
    assert (found.limit_gas, found.next_limit_ppm) == ("c2h4", 50)
    # 10 ppm at 7.505 ppm a year, give or take 1.34, from a sample 11 days old.
    assert [found.days_to_limit_earliest, found.days_to_limit, found.days_to_limit_latest] == [402, 476, 582]
    assert pd.isna(verdict(fleet, "scatter").days_to_limit_earliest)


def test_gas_produced_counts_across_a_loss_and_ignores_scatter(fleet):
    assert rows(fleet, "lab_trends", unit_id="degassed between", gas="ch4").produced_ppm.tolist() == [
        100,
        140,
        140,
        200,
    ]
    assert rows(fleet, "gassing_events", unit_id="degassed between").c2h4_ppm.tolist() == [40, 60]
    assert set(rows(fleet, "lab_trends", unit_id="scatter", gas="ch4").produced_ppm) == {60}
    assert rows(fleet, "gassing_events", unit_id="low bottle").empty


def test_each_event_is_diagnosed_on_its_own_increment(fleet):
    events = rows(fleet, "gassing_events", unit_id="two faults")
    assert events[["fault", "is_ongoing"]].values.tolist() == [["T3", False], ["D1", True]]
    assert events.energy_kj_per_kl.tolist() == pytest.approx([195 * 104.1 / 22400, 90 * 278.3 / 22400], abs=1e-4)


@pytest.mark.parametrize(
    ("unit_id", "flag"),
    [("air", "air"), ("bubble", "bubble"), ("swap a", "swapped"), ("swap b", "swapped"), ("copy 1", "copied"),
     ("copy 3", "copied"), ("impossible", "impossible"), ("two bottles", "bottles disagree")],
)  # fmt: skip
def test_a_suspect_sample_is_flagged_kept_and_asked_for_again(fleet, unit_id, flag):
    flagged, found = rows(fleet, "suspect_samples", unit_id=unit_id, flag=flag).iloc[0], verdict(fleet, unit_id)
    assert f"sample of {flagged.day:%F} is suspect" in found.reason and found.resample_by <= flagged.day + 30 * DAY
    assert flagged.day in set(rows(fleet, "readings", unit_id=unit_id).sampled_at.dt.normalize())


def test_a_suspect_sample_gives_no_routine_verdict_and_is_no_baseline(fleet):
    assert verdict(fleet, "impossible")[["status", "fault"]].isna().all()
    assert verdict(fleet, "low bottle")[["status", "rule"]].tolist() == [2, "high gas"]


def test_two_results_of_one_day_are_two_samples_in_any_order(fleet, workspace):
    assert verdict(fleet, "two bottles").status == 3
    assert rows(fleet, "lab_samples", unit_id="replicates")[["bottles", "h2_ppm"]].values.tolist() == [[2, 22]]
    assert rows(fleet, "suspect_samples", unit_id="replicates").empty
    bottles = lab("a", [5, 5], c2h2=[250, 0])
    assert load(workspace, "readings", bottles).counts["added"] == 2
    assert load(workspace, "readings", bottles[::-1]).counts["known"] == 2


def test_a_shifted_batch_is_no_degassing_and_its_end_no_rise(workspace):
    def unit(number):
        share = np.array([1, 1, 0.4 if number < 15 else 1, 1])
        levels = {"h2": 70, "ch4": 80, "c2h6": 60, "co": 500, "co2": 4000 + number}
        return lab(
            f"T{number}",
            [500 + number, 300 + number, 100 + number % 4, number],
            **{gas: ppm * share + [0, 1, 0, 2] for gas, ppm in levels.items()},
        )

    load(workspace, "readings", *map(unit, range(20)))
    run_stages(workspace, LAST, until="alarms")
    batch = rows(workspace, "suspect_samples", flag="lab batch")
    assert len(batch) == 15 and batch.reason.str.startswith("gases fell in").all()
    assert (batch.known_on <= LAST - 100 * DAY).all() and (batch.known_on >= batch.day).all()
    assert rows(workspace, "baseline_starts").empty and set(rows(workspace, "diagnoses").status) == {1}


@pytest.mark.parametrize(
    ("unit_id", "status", "fault"),
    [("stray", 2, None), ("paper", 2, None), ("ethane", 2, "T1"), ("acetylene leads", 3, "D1"),
     ("hydrogen leads", 3, "PD"), ("fine lab", 2, "D2"), ("usual lab", 2, None)],
)  # fmt: skip
def test_the_leading_gases_name_the_fault_and_traces_name_none(fleet, unit_id, status, fault):
    found = verdict(fleet, unit_id)
    assert (found.status, None if pd.isna(found.fault) else found.fault) == (status, fault)


def test_the_standards_are_given_one_reading(fleet):
    columns = ["h2_ppm", "ch4_ppm", "c2h4_ppm", "c2h2_ppm", "co_ppm"]
    given = rows(fleet, "method_verdicts", unit_id="arc in the last reading", basis="total")[columns]
    assert given.iloc[0].tolist() == pytest.approx(
        rows(fleet, "readings", unit_id="arc in the last reading")[columns].iloc[-1].tolist()
    )


def test_a_standards_verdict_shows_an_override(fleet):
    assert rows(fleet, "method_verdicts", unit_id="own limit").ieee_status.item().endswith("from dga.toml)")


def test_a_monitor_is_blamed_only_for_its_own_faults(fleet):
    assert [verdict(fleet, name).monitor_state for name in ("fast arc", "frozen hydrogen")] == ["ok", "stuck"]
