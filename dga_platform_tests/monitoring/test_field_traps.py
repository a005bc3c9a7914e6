"""The ways in which DGA software goes wrong in the field: one unit for each, run through the pipeline together."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.gases import ppm_columns
from dga_platform.warehouse.tables.forecasts import STORED_FORECASTS
from dga_platform.warehouse.tables.intake import READINGS
from dga_platform.warehouse.tables.series import IMPUTED_VALUES
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, QUICK, changed, lab, load, monitor, ramp, rows, scaled
from dga_platform_tests.running import run_stages

GAS = ppm_columns()
FIRST = LAST - 49 * DAY


def units():
    rng = np.random.default_rng(0)
    yield lab("healthy", [10], ch4=5, c2h4=2, c2h2=0.5)
    yield lab("no ethylene", [10], h2=100, c2h2=50, c2h4=0)
    yield ramp(monitor("hydrogen only"), 20, h2=150).assign(**dict.fromkeys(GAS[1:], np.nan))
    yield lab("case 096", [10], h2=14, ch4=44, c2h6=124, c2h4=7, c2h2=1)
    degassed = [0.05, 0.3, 0.3, 0.3, 1, 0.1, 0.035]
    yield scaled(monitor("degassed", co=455, co2=7456), 40, degassed)
    yield ramp(scaled(monitor("gassing again", co=455, co2=7456), 40, degassed), 20, c2h4=70, ch4=40)
    yield lab("treated", [21, 10, 2], h2=[88, 0, 1], c2h6=[14, 8, 8], co=[455, 43, 45], co2=[7456, 258, 270])
    yield changed(monitor("frozen"), lambda left: left < 6, h2=15, ch4=10, c2h6=12, c2h4=5, c2h2=0, co=200, co2=2000)
    yield monitor("no acetylene").assign(c2h2_ppm=0)
    for name in ("recalibrated", "unlogged step"):
        yield scaled(monitor(name), 10.5, [4, 1, 1, 1, 1, 1, 1])
    yield changed(monitor("onset", per_day=1), lambda left: left < 2, c2h2=8)
    yield changed(monitor("arc", per_day=1), lambda left: left < 1, c2h2=30, h2=110)
    yield changed(monitor("spike", per_day=1), lambda left: (left > 5) & (left < 6), h2=300)
    yield lab("case 032", [10], h2=4, ch4=1, c2h6=2, c2h4=7, c2h2=52)
    yield monitor("tap changer", c2h2=52)
    yield ramp(monitor("tap changer rising", c2h2=52), 3, c2h2=30)
    yield monitor("ester", c2h6=350)
    yield ramp(monitor("ester arcing"), 2, c2h2=20)
    yield monitor("noisy acetylene", 415, per_day=1).assign(c2h2_ppm=rng.normal(1, 0.8, 415).clip(min=0).round(1))
    hovering = monitor("hovering")
    yield hovering.assign(h2_ppm=200 + 6 * np.sin(hovering.index))
    yield monitor("high but steady", c2h6=700)
    yield ramp(monitor("fast rising"), 10, c2h4=30)
    yield ramp(monitor("arc on old gas", h2=150, ch4=900, c2h6=300, c2h4=1500), 3, c2h2=25, h2=70)
    yield monitor("with lab", h2=60, ch4=60, c2h6=60)
    yield lab("with lab", [5], h2=75, ch4=75, c2h6=75)
    yield changed(monitor("invalid"), lambda left: left < 4, h2=0, ch4=0, c2h6=0, c2h4=0, co=0, co2=30)
    clocked = monitor("bad clock")
    yield clocked.assign(
        sampled_at=clocked.sampled_at.mask(clocked.index < 4, clocked.sampled_at - (LAST - pd.Timestamp("1970-01-09")))
    )
    gone = ramp(monitor("rose and fell silent"), 45, c2h2=200)
    yield gone[gone.index > 40]
    yield monitor("silent with an old lab sample").loc[lambda each: each.index > 8]
    yield lab("silent with an old lab sample", [100])
    yield monitor("weekly", 200, per_day=1).iloc[::7]
    scattered = monitor("scattered", per_day=1)
    yield changed(scattered, lambda left: left < 20, c2h6=rng.uniform(0, 60, 20).round())
    yield lab("yearly", [900, 540, 175], c2h4=[20, 30, 160], ch4=[20, 25, 90])
    yield lab("yearly, steady", [900, 540, 175], c2h6=[300, 320, 290])
    yield lab("forgotten", [700])
    yield ramp(monitor("ethane alone", c2h6=90), 20, c2h6=65)
    sagged = changed(monitor("sagged before an outage", 190, ch4=70), lambda left: (left > 120) & (left < 121), ch4=35)
    yield sagged[(sagged.index > 120) | (sagged.index < 10)]
    yield lab("coarse lab", [10], c2h2="<5")
    yield monitor("own limit", h2=30)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    home = tmp_path_factory.mktemp("traps")
    (home / "dga.toml").write_text(QUICK + '[limits.units."own limit"]\nieee_table_1 = { h2 = 25 }\n')
    with Workspace(home) as workspace:
        load(workspace, "readings", *units())
        load(
            workspace,
            "events",
            pd.DataFrame({"unit_id": ["recalibrated"], "day": LAST - 10 * DAY, "event": "recalibration"}),
        )
        esters = pd.DataFrame({"unit_id": ["ester", "ester arcing"], "fluid": "natural ester"})
        tap_changers = pd.DataFrame(
            {"unit_id": ["tap changer", "tap changer rising", "never heard"], "tap_changer": "communicating"}
        )
        load(workspace, "units", esters, tap_changers)
        # What a device would have said of these readings.
        with workspace.warehouse.write() as transaction:
            reading = READINGS.c
            transaction.execute(
                READINGS.update().where(reading.unit_id == "invalid", reading.co_ppm == 0).values(quality="invalid")
            )
        run_stages(workspace, FIRST, LAST, until="alarms")
        run_stages(workspace, LAST)
        yield workspace


def verdict(fleet, unit_id, days_ago=0):
    return rows(fleet, "diagnoses", unit_id=unit_id, day=LAST - days_ago * DAY).iloc[0]


def methods(fleet, unit_id, basis="total"):
    return rows(fleet, "method_verdicts", unit_id=unit_id, day=LAST, basis=basis).iloc[0]


def causes(fleet, unit_id):
    return rows(fleet, "alarms", unit_id=unit_id).cause.tolist()


def monitor_state(fleet, unit_id):
    return rows(fleet, "monitor_health", unit_id=unit_id, day=LAST).state.item()


def test_a_healthy_unit_gets_no_fault_though_it_plots_in_a_fault_zone(fleet):
    assert verdict(fleet, "healthy")[["status", "fault"]].tolist() == [1, "N"]
    assert pd.isna(methods(fleet, "healthy").duval_triangle_1)


def test_zero_ethylene_is_no_ratio_of_zero(fleet):
    assert verdict(fleet, "no ethylene")[["status", "fault"]].tolist() == [3, "D1"]
    assert methods(fleet, "no ethylene").dlt_code.startswith("2")


def test_a_hydrogen_only_monitor_gets_a_status_but_no_duval(fleet):
    found = verdict(fleet, "hydrogen only")
    assert found.status >= 2 and pd.isna(found.fault) and "Not measured: methane" in found.reason
    assert pd.isna(methods(fleet, "hydrogen only").duval_triangle_1)


def test_noise_level_acetylene_names_no_arc_and_shows_low_confidence(fleet):
    assert verdict(fleet, "case 096").fault == "T1"
    assert methods(fleet, "case 096").dlt_code == "120" and "low confidence" in methods(fleet, "case 096").note


def test_degassing_starts_a_baseline_and_only_renewed_gassing_alarms(fleet):
    assert rows(fleet, "baseline_starts", unit_id="degassed").day.tolist() == [LAST - 39 * DAY]
    assert rows(fleet, "baseline_starts", unit_id="treated").day.tolist() == [LAST - 10 * DAY]
    assert (causes(fleet, "degassed"), causes(fleet, "gassing again")) == ([], ["gassing"])


def test_frozen_gases_are_stuck_but_steady_zero_acetylene_is_not(fleet):
    assert (monitor_state(fleet, "frozen"), monitor_state(fleet, "no acetylene")) == ("stuck", "ok")
    assert pd.isna(verdict(fleet, "frozen").status) and causes(fleet, "frozen") == ["monitor fault"]


def test_a_logged_step_gives_no_rate_alarm_and_an_unlogged_one_does(fleet):
    assert (causes(fleet, "recalibrated"), causes(fleet, "unlogged step")) == ([], ["gassing"])


def test_an_onset_shows_that_day_and_is_confirmed_by_the_next_reading(fleet):
    first, second = verdict(fleet, "onset", 1), verdict(fleet, "onset")
    assert (first.status, first.is_unconfirmed, first.gas) == (2, True, "c2h2")
    assert (second.status, second.is_unconfirmed, second.fault) == (3, False, "D1")
    updates = rows(fleet, "alarm_updates", unit_id="onset")
    assert updates[["day", "change", "severity"]].values.tolist() == [[LAST - DAY, "opened", 2], [LAST, "worsened", 3]]


def test_acetylene_and_hydrogen_jumping_together_need_no_second_reading(fleet):
    assert verdict(fleet, "arc")[["status", "fault"]].tolist() == [3, "D1"]
    assert causes(fleet, "arc") == ["acetylene"]


def test_a_hydrogen_spike_is_watched_for_a_day_and_opens_no_alarm(fleet):
    assert [verdict(fleet, "spike", ago).status for ago in (6, 5, 4)] == [1, 2, 1]
    assert causes(fleet, "spike") == []


def test_tap_changer_gas_is_annotated_never_suppressed(fleet):
    found = verdict(fleet, "case 032")
    assert found.status == 3 and "tap changer" in found.reason
    assert (causes(fleet, "tap changer"), causes(fleet, "tap changer rising")) == ([], ["acetylene"])


def test_an_ester_unit_has_its_own_limits_and_triangle(fleet):
    steady, arcing = verdict(fleet, "ester"), verdict(fleet, "ester arcing")
    assert (steady.status, steady.fault, arcing.status, arcing.fault) == (1, "N", 3, "D1")
    assert set(methods(fleet, "ester arcing")[["duval_triangle_1", "ieee_status"]]) == {"method not applicable"}


def test_a_year_of_noisy_acetylene_is_never_status_3(workspace):
    load(workspace, "readings", *(each for each in units() if each.unit_id.iloc[0] == "noisy acetylene"))
    run_stages(workspace, LAST - 365 * DAY, LAST, until="diagnoses")
    assert set(rows(workspace, "diagnoses").status) <= {1, 2}
    assert not rows(workspace, "method_verdicts").ieee_status.str.startswith("status 3").any()


def test_a_value_hovering_at_a_limit_opens_one_alarm(fleet):
    assert rows(fleet, "alarm_updates", unit_id="hovering").change.tolist() == ["opened"]


def test_fast_rising_ranks_above_high_but_steady_and_no_data_above_routine(fleet):
    rank = rows(fleet, "fleet_status").set_index("unit_id")["rank"]
    assert rank[["arc", "fast rising", "frozen", "no acetylene"]].is_monotonic_increasing
    assert rank[["fast rising", "high but steady", "no acetylene"]].is_monotonic_increasing
    ranked = rows(fleet, "fleet_status")
    assert ranked["rank"][ranked.status.isna()].max() < ranked["rank"][ranked.status == 1].min()


def test_new_arcing_on_old_thermal_gas_is_named(fleet):
    found = verdict(fleet, "arc on old gas")
    assert (found.total_fault, found.increment_fault, found.fault) == ("T3", "D1", "D1")
    assert methods(fleet, "arc on old gas", "increment").duval_triangle_1 == "D1"


def test_a_lab_sample_that_is_off_creates_no_rate_and_shows_as_bias(fleet):
    assert set(rows(fleet, "diagnoses", unit_id="with lab").status) == {1}
    assert rows(fleet, "lab_bias", unit_id="with lab", gas="h2").bias_percent.item() == pytest.approx(-20, abs=1)
    assert rows(fleet, "daily_gas", unit_id="with lab", gas="h2", day=LAST - 5 * DAY).source.tolist() == ["monitor"]


def test_an_invalid_zero_is_not_degassing_and_a_1970_stamp_is_flagged(fleet):
    assert rows(fleet, "baseline_starts", unit_id="invalid").empty
    assert (monitor_state(fleet, "invalid"), monitor_state(fleet, "bad clock")) == ("invalid", "clock")
    assert set(rows(fleet, "reading_flags", unit_id="bad clock").flag) == {"clock"}


@pytest.mark.parametrize("unit_id", ["silent with an old lab sample", "forgotten", "never heard", "invalid"])
def test_no_data_never_reads_as_normal(fleet, unit_id):
    found = verdict(fleet, unit_id)
    assert pd.isna(found.status) and pd.isna(found.fault) and found.reason.startswith("No trustworthy")


def test_silence_clears_no_gas_alarm(fleet):
    alarms = rows(fleet, "alarms", unit_id="rose and fell silent")
    assert alarms.cause.tolist() == ["acetylene", "monitor silent"] and alarms.closed_on.isna().all()


def test_a_weekly_monitor_is_not_silent_midweek_and_a_scattered_one_is_noisy(fleet):
    assert set(rows(fleet, "monitor_health", unit_id="weekly").state) == {"ok"}
    assert set(rows(fleet, "diagnoses", unit_id="weekly").status) == {1}
    assert monitor_state(fleet, "scattered") == "noisy"


def test_yearly_lab_samples_give_a_verdict_and_a_day_to_resample(fleet):
    assert verdict(fleet, "yearly")[["status", "fault", "gas", "value_ppm", "limit_ppm"]].tolist() == [
        3,
        "T3",
        "c2h4",
        160,
        100,
    ]
    assert verdict(fleet, "yearly, steady").status == 2
    assert rows(fleet, "fleet_status", unit_id="yearly, steady").resample_by.item() == LAST + 7 * DAY


def test_a_value_below_a_coarse_detection_limit_passes_no_limit(fleet):
    assert verdict(fleet, "coarse lab").status == 1


def test_a_unit_over_its_upper_limit_has_no_days_left(fleet):
    assert rows(fleet, "fleet_status", unit_id="arc")[["limit_gas", "days_to_limit"]].values.tolist() == [["c2h2", 0]]


def test_ethane_alone_is_only_watched_and_a_return_from_a_dip_opens_no_gas_alarm(fleet):
    assert verdict(fleet, "ethane alone").gassing > 1 and verdict(fleet, "ethane alone").status == 2
    assert causes(fleet, "sagged before an outage") == ["monitor silent"]


def test_a_units_own_limit_holds(fleet):
    assert verdict(fleet, "own limit")[["status", "limit_ppm", "standard"]].tolist() == [2, 25, "dga.toml, level"]


def test_forecasts_and_imputed_values_change_no_status(fleet):
    before = rows(fleet, "diagnoses", day=LAST)
    with fleet.warehouse.write() as transaction:
        assert transaction.delete(STORED_FORECASTS) > 0
        assert transaction.execute(IMPUTED_VALUES.update().values(ppm=9999, settled_on=FIRST.date())).rowcount > 0
    run_stages(fleet, LAST, until="diagnoses")
    pd.testing.assert_frame_equal(rows(fleet, "diagnoses", day=LAST), before)


def test_the_report_says_that_a_daily_batch_is_no_protection(fleet):
    run_stages(fleet, LAST)
    assert "control room" in (fleet.reports / "index.html").read_text()
