"""Only evidence clears a fault: one unit for each way of losing sight of one, and for each way of clearing it."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.gases import ppm_columns
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, QUICK, changed, lab, load, monitor, ramp, rows, scaled, stepped
from dga_platform_tests.running import dga, run_stages

FIRST = LAST - 44 * DAY
ARC = {"h2": 150, "c2h2": 60, "c2h4": 30}
DEGASSED = [0.05, 0.1, 0.1, 0.05, 0.02, 0.1, 0.1]


def arcing(name, since, days=120):
    return stepped(monitor(name, days), since, **ARC)


def until(readings, days_ago):
    return readings[readings.index > days_ago]


def held():
    yield until(arcing("silent", 30), 25)
    yield until(arcing("silent for two years", 735, days=800), 730)
    yield changed(arcing("off the scale", 30), lambda left: left < 25, **dict.fromkeys(["h2", "c2h2", "c2h4"], 1000))
    yield changed(arcing("acetylene sensor dead", 40), lambda left: left < 35, c2h2=0, h2=np.nan)
    yield scaled(arcing("acetylene sensor weak", 20), 12, [0.1, 1, 1, 0.2, 0.04, 1, 1])
    yield scaled(arcing("degassing inferred", 30), 20, DEGASSED)
    yield scaled(arcing("recalibrated", 30), 20.5, [0.1, 1, 1, 0.2, 0.04, 1, 1])
    back = changed(arcing("one clean day after silence", 30), lambda left: left < 1, h2=15, c2h2=0.1, c2h4=5)
    yield back[(back.index > 25) | (back.index < 1)]
    yield scaled(ramp(monitor("CO sensor fails"), 20, c2h4=2000, ch4=1200), 20.5, [1, 1, 1, 1, 1, 0.3, 1])
    yield until(arcing("silent, one clean bottle", 40), 35)
    yield lab("silent, one clean bottle", [10])
    yield lab("old sample", [900, 600], c2h2=[0, 40])
    yield lab("partial sample", [400, 40, 30], c2h2=[0, 40, None])
    yield lab("one clean bottle", [400, 70, 10], c2h4=[20, 800, 5], ch4=[10, 500, 10])
    yield lab("confirmed by resamples", [400, 70, 65, 60], c2h4=[20, 800, 790, 795])
    yield lab(
        "two bottles just after a loss",
        [400, 70, 20, 15],
        c2h4=[20, 800, 9, 9],
        co=[200, 200, 20, 21],
        co2=[2000, 2001, 200, 201],
    )
    yield lab("treated, not sampled since", [400, 70], c2h2=[0, 40])
    yield lab("steady acetylene", [900, 600, 300, 10], c2h2=[40, 41, 39, 40])
    yield lab("arc after a repair", [400, 200, 10], c2h2=[0, 40, 75])
    yield lab("very high, growing", [1500, 1100, 700, 40, 20], c2h4=[2000, 2010, 1990, 2000, 2400])
    yield ramp(monitor("very high on a monitor", c2h4=2000), 20, c2h4=400)


def cleared():
    yield scaled(arcing("degassing inferred long ago", 50), 38, DEGASSED)
    yield scaled(arcing("degassing logged", 30), 20.5, DEGASSED)
    yield until(arcing("silent, two clean bottles", 40), 35)
    yield lab("silent, two clean bottles", [20, 10])
    yield lab("two clean bottles", [400, 70, 20, 15], c2h2=[0, 12, 0, 0])
    yield lab("treated and sampled", [400, 70, 10], c2h2=[0, 40, 0])
    yield lab("settled", [900, 500, 300, 100], c2h4=[20, 300, 310, 295])
    yield lab("fading acetylene", [1200, 900, 500, 100], c2h2=[0, 40, 30, 22])
    yield lab("repaired", [400, 70], c2h2=[0, 40])
    yield arcing("repaired, with a monitor", 30)
    yield lab("outweighed by its monitor", [900, 600], c2h2=[0, 40])
    yield monitor("outweighed by its monitor")


EVENTS = [
    ("recalibrated", 20, "recalibration"),
    ("degassing logged", 20, "degassing"),
    ("treated, not sampled since", 30, "oil change"),
    ("treated and sampled", 30, "degassing"),
    ("arc after a repair", 100, "repair"),
    ("repaired", 10, "Repaired"),
    ("repaired, with a monitor", 10, "repair"),
]


def names(units):
    return list(dict.fromkeys(each.unit_id.iloc[0] for each in units))


def load_fleet(workspace):
    load(workspace, "readings", *held(), *cleared())
    events = [(name, LAST - ago * DAY, event) for name, ago, event in EVENTS]
    load(workspace, "events", pd.DataFrame(events, columns=["unit_id", "day", "event"]))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("holds")) as workspace:
        load_fleet(workspace)
        run_stages(workspace, FIRST, LAST, until="alarms")
        yield workspace


def open_gas_alarms(workspace, unit_id):
    alarms = rows(workspace, "alarms", unit_id=unit_id)
    return alarms[alarms.closed_on.isna() & ~alarms.cause.str.startswith("monitor")]


@pytest.mark.parametrize("unit_id", names(held()))
def test_act_holds(fleet, unit_id):
    days = rows(fleet, "diagnoses", unit_id=unit_id)
    newest = days.iloc[-1]
    assert newest.status == 3 and (days.status[days.day >= newest.act_since] == 3).all()
    assert newest.act_since <= days.day[days.status == 3].min()
    assert f"At act since {newest.act_since:%F}; cleared by" in newest.reason
    assert open_gas_alarms(fleet, unit_id).severity.max() == 3


@pytest.mark.parametrize("unit_id", names(cleared()))
def test_evidence_clears_it(fleet, unit_id):
    assert rows(fleet, "diagnoses", unit_id=unit_id, day=LAST).status.item() in (1, 2)


@pytest.mark.parametrize(
    "unit_id", ["two clean bottles", "repaired", "repaired, with a monitor", "treated and sampled"]
)
def test_the_alarm_closes_with_it(fleet, unit_id):
    assert len(rows(fleet, "alarms", unit_id=unit_id)) and open_gas_alarms(fleet, unit_id).empty


def test_a_failing_co_sensor_is_no_degassing(fleet):
    assert rows(fleet, "baseline_starts", unit_id="CO sensor fails").empty


def test_one_failed_sensor_leaves_the_other_gases_judged(fleet):
    gases = rows(fleet, "gas_assessments", unit_id="acetylene sensor dead", day=LAST).set_index("gas")
    assert gases.status[["c2h2", "ch4", "co"]].tolist() == [3, 1, 1]
    assert rows(fleet, "monitor_health", unit_id="acetylene sensor dead", day=LAST).state.item() == "dead"


def test_a_due_date_stands_still_and_becomes_overdue(fleet):
    days = rows(fleet, "diagnoses", unit_id="silent").query("status == 3")
    assert set(days.resample_by) == {LAST - 29 * DAY}
    assert days.action.iloc[0].endswith("today.") and days.action.iloc[-1].endswith("overdue since 2024-05-22.")
    assert set(rows(fleet, "diagnoses", unit_id="old sample").resample_by) == {LAST - 593 * DAY}


def test_a_sample_moves_the_due_date_on(fleet):
    due = rows(fleet, "diagnoses", unit_id="silent, one clean bottle").set_index("day").resample_by
    assert due[[LAST - 11 * DAY, LAST - 10 * DAY, LAST]].tolist() == [LAST - 39 * DAY, LAST + 20 * DAY, LAST + 20 * DAY]


@pytest.mark.mainly("postgresql")
def test_a_day_run_alone_holds_the_same_faults_and_dates(fleet, any_workspace):
    load_fleet(any_workspace)
    for day in (LAST - 15 * DAY, LAST):
        run_stages(any_workspace, day, until="diagnoses")
        for table in ("diagnoses", "gas_assessments"):
            pd.testing.assert_frame_equal(rows(any_workspace, table, day=day), rows(fleet, table, day=day))


def test_a_person_clears_what_they_saw_and_no_more(make_workspace):
    workspace = make_workspace(QUICK)
    load(workspace, "readings", lab("a", [400, 30], c2h2=[0, 40]), lab("healthy", [30]))
    run_stages(workspace, LAST, until="alarms")
    with pytest.raises(UserError, match="not at act"):
        dga("clear", "healthy", "-m", "fine")
    assert "through 2024-05-21" in dga("clear", "a", "-m", "welding on the tank").stdout
    run_stages(workspace, LAST, until="alarms")
    assert rows(workspace, "diagnoses", unit_id="a")[["status", "rule"]].values.tolist() == [[2, "accepted level"]]
    assert open_gas_alarms(workspace, "a").empty and "welding" in rows(workspace, "events").comment.item()

    load(workspace, "readings", lab("a", [7], c2h2=95))
    run_stages(workspace, LAST, until="alarms")
    assert rows(workspace, "diagnoses", unit_id="a").rule.item() == "acetylene rising"


def test_an_alarm_from_one_reading_closes_when_the_next_disproves_it(workspace):
    spike = monitor("a")
    spike.loc[spike.index[-7], ppm_columns(["h2", "c2h2"])] += [80, 25]
    load(workspace, "readings", spike)
    run_stages(workspace, LAST - 3 * DAY, LAST, until="alarms")
    assert rows(workspace, "diagnoses").status.tolist() == [1, 3, 1, 1]
    assert rows(workspace, "alarms")[["opened_on", "closed_on"]].values.tolist() == [[LAST - 2 * DAY, LAST - DAY]]
