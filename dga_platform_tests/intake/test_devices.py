from contextlib import ExitStack, suppress

import pandas as pd
import pytest
from dagster._utils.schedules import is_valid_cron_string
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from dga_platform.errors import UserError
from dga_platform.intake.devices import poll_device, poll_devices
from dga_platform.intake.settings import DeviceSettings, IntakeSettings
from dga_platform.orchestration.definitions import definitions
from dga_platform.pipeline.inputs.poll import poll
from dga_platform.warehouse.tables.intake import DEVICE_STATES, IMPORTS, READINGS
from dga_platform_tests.intake import monitors
from dga_platform_tests.intake.helpers import counts, stored
from dga_platform_tests.intake.monitors import Monitors, analysis, faulty, listed, switched_off
from dga_platform_tests.running import dga, run_stages

WHEN = "2024-05-06 07:08:09"
CRON_TERMS = [*["*"] * 12, "?", "0", "2", "7", "31", "60", "*/15", "*/0", "1-5", "5-1", "2/3", "1,2", "feb", "mon", "x"]
HEALTHY = {"h2": 12.3, "ch4": 5, "c2h6": 4, "c2h4": 2, "c2h2": 0, "co": 300, "co2": 2500}


def device(port, **settings):
    return DeviceSettings(name="T1", host="127.0.0.1", port=port, **settings)


@pytest.fixture(scope="module")
def monitor():
    with Monitors({"SIML1": analysis(WHEN, **HEALTHY)}) as served:
        yield served


def polled(monitor, behaviour=1, **changes):
    monitor.show({"SIML1": analysis(WHEN, **HEALTHY | changes) | {"Beh": behaviour}})
    result = poll_device(device(monitor.ports[0]))
    assert result.problem is None
    return result.readings[0]


def test_values_and_time_arrive_as_the_server_holds_them(monitor):
    reading = polled(monitor)
    assert {gas: reading[f"{gas}_ppm"] for gas in HEALTHY} == HEALTHY
    assert (reading["unit_id"], str(reading["sampled_at"]), reading["quality"]) == ("T1", WHEN, None)


@pytest.mark.parametrize(
    ("bits", "flag"), [(monitors.INVALID, "invalid"), (monitors.TEST, "test"), (monitors.SUBSTITUTED, "substituted")]
)
def test_a_flagged_value_is_kept_apart_and_the_other_gases_stand(monitor, bits, flag):
    reading = polled(monitor, c2h2={"value": 90, "quality": bits})
    assert "c2h2_ppm" not in reading
    assert (reading["device_flags"], reading["quality"], reading["h2_ppm"]) == (f"c2h2=90 {flag}", None, 12.3)


def test_a_value_beyond_the_sensors_range_still_counts(monitor):
    reading = polled(monitor, c2h2={"value": 500, "quality": monitors.QUESTIONABLE | monitors.OUT_OF_RANGE})
    assert (reading["c2h2_ppm"], reading["device_flags"]) == (500, "c2h2=500 questionable,out-of-range")


def test_test_mode_and_a_failed_clock_spoil_the_whole_reading(monitor):
    assert polled(monitor, behaviour=3)["quality"] == "test"
    assert polled(monitor, h2={"value": 1, "clock_failure": True})["quality"] == "clock failure"


def test_nodes_are_discovered_and_names_and_scaling_are_mapped():
    first = analysis(WHEN, h2={"value": 125, "scale": 0.1}, o2=1.5)
    with Monitors({"SIML1": first, "OilSIML2": {"Hyd": analysis(WHEN, h2=7)["H2ppm"]}}) as served:
        settings = {"units": {"SIML1": "T1/A"}, "objects": {"Hyd": "h2"}, "scale": {"o2": 10_000}}
        readings = poll_device(device(served.ports[0], **settings)).readings
        misnamed = poll_device(device(served.ports[0], units={"SIML9": "T1/A"}))
    found = {each["unit_id"]: (each["h2_ppm"], each.get("o2_ppm")) for each in readings}
    assert found == {"T1/A": (12.5, 15_000), "T1/OilSIML2": (7, None)}
    assert misnamed.problem == "it has no node SIML9, only SIML1"


def test_bare_gas_names_instant_values_and_units_are_read_and_the_rest_is_listed(caplog):
    states = {
        "H2": {"value": 10, "instant": 14},
        "CH4": {"value": 2500, "units": [52, -3]},
        "C2H2": {"value": 80, "units": [1, -6]},
        "O2": {"value": 2, "units": [1, -2]},
        "CO": {"value": 3, "units": [48, 0]},
        "Ethy": {"value": 7},
        "Tmp": {"value": 50},
    }
    node = {name: analysis(WHEN, h2=state)["H2ppm"] for name, state in states.items()}
    with Monitors({"SIML1": node}) as served:
        result = poll_device(device(served.ports[0]))
    (reading,) = result.readings
    assert [reading.get(f"{gas}_ppm") for gas in ("h2", "ch4", "c2h2", "o2", "co")] == [14, 2.5, 80, 20_000, None]
    assert reading["device_flags"] == "co=3 not-ppm"
    assert result.unread == ["SIML1.Ethy", "SIML1.Tmp"]
    assert "not read: SIML1.Ethy;" in caplog.text


