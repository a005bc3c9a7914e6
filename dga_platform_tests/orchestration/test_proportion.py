"""Work in proportion to what changed, and a daemon that can be left running."""

import time
from datetime import timedelta

import dagster as dg
import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.forecasting.blend import Blend
from dga_platform.orchestration import repairs, upkeep
from dga_platform.orchestration.definitions import definitions
from dga_platform.orchestration.runs import range_tags
from dga_platform.pipeline import plan
from dga_platform.pipeline.inputs import reading_counts
from dga_platform.pipeline.plan import Span
from dga_platform.pipeline.repair import repair
from dga_platform.pipeline.transformers import cleaned, forecast_models, monitor_days
from dga_platform.series import cleaning
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.forecasts import STORED_FORECASTS
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, lab, load, monitor, ramp, results, rows, stepped
from dga_platform_tests.running import dga, run_stages, watch

FIRST = LAST - 11 * DAY
FLEET = [monitor("a", 200), ramp(monitor("b", 200), 30, h2=80), monitor("c", 200), lab("d", [700, 300]), lab("e", [90])]


@pytest.fixture
def backfilled(make_workspace):
    workspace = make_workspace(QUICK)
    load(workspace, "readings", *FLEET)
    run_stages(workspace, FIRST, LAST)
    return workspace


def repaired(workspace):
    """Each stage's runs: the first day, the last and the units."""
    runs = {}
    repair(
        workspace,
        "transformers",
        lambda run: runs.setdefault(run.stage.name, []).append((run.first, run.last, run.only)),
    )
    assert plan.stale_days(workspace, "transformers").empty
    return runs


def test_old_and_mistimed_input_redoes_only_what_it_can_change_and_the_newest_day_first(backfilled):
    models, reset = rows(backfilled, "models"), monitor("a", 1).head(1)
    load(backfilled, "readings", reset.assign(sampled_at="1970-01-01 00:05"))
    assert repaired(backfilled) == {}
    load(backfilled, "events", pd.DataFrame({"unit_id": ["nobody"], "day": "2010-01-01", "event": "degassing"}))
    assert not {"fleet_status", "alarms", "selected_features", "forecasts"} & repaired(backfilled).keys()
    load(backfilled, "readings", reset.assign(sampled_at="1999-01-01 00:05"), lab("d", [5500]))
    runs = repaired(backfilled)
    assert runs["diagnoses"] == [(LAST, LAST, {"a", "d"}), (FIRST, LAST - DAY, {"a", "d"})]
    assert "selected_features" not in runs and all(only <= {"a", "d"} for *_, only in runs.get("forecasts", []))
    pd.testing.assert_frame_equal(rows(backfilled, "models"), models)


@pytest.mark.mainly("postgresql")
def test_a_repair_ends_as_if_the_input_had_come_in_time(make_workspace, database_url):
    late = [stepped(FLEET[0], 9, c2h2=20, h2=60).tail(30), lab("d", [6], c2h2=40), lab("new", [400, 2], ch4=[5, 400])]
    timely, workspace = make_workspace(QUICK), make_workspace(QUICK, database_url)
    for each in (timely, workspace):
        load(each, "readings", *(readings[readings.sampled_at < LAST] for readings in FLEET))
    load(workspace, "readings", lab("withdrawn", [50], c2h2=99))
    run_stages(workspace, FIRST, LAST - DAY)
    assert dga("import", "--undo", rows(workspace, "imports").import_id.max()).exit_code == 0
    for each in (timely, workspace):
        load(each, "readings", *FLEET[1:], *late)
    run_stages(timely, FIRST, LAST)
    assert dga("run").stdout.splitlines() == [
        "transformers: published 2024-06-20",
        "transformers: repaired 2024-06-09 to 2024-06-19",
    ]
    found, expected = (results(each) | {"ranking": rows(each, "fleet_ranking")} for each in (workspace, timely))
    # These follow the journal.
    for each in (found, expected):
        del each["fleet_status"], each["alarms"]["message"]
    assert_same(found, expected)
    assert dga("status").exit_code == 0


