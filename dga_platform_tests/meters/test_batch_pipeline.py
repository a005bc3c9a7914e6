import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.pipeline.meters.lives import current_lives
from dga_platform.simulation.meters import simulate_bad_batch, simulate_meters
from dga_platform.warehouse.tables.intake import IMPORTS
from dga_platform.warehouse.tables.meters import METERS
from dga_platform_tests import fleets
from dga_platform_tests.fleets import DAY, LAST, QUICK, monitor, rows, stepped
from dga_platform_tests.running import dga, run_stages

START = LAST - 12 * DAY
SOUND = simulate_meters(1_500, LAST, defect_share=0)
BAD = simulate_bad_batch(START, LAST, name="<b>9")


def check_batches(workspace, first, last=None):
    return run_stages(workspace, first, last, graph="meters", until="meter_bad_batches")


def test_a_bad_batch_is_sent_once_listed_answered_and_shown(make_workspace, database_url, webhook, load):
    workspace = make_workspace(webhook.setting, database_url)
    load(SOUND[~(SOUND.failed_on > START)])
    check_batches(workspace, START)
    load(BAD, "bad.csv")
    check_batches(workspace, START + DAY, LAST)
    opened, *later = webhook.messages
    assert (opened["unit_id"], opened["cause"], opened["event"]) == ("batch <b>9", "bad batch", "alarm opened")
    assert "were stuck relay" in opened["message"] and "Still in service: 3" in opened["message"]
    assert all(each["event"] == "alarm worsened" for each in later)
    assert "batch <b>9" in dga("alarms").stdout

    dga("alarms", "ack", "batch <b>9", "-m", "maker told")
    check_batches(workspace, START, LAST)
    run_stages(workspace, LAST, graph="meters")
    assert (list(rows(workspace, "alarms").state), len(webhook.messages)) == (["acknowledged"], 1 + len(later))
    first = rows(workspace, "meter_replacements").nsmallest(300, "rank")
    assert set(first.meter_id) <= set(BAD.meter_id[BAD.failed_on.isna()]) and len(first) == 300
    page = (workspace.reports / "meters.html").read_text()
    assert "Bad batch &lt;b&gt;9" in page and "<b>9<" not in page and "maker told" in page
    assert "Not everything is working" not in page

    dga("import", "--undo", "bad.csv")
    check_batches(workspace, START, LAST)
    assert rows(workspace, "alarms").empty
    assert list(rows(workspace, "journal", subject="batch <b>9").sort_values("entry_id").event)[-1] == "closed"


def test_each_graph_keeps_to_its_own_alarms_and_a_first_backfill_is_no_news(make_workspace, webhook, load):
    workspace = make_workspace(webhook.setting + QUICK)
    fleets.load(workspace, "readings", stepped(monitor("arcing", 40), 6, c2h2=30, h2=90))
    load(pd.concat([SOUND, BAD]))
    run_stages(workspace, LAST - DAY, LAST, until="alarms")
    check_batches(workspace, START, LAST)
    before = [rows(workspace, name) for name in ("alarms", "journal")]
    assert {"batch <b>9", "arcing"} == set(before[0].unit_id[before[0].closed_on.isna()])
    run_stages(workspace, LAST - DAY, LAST, until="alarms")
    pd.testing.assert_frame_equal(rows(workspace, "alarms"), before[0])
    check_batches(workspace, START, LAST)
    for name, stored in zip(("alarms", "journal"), before, strict=True):
        pd.testing.assert_frame_equal(rows(workspace, name), stored)
    assert "closed" not in set(before[1].event)
    assert not [each for each in webhook.messages if each["cause"] == "bad batch"]


def test_removed_meters_stop_counting_and_past_forecasts_are_scored(any_workspace, load):
    workspace, day = any_workspace, LAST - 200 * DAY
    load(SOUND)
    serving = SOUND[(SOUND.installed_on <= day) & ~(SOUND.failed_on <= day)]
    removed = serving[serving.failed_on.isna()][:500]
    load(removed[["meter_id"]].assign(**{"Removal date": day}), "removed.csv")
    run_stages(workspace, day, graph="meters")
    assert set(rows(workspace, "meter_predictions").meter_id) == set(serving.meter_id) - set(removed.meter_id)
    assert rows(workspace, "meter_expected_failures").in_service.sum() == len(serving) - 500

    scored = rows(workspace, "meter_forecast_accuracy")
    came = serving[(serving.failed_on <= day + 90 * DAY) & (serving.fault_category != "natural disaster")]
    assert set(scored.horizon_days) == {90}
    assert list(scored.groupby("scope").actual_failures.sum()) == [len(came)] * 4
    assert list(scored.in_range) == list(scored.actual_failures.between(scored.p10_failures, scored.p90_failures))


def test_a_failure_since_the_first_import_is_dated_by_the_import_that_brought_it(workspace, load):
    today = workspace.today()
    meters = pd.DataFrame({"meter_id": list("abc"), "batch": "A", "installed_on": today - 400 * DAY})
    load(meters)
    with workspace.warehouse.write() as transaction:
        transaction.execute(IMPORTS.update().values(imported_at=today - 50 * DAY))
    failed_on = [today - days * DAY for days in (60, 30, 20)]
    load(meters.assign(failed_on=failed_on, reported_on=[None, None, today - 15 * DAY]), "failures.csv")
    reported = current_lives(workspace).sort_values("ended_on").reported_on
    assert list(reported) == [pd.NaT, today - DAY, today - 15 * DAY]


@pytest.mark.parametrize("stored_apart", [False, True])
def test_values_that_differ_only_in_case_are_one_value(workspace, load, stored_apart):
    load(pd.DataFrame({"meter_id": list("abc"), "batch": ["LOT a", "Lot A", "Lot A"], "supply_office": "Straße"}))
    if stored_apart:
        with workspace.warehouse.write() as transaction:
            transaction.execute(METERS.update().where(METERS.c.meter_id == "a").values(batch="lot a"))
    load(pd.DataFrame({"meter_id": ["d"], "batch": "LOT A", "supply_office": "STRASSE"}), "more.csv")
    load(pd.DataFrame({"batch": ["lOT a"], "manufacturer": "Acme"}), "batches.csv")
    values = sa.select(*METERS.c["batch", "supply_office", "manufacturer"])
    assert workspace.warehouse.rows(values) == [("Lot A", "Straße", "Acme")] * 4
