"""The Great Expectations gates, through real Dagster runs."""

import dagster as dg
import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.monitoring import naming
from dga_platform.pipeline.gate import BrokenStage, Gate
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.stage import Run
from dga_platform.pipeline.transformers import diagnoses, imputed
from dga_platform.warehouse.tables.series import IMPUTED_VALUES
from dga_platform_tests.fleets import DAY, LAST, QUICK, load, monitor, rows
from dga_platform_tests.running import dga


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
    made = {(each.asset_key.path[0], each.partition) for each in events if each.is_step_materialization}
    return run, checks, made


def test_a_range_is_one_run_with_every_partition_and_check(make_workspace, database_url):
    workspace = make_workspace(QUICK, database_url)
    load(workspace, "readings", monitor("a"), monitor("b"))
    assert (
        dga("run", "--from", "2024-06-19", "--to", "2024-06-20").stdout
        == "transformers: published 2024-06-19 to 2024-06-20\n"
    )
    run, checks, made = newest_run()
    names = {stage.name for stage in stages_of("transformers")}
    assert run.is_success and set(checks) == names and all(check.passed for check in checks.values())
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


def test_a_broken_stage_publishes_nothing_and_is_heard_of(make_workspace, database_url, webhook, monkeypatch):
    workspace = make_workspace(webhook.setting + QUICK, database_url)
    load(workspace, "readings", monitor("a"), monitor("b"), monitor("c"))
    dga("run", "--to", "2024-06-19")
    before = rows(workspace, "diagnoses")
    with monkeypatch.context() as patch, pytest.raises(UserError, match="4 of 6 rows failed"):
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
