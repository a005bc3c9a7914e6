"""A day is the same whether it ran live, alone, again or inside a backfill; and late data is made good."""

import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.gases import ppm_columns
from dga_platform.pipeline import plan
from dga_platform.pipeline.repair import repair
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, load, monitor, results, rows
from dga_platform_tests.running import dga, run_stages


def eventful_readings():
    """The simulated stories, with a spike across midnight, a degassing and a gap in the last days."""
    spiky, degassed, gappy = monitor("spiky", per_day=1), monitor("degassed"), monitor("gappy")
    spiky.loc[2.5, "c2h2_ppm"] = 12
    degassed.loc[degassed.index < 3, ppm_columns()] *= 0.1
    gappy = gappy[(gappy.index < 13) | (gappy.index > 18)]
    return pd.concat([simulate_fleet(8, LAST, 130).readings, spiky, degassed, gappy], ignore_index=True)


@pytest.mark.mainly("postgresql")
def test_live_days_equal_a_backfill_that_holds_the_future(make_workspace, database_url):
    readings, days = eventful_readings(), pd.date_range(end=LAST, periods=4)
    live, backfill = make_workspace(QUICK, database_url), make_workspace(QUICK)
    arrives_on = readings.sampled_at.dt.normalize().clip(lower=days[0])
    for day in days:
        load(live, "readings", readings[arrives_on == day])
        run_stages(live, day)
    load(backfill, "readings", readings)
    run_stages(backfill, days[0], days[-1])
    expected = results(backfill)
    assert expected["daily_gas"].is_imputed.any() and expected["cleaned_days"].superseded_on.notna().any()
    assert_same(results(live), expected)
    run_stages(backfill, days[1])
    assert_same(results(backfill), expected)


def test_a_day_run_alone_is_the_same(make_workspace):
    alone, within = make_workspace(QUICK), make_workspace(QUICK)
    for workspace, first in [(alone, LAST - DAY), (within, LAST - 5 * DAY)]:
        load(workspace, "readings", eventful_readings())
        run_stages(workspace, first, LAST - DAY)
    for name in ("diagnoses", "gas_assessments", "method_verdicts", "monitor_health", "fleet_ranking"):
        pd.testing.assert_frame_equal(rows(alone, name), rows(within, name, day=LAST - DAY))


def test_late_data_redoes_its_days_and_keeps_what_was_reported(make_workspace):
    late, on_time = make_workspace(QUICK), make_workspace(QUICK)
    readings = monitor("a")
    readings.loc[readings.index < 3, "c2h2_ppm"] += 20
    for workspace, held in [(late, readings[readings.index > 3]), (on_time, readings)]:
        load(workspace, "readings", held, monitor("b"))
        run_stages(workspace, LAST - 5 * DAY, LAST)
    assert plan.stale_days(late, "transformers").empty
    load(late, "readings", readings)
    assert plan.spans_of(plan.stale_days(late, "transformers")) == [(LAST - 2 * DAY, LAST)]
    run_stages(late, LAST)
    assert list(plan.stale_days(late, "transformers")) == [LAST - 2 * DAY, LAST - DAY]
    repair(late, "transformers")
    assert plan.stale_days(late, "transformers").empty
    found, expected = results(late), results(on_time)
    assert found["fleet_status"].change[0] == "worse"  # it is this morning's news
    for each in (found, expected):
        del each["fleet_status"]["change"], each["fleet_status"]["previous_status"], each["alarms"]["message"]
    assert_same(found, expected)
    assert rows(late, "diagnosis_revisions").status.fillna(0).tolist() == [1, 1, 0]


def test_a_file_taken_back_leaves_no_trace(make_workspace):
    clean, mistaken = make_workspace(QUICK), make_workspace(QUICK)
    for workspace in (clean, mistaken):
        load(workspace, "readings", monitor("a", 60))
    wrong = mistaken.home / "wrong.csv"
    pd.concat([monitor("a", 30, LAST - 70 * DAY), monitor("stranger", c2h2=50)]).to_csv(wrong, index=False)
    dga("import", "readings", wrong)
    run_stages(mistaken, LAST)
    dga("import", "readings", "--undo", wrong)
    for workspace in (clean, mistaken):
        run_stages(workspace, LAST)
    assert_same(results(mistaken), results(clean))


def test_days_follow_the_workspaces_time_zone(make_workspace):
    workspace = make_workspace('time_zone = "Pacific/Auckland"\n')
    stamps = ["2024-04-06T10:59:00Z", "2024-04-06T11:00:00Z", "2024-04-07T11:59:00Z", "2024-04-07T12:00:00Z"]
    load(workspace, "readings", monitor("a", 4, per_day=1).assign(sampled_at=stamps))
    run_stages(workspace, "2024-04-08", until="cleaned_days")
    # 7 April has 25 hours there.
    assert rows(workspace, "cleaned_days").received.tolist() == [1, 2, 1]
    (workspace.home / "dga.toml").write_text("")
    with pytest.raises(UserError, match="holds days in Pacific/Auckland"):
        _ = Workspace(workspace.home).warehouse


def test_the_days_that_a_command_or_a_tick_asks_for(make_workspace):
    workspace = make_workspace(QUICK)

    def asked(first=None, last=None):
        return plan.requested_spans(workspace, "transformers", first, last)

    assert plan.scheduled_spans(workspace, "transformers", LAST) == []
    assert asked() == [(workspace.today() - DAY,) * 2]
    load(workspace, "readings", monitor("a", 30))
    assert asked() == [(LAST, LAST)]
    run_stages(workspace, LAST - 3 * DAY)
    assert asked() == plan.scheduled_spans(workspace, "transformers", LAST) == [(LAST - 2 * DAY, LAST)]
    assert plan.scheduled_spans(workspace, "transformers", LAST + 300 * DAY) == [(LAST - 2 * DAY, LAST + 300 * DAY)]
    for first, last in [(LAST, LAST - DAY), (pd.Timestamp("1999-12-31"), LAST), (LAST, workspace.today() + DAY)]:
        with pytest.raises(UserError):
            asked(first, last)


def test_a_day_before_any_reading_publishes_nothing_and_does_not_fail(any_workspace):
    load(any_workspace, "readings", monitor("a", 30))
    run_stages(any_workspace, "2000-01-01")
    assert rows(any_workspace, "diagnoses").empty