def test_late_readings_retrain_a_forecaster_only_if_it_learns_from_their_unit(make_workspace, monkeypatch):
    monkeypatch.setattr(forecast_models, "MOST_TRAINING_UNITS", 1)
    monkeypatch.setattr(forecast_models, "MOST_CALIBRATION_UNITS", 1)
    workspace = make_workspace(QUICK)
    load(workspace, "readings", monitor("a", 200), monitor("b", 200))
    run_stages(workspace, LAST, until="forecast_models")
    [drawn] = forecast_models.fleet_panel(workspace.warehouse, LAST, 200, 1).unit_ids
    [other] = {"a", "b"} - {drawn}
    for unit_id, is_retrained in [(other, False), (drawn, True)]:
        trained = []
        monkeypatch.setattr(Blend, "fit", lambda *_, trained=trained: trained.append(True))
        load(workspace, "readings", monitor(unit_id, 2, LAST - 100 * DAY, per_day=2, h2=17))
        run_stages(workspace, LAST, until="forecast_models")
        assert bool(trained) == is_retrained


def test_a_file_with_one_old_reading_does_not_read_the_history_between(any_workspace, monkeypatch):
    history, read, sizes = monitor("a", 200), Transaction.read, []
    load(any_workspace, "readings", history)
    reset, corrected = history.head(1).assign(sampled_at=pd.Timestamp("1970-01-01")), history.tail(1).assign(h2_ppm=17)
    monkeypatch.setattr(Transaction, "read", lambda *asked: sizes.append(len(found := read(*asked))) or found)
    counts = load(any_workspace, "readings", reset, history.iloc[-3:-2], corrected).counts
    assert (counts["added"], counts["known"], counts["corrected"]) == (1, 1, 1) and max(sizes) <= 30


def test_a_long_gap_is_history(workspace):
    load(workspace, "readings", lab("a", [8000, 4000]))
    run_stages(workspace, LAST - 4000 * DAY)
    load(workspace, "readings", lab("a", [3000, 0]))
    assert plan.requested_spans(workspace, "transformers", None, None) == [Span(LAST, LAST)]
    assert plan.scheduled_spans(workspace, "transformers", LAST) == [Span(LAST, LAST)]


def test_chunks_are_bounded_by_readings_and_clean_alike(make_workspace, monkeypatch):
    def cleaned_tables():
        workspace = make_workspace()
        load(workspace, "readings", stepped(monitor("busy", 400, per_day=12), 100, h2=-8), monitor("a"), monitor("b"))
        run_stages(workspace, LAST, until="cleaned_days")
        return {name: rows(workspace, name) for name in ("cleaned_days", "reading_flags", "baseline_starts")}

    whole, sizes = cleaned_tables(), []
    for module in (cleaned, reading_counts):
        monkeypatch.setattr(module, "READINGS_PER_CHUNK", 1000)
    monkeypatch.setattr(
        cleaning, "clean", lambda work, clean=cleaning.clean: sizes.append(len(work.readings)) or clean(work)
    )
    assert_same(cleaned_tables(), whole)
    assert len(sizes) == 6 and max(sizes) <= 1000 + 12 * (cleaning.LOOKBACK_DAYS + 1)


def asked_for(instance):
    sensor = definitions().resolve_sensor_def("transformers_late_data")
    answer = sensor(dg.build_sensor_context(instance))
    return [] if isinstance(answer, dg.SkipReason) else [(each.job_name, *each.tags.values()) for each in answer]


def test_a_failed_repair_is_tried_again_ever_later_and_stale_assets_say_so(backfilled, monkeypatch):
    with dg.DagsterInstance.ephemeral() as instance:
        assert asked_for(instance) == []
        load(backfilled, "readings", lab("d", [5]))
        with pytest.raises(dg.Failure, match="Late or corrected"):
            definitions().resolve_sensor_def("freshness_watch")(dg.build_sensor_context(instance))
        [shown] = instance.fetch_observations(dg.AssetKey("diagnoses"), limit=9).records
        assert shown.asset_observation.metadata["problem"].value == "late data"
        start = time.time()
        for minutes in (10, 20, 40):
            assert asked_for(instance) == [("transformers_repair",)]
            tags = {"dagster/sensor_name": "transformers_late_data"}
            instance.add_run(dg.DagsterRun("transformers_repair", status=dg.DagsterRunStatus.FAILURE, tags=tags))
            monkeypatch.setattr(repairs, "time", type("Clock", (), {"time": lambda: start + 60 * (minutes - 1)}))  # noqa: B023
            assert asked_for(instance) == []
            repairs.time.time = lambda: start + 60 * (minutes + 1)  # noqa: B023


