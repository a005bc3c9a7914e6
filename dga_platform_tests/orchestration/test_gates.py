"""The Great Expectations gates, through real Dagster runs."""

import logging

import dagster as dg
import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.forecasting.blend import Blend
from dga_platform.monitoring import naming
from dga_platform.orchestration.definitions import definitions
from dga_platform.orchestration.runs import range_tags
from dga_platform.orchestration.tuning import TuningConfig
from dga_platform.pipeline.gate import BrokenStage, Gate
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.plan import Span
from dga_platform.pipeline.stage import Run
from dga_platform.pipeline.transformers import diagnoses, imputed
from dga_platform.quality.suites import failing_rows
from dga_platform.series import cleaning
from dga_platform.warehouse.tables.series import IMPUTED_VALUES
from dga_platform_tests.fleets import DAY, LAST, QUICK, load, monitor, rows, scaled, stepped
from dga_platform_tests.running import dga, run_stages


def spoil(monkeypatch, spoilt):
    """Make the diagnosis stage give some units a status that does not exist."""

    def with_faults(*arguments):
        verdicts = naming.with_faults(*arguments)
        return verdicts.assign(status=verdicts.status.mask(verdicts.unit_id.isin(spoilt), 0))

    monkeypatch.setattr(diagnoses, "with_faults", with_faults)


def newest_run():
    """The run, its check results by asset, and the partitions that it materialised."""
    with dg.DagsterInstance.get() as instance:
        run = instance.get_runs(limit=1)[0]
        events = [entry.dagster_event for entry in instance.all_logs(run.run_id) if entry.dagster_event]
    checks = {
        each.event_specific_data.asset_key.path[0]: each.event_specific_data
        for each in events
        if each.event_type_value == "ASSET_CHECK_EVALUATION"
    }
    made = {
        (each.asset_key.path[0], each.partition) for each in events if each.is_step_materialization and each.partition
    }
    return run, checks, made


@pytest.mark.mainly("postgresql")
def test_a_range_is_one_run_with_every_partition_and_check(make_workspace, database_url):
    workspace = make_workspace(QUICK, database_url)
    load(workspace, "readings", monitor("a"), monitor("b"))
    assert (
        dga("run", "--from", "2024-06-19", "--to", "2024-06-20").stdout
        == "transformers: published 2024-06-19 to 2024-06-20\n"
    )
    run, checks, made = newest_run()
    names = {stage.name for stage in stages_of("transformers")}
    assert run.is_success and set(checks) == names - {"report"} and all(check.passed for check in checks.values())
    assert made == {(name, day) for name in names for day in ("2024-06-19", "2024-06-20")}
    quality = rows(workspace, "quality_results")
    assert quality.passed.all() and {"cleaned_days", "forecasts", "diagnoses"} <= set(quality.asset)
    status = dga("status")
    assert status.exit_code == 0 and "2 routine" in status.stdout


def test_one_bad_reading_and_one_bad_unit_are_quarantined_and_the_rest_publishes(make_workspace, monkeypatch):
    workspace = make_workspace(QUICK)
    readings = monitor("a")
    readings.iloc[-1, 0] = 5e6
    load(workspace, "readings", readings, monitor("b"), monitor("c"))
    spoil(monkeypatch, ["b"])
    dga("run")
    assert rows(workspace, "diagnoses").status.fillna(0).tolist() == [1, 0, 1]
    assert "withheld" in rows(workspace, "fleet_status", unit_id="b").reason.item()
    assert rows(workspace, "daily_gas").ppm.max() < 3000
    assert rows(workspace, "quarantined_rows", asset="diagnoses").unit_id.tolist() == ["b"]
    failed = rows(workspace, "quality_results", asset="diagnoses", passed=False)
    assert failed.expectation.tolist() == ["diagnoses: status is a known value"]
    run, checks, _ = newest_run()
    assert run.is_success and (checks["diagnoses"].passed, checks["diagnoses"].severity.value) == (False, "WARN")


@pytest.mark.mainly("postgresql")
def test_a_broken_stage_publishes_nothing_and_is_heard_of(make_workspace, database_url, webhook, monkeypatch):
    workspace = make_workspace(webhook.setting + QUICK, database_url)
    load(workspace, "readings", monitor("a"), monitor("b"), monitor("c"))
    dga("run", "--to", "2024-06-19")
    before = rows(workspace, "diagnoses")
    with monkeypatch.context() as patch, pytest.raises(UserError, match="2 of 3 rows failed on 2024-06-19"):
        spoil(patch, ["a", "b"])
        dga("run", "--from", "2024-06-19")
    pd.testing.assert_frame_equal(rows(workspace, "diagnoses"), before)
    run, checks, made = newest_run()
    assert run.is_failure and (checks["diagnoses"].passed, checks["diagnoses"].severity.value) == (False, "ERROR")
    assert not {"diagnoses", "alarms", "fleet_status"} & {name for name, _ in made}
    assert rows(workspace, "quality_results", passed=False).failing_rows.tolist() == [2, 2]
    assert rows(workspace, "pipeline_health", asset="diagnoses").problem.item() == "failed"
    assert [(each["event"], each["asset"]) for each in webhook.messages] == [("run failed", "diagnoses")]
    assert dga("status").exit_code == 3

    [alarms] = [stage for stage in stages_of("transformers") if stage.name == "alarms"]
    with pytest.raises(UserError, match="needs diagnoses for 2024-06-20"):
        Run(workspace, alarms, LAST, LAST).execute()
    dga("run")
    assert dga("status").exit_code == 0