def test_a_nodes_health_and_an_unsynchronized_clock_are_kept(monitor):
    assert polled(monitor, h2={"value": 1, "unsynchronized": True})["device_flags"] == "clock not synchronized"
    for health, h2, quality in ((2, 12.3, None), (3, None, "health-alarm")):
        monitor.show({"SIML1": analysis(WHEN, **HEALTHY) | {"Health": health}})
        (reading,) = poll_device(device(monitor.ports[0])).readings
        assert (reading.get("h2_ppm"), reading["quality"]) == (h2, quality)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(CRON_TERMS), min_size=4, max_size=6).map(" ".join) | st.just("@hourly"))
@example("0 */15 * * * ?")
@example("0 0 30 2 *")
def test_a_schedule_that_the_settings_take_is_one_that_dagster_takes(schedule):
    with suppress(ValidationError):
        assert is_valid_cron_string(IntakeSettings(poll_cron=schedule).poll_cron)


def test_usual_schedules_are_taken():
    for schedule in ("*/5 * * * *", "0,30 6-18 * * MON-FRI", "0 0 1 jan ?", "@hourly"):
        assert IntakeSettings(poll_cron=schedule).poll_cron == schedule


def test_faulty_devices_end_at_their_deadline_and_hold_up_no_other(monitor):
    with ExitStack() as stack:
        ways = (monitors.hang, monitors.trickle, monitors.babble, monitors.flood)
        ports = [stack.enter_context(faulty(way)) for way in ways] + [stack.enter_context(switched_off())]
        devices = [device(port, timeout_seconds=0.5 if port in ports[:2] else 20) for port in ports + monitor.ports]
        problems = [each.problem and each.problem[:25] for each in poll_devices(devices)]
    assert problems[:4] == ["no answer within 0.5 s"] * 2 + ["its answer makes no sense"] * 2
    assert problems[4].startswith("no connection")
    assert problems[5] is None


def test_a_reading_polled_twice_is_stored_once(monitor, make_workspace, database_url):
    monitor.show({"SIML1": analysis(WHEN, **HEALTHY)})
    workspace = make_workspace(listed("T1", monitor.ports[0]), database_url)
    assert [counts(poll(workspace)[1]) for _ in range(2)] == [(1, 0, 0, 0), (0, 1, 0, 0)]
    assert len(stored(workspace, IMPORTS, "file")) == 1
    monitor.show({"SIML1": analysis(WHEN, **HEALTHY | {"h2": {"value": 0, "quality": monitors.INVALID}})})
    poll(workspace)
    assert stored(workspace, READINGS, "source", "h2_ppm", "device_flags") == [("monitor", None, "h2=0 invalid")]


def test_a_device_that_goes_down_is_reported_for_its_units(make_workspace):
    with Monitors({"SIML1": analysis(WHEN, h2=1), "SIML2": analysis(WHEN, h2=2)}) as served:
        first = make_workspace(listed("T1", served.ports[0]))
        assert definitions().resolve_job_def("polling").execute_in_process().success
    with switched_off() as port:
        (first.home / "dga.toml").write_text(listed("T1", port))
        with pytest.raises(UserError, match="no device answered"):
            dga("poll")
    states = stored(first, DEVICE_STATES, "unit_id", "problem")
    assert [(unit, problem[:13]) for unit, problem in states] == [(f"T1/SIML{n}", "no connection") for n in (1, 2)]


def test_no_device_is_polled_by_default(workspace):
    assert "No devices are listed" in dga("poll").stdout


def test_from_poll_to_published_diagnosis(monitor, make_workspace):
    arcing = {"h2": 600, "ch4": 120, "c2h6": 15, "c2h4": 250, "c2h2": 400}
    with switched_off() as port:
        workspace = make_workspace(listed("T1", monitor.ports[0]) + listed("T2", port))
        today = workspace.today()
        for days_ago in range(8, -1, -1):
            gases = HEALTHY | {"co": 300 + days_ago} | (arcing if days_ago < 3 else {})
            monitor.show({"SIML1": analysis(today - pd.Timedelta(days=days_ago), **gases)})
            poll(workspace)
    run_stages(workspace, today, until="diagnoses")
    with workspace.warehouse.engine.connect() as connection:
        verdicts = connection.exec_driver_sql("SELECT unit_id, status, fault FROM diagnoses ORDER BY 1").all()
        (reason,) = connection.exec_driver_sql("SELECT reason FROM monitor_health WHERE unit_id = 'T2'").one()
    assert verdicts == [("T1", 3, "D2"), ("T2", None, None)]
    assert "no connection" in reason