@pytest.mark.parametrize("job", ["transformers_daily", "__ASSET_JOB"])
def test_a_backfill_is_not_started_twice_and_once_stopped_stays_stopped(backfilled, job):
    span = Span(FIRST - 50 * DAY, FIRST - 45 * DAY)
    run_stages(backfilled, *span, until="cleaned_days")
    for status, asked in [
        ("STARTED", []),
        ("FAILURE", [("transformers_daily", "2024-04-20", "2024-04-25")]),
        ("CANCELED", []),
    ]:
        with dg.DagsterInstance.ephemeral() as instance:
            assets = frozenset([dg.AssetKey("diagnoses")])
            instance.add_run(
                dg.DagsterRun(job, status=dg.DagsterRunStatus[status], tags=range_tags(span), asset_selection=assets)
            )
            assert asked_for(instance) == asked
    assert plan.scheduled_spans(backfilled, "transformers", LAST) == [Span(LAST, LAST)]
    assert watch().skip_message == "Everything is fresh"


def test_partitions_begin_last_year_or_with_the_first_day_run(backfilled, make_workspace):
    def first_partition():
        return definitions().resolve_job_def("transformers_daily").partitions_def.get_first_partition_key()

    watch()
    assert first_partition() == "2024-06-09"
    empty = make_workspace()
    assert first_partition() == f"{empty.today().year - 1}-01-01"
    make_workspace("first_day = 2003-05-06")
    assert first_partition() == "2003-05-06"


def test_upkeep_bounds_derived_tables_and_dagsters_storage_and_nothing_else(make_workspace, monkeypatch):
    workspace = make_workspace(f"keep_days = 31\n{QUICK}")
    load(workspace, "readings", *FLEET)
    for day in (LAST - 40 * DAY, LAST):
        run_stages(workspace, day)
    kept = {name: rows(workspace, name) for name in ("readings", "diagnoses", "method_verdicts", "alarms", "journal")}
    monkeypatch.setattr(upkeep, "KEPT_FOR", timedelta(days=-1))
    with dg.instance_for_test() as instance:
        for name in ("prompt", "transformers_daily"):
            instance.add_run(dg.DagsterRun(name, status=dg.DagsterRunStatus.SUCCESS))
        assert definitions().resolve_job_def("upkeep").execute_in_process(instance=instance).success
        assert {run.job_name for run in instance.get_runs()} == {"upkeep", "transformers_daily"}
    assert_same({name: rows(workspace, name) for name in kept}, kept)
    load(workspace, "readings", lab("a", [60], c2h2=40))
    repaired(workspace)
    assert set(rows(workspace, "forecasts").issued_on) == set(rows(workspace, "fleet_ranking").day) == {LAST}


def test_a_forecast_is_stored_in_under_80_bytes(backfilled):
    def used_bytes():
        pages, free, size = (
            backfilled.warehouse.scalar(sa.text(f"PRAGMA {name}"))
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    before = used_bytes()
    with backfilled.warehouse.write() as transaction:
        count = transaction.delete(STORED_FORECASTS)
    assert count > 1000 and 0 < (before - used_bytes()) / count < 80


def test_an_ordinary_day_reads_the_cleaned_days_once(backfilled, monkeypatch):
    reads, read = [], monitor_days._read
    monkeypatch.setattr(monitor_days, "_read", lambda reader, *asked: reads.append(asked[:3]) or read(reader, *asked))
    before = results(backfilled)
    dga("run")
    (units, since, _), (_, _, reports_older_days_end) = reads
    assert units == ["a", "b", "c", "d", "e"] and reports_older_days_end == since - DAY
    assert_same(results(backfilled), before)


def test_a_renamed_monitor_has_its_earlier_forecasts_under_the_new_name(backfilled):
    before = rows(backfilled, "forecasts", unit_id="b").drop(columns="unit_id")
    assert dga("equipment", "rename", "b", "moved", "-m", "new plates").exit_code == 0
    repaired(backfilled)
    assert rows(backfilled, "forecasts", unit_id="b").empty
    pd.testing.assert_frame_equal(rows(backfilled, "forecasts", unit_id="moved").drop(columns="unit_id"), before)