def test_alarms_do_not_wait_for_a_failed_forecast(make_workspace, monkeypatch):
    workspace = make_workspace(QUICK)
    load(workspace, "readings", monitor("a", c2h2=30))
    monkeypatch.setattr(imputed, "seen_units", None)
    with pytest.raises(UserError, match="imputed_values failed: TypeError"):
        dga("run")
    assert rows(workspace, "alarms").cause.tolist() == ["acetylene"]


@pytest.mark.parametrize("spoilt", [{"ppm": None}, {"ppm": "many"}, {"ppm": float("inf")}, {"gas": "xenon"}])
def test_an_all_null_or_mistyped_column_breaks_the_gate(spoilt):
    good = {"day": LAST, "gas": "h2", "ppm": 1.0, "p10_ppm": 0.0, "p90_ppm": 2.0, "settled_on": LAST + DAY}
    gate, frame = Gate("stage", pd.DatetimeIndex([LAST])), pd.DataFrame({"unit_id": ["a", "b"], **good})
    assert len(gate.check(IMPUTED_VALUES, frame)) == 2
    with pytest.raises(BrokenStage):
        gate.check(IMPUTED_VALUES, frame.assign(**spoilt))


def newest_metadata(asset, day=None):
    with dg.DagsterInstance.get() as instance:
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), [day] if day else None)
        return instance.fetch_materializations(wanted, limit=1).records[0].asset_materialization.metadata


def test_each_partition_has_its_own_figures_and_a_model_its_newest_version(make_workspace):
    workspace = make_workspace('[forecast]\ncandidates = ["smoothed_trend", "no_change"]\n')
    load(workspace, "readings", stepped(monitor("a", 300), 1, c2h2=60, h2=200), monitor("b", 300))
    dga("run", "--from", "2024-06-19")
    before, after = (newest_metadata("diagnoses", day) for day in ("2024-06-19", "2024-06-20"))
    assert (before["units at routine"].value, after["units at routine"].value, after["units at act"].value) == (2, 1, 1)
    assert before["diagnoses: rows checked"].value == 2 and newest_metadata("gas_assessments")["rows written"].value > 2
    dga("run", "--from", "2024-03-20", "--to", "2024-03-20")
    model = newest_metadata("forecast_models")
    assert (model["version"].value[:10], model["current version"].value[:10]) == ("2023-12-31", "2024-03-31")
    assert {"no_change", "smoothed_trend"} < {row.data["model"] for row in model["scores beside its rivals'"].records}


def test_a_check_names_its_expectations_and_a_rerun_keeps_what_it_did_not_repeat(make_workspace, monkeypatch):
    def clean(work, real=cleaning.clean):
        found = real(work)
        found.days.loc[(found.days.unit_id == "b") & (found.days.day == LAST), "h2_ppm"] = -1
        return found

    workspace = make_workspace(QUICK)
    load(workspace, "readings", monitor("a"), monitor("b"))
    monkeypatch.setattr(cleaning, "clean", clean)
    for _ in range(2):
        dga("run")
        assert rows(workspace, "quarantined_rows", asset="cleaned_days").unit_id.tolist() == ["b"]
        assert rows(workspace, "quality_results", passed=False).failing_rows.tolist() == [1]
        checks = newest_run()[1]
        worst = checks["cleaned_days"].metadata["expectations"].records[0].data
        assert "h2_ppm is at least 0" in worst["expectation"] and worst["checked_rows"] >= 240
        assert worst["failing_rows"] == 1 and '"h2_ppm":-1' in worst["example"]
        assert all(check.metadata["expectations"].records for check in checks.values())


FILL = {"gas": "h2", "ppm": 1.0, "p10_ppm": 0.0, "p90_ppm": 2.0, "settled_on": LAST + DAY}


def test_a_bad_day_breaks_the_gate_inside_a_range_as_it_does_alone_and_twins_are_caught():
    days = pd.date_range(end=LAST, periods=10)
    frame = pd.DataFrame([{"unit_id": unit, "day": day, **FILL} for unit in "abcdefghijkl" for day in days])
    with pytest.raises(BrokenStage, match="12 of 12 rows failed on 2024-06-14"):
        Gate("stage", days).check(IMPUTED_VALUES, frame.assign(ppm=frame.ppm.mask(frame.day == days[3], -1)))
    assert len(Gate("stage", days).check(IMPUTED_VALUES, pd.concat([frame, frame.head(1)]))) == len(frame) - 1


def test_a_rule_on_some_rows_judges_those_alone():
    verdicts = pd.DataFrame({"status": [None, None, 1, 2, 2], "fault": [None, "T1", "N", "N", "T1"]})
    found = failing_rows(verdicts, [rule for rule in diagnoses.RULES if rule.where_empty or rule.where_above])
    assert {name: list(at) for name, at in found.items()} == {
        "no fault is named without a status": [1],
        "a passed limit is never called no fault": [3],
    }


def test_a_unit_that_the_assessment_loses_is_listed_as_withheld(workspace, monkeypatch):
    load(workspace, "readings", monitor("a"), monitor("b"), monitor("c"))
    monkeypatch.setattr(diagnoses, "with_faults", lambda *given: naming.with_faults(*given).query("unit_id != 'b'"))
    run_stages(workspace, LAST, until="diagnoses")
    assert rows(workspace, "diagnoses").reason.str.contains("withheld").tolist() == [False, True, False]


def test_drift_in_the_input_is_told_and_holds_nothing_back(workspace):
    fleet = [scaled(monitor(f"unit {n}", 9), 3, [10, 1, 1, 1, 1, 1, 1]) for n in range(6)]
    load(workspace, "readings", *(each[each.index > 1] for each in fleet[1:]), fleet[0])
    run_stages(workspace, LAST - 5 * DAY, LAST, until="readings")
    assert rows(workspace, "quality_results", passed=False)[["day", "expectation"]].values.tolist() == [
        [LAST - 2 * DAY, "drift: no gas has halved or doubled across the fleet in a day"],
        [LAST, "drift: at least half of the day before's monitors report"],
    ]


def test_a_model_that_fails_its_check_is_not_stored(make_workspace, monkeypatch):
    workspace = make_workspace(QUICK)
    load(workspace, "readings", monitor("a"))
    monkeypatch.setattr(Blend, "fit", lambda blend, _: blend.widening.fill(float("nan")))
    with pytest.raises(BrokenStage, match="every weight is a number"):
        run_stages(workspace, LAST, until="forecast_models")
    assert "forecast" not in set(rows(workspace, "models").name)


def test_a_graph_with_no_data_and_an_asset_that_is_not_ready_are_skipped_with_a_note(make_workspace):
    def run(job, *assets):
        tags = range_tags(Span(LAST - 9 * DAY, LAST - 9 * DAY))
        with dg.DagsterInstance.ephemeral() as instance:
            job = definitions().resolve_job_def(job)
            result = job.execute_in_process(
                instance=instance, tags=tags, asset_selection=[*map(dg.AssetKey, assets)] or None
            )
            assert result.success and not result.get_asset_materialization_events()
            return " ".join(entry.user_message for entry in instance.all_logs(result.run_id))

    workspace = make_workspace(f"first_day = 2024-01-01\n{QUICK}")
    load(workspace, "readings", monitor("a"))
    run_stages(workspace, LAST)
    assert "Skipped: nothing has been imported" in run("meters_daily")
    assert "Skipped: alarms needs" in run("transformers_daily", "alarms")
    assert dga("status").exit_code == 0


def test_an_unreadable_file_is_a_warning_among_the_runs_events(make_workspace):
    workspace = make_workspace(f"first_day = 2024-01-01\n{QUICK}")
    load(workspace, "readings", monitor("a"))
    (workspace.inbox / "readings" / "notes.csv").write_text("shopping\nmilk\n")
    with dg.DagsterInstance.ephemeral() as instance:
        job = definitions().resolve_job_def("transformers_daily")
        run = job.execute_in_process(
            instance=instance, partition_key="2024-06-20", asset_selection=[dg.AssetKey("readings")]
        )
        warnings = [entry.user_message for entry in instance.all_logs(run.run_id) if entry.level == logging.WARNING]
    assert any("notes.csv was not loaded: " in each for each in warnings)


@pytest.mark.parametrize(
    ("config", "cause"), [({"gases": ["H2", "xenon"]}, "xenon"), ({"through": "1/2/24"}, "1/2/24")]
)
def test_tuning_names_what_is_wrong_with_its_config(config, cause):
    with pytest.raises(ValueError, match=cause):
        TuningConfig(**config)
    assert TuningConfig(gases=["H2"]).gases == ["h2"]
