import subprocess
import sys

import dagster as dg
import pandas as pd
import pytest

from dga_platform.orchestration.definitions import definitions
from dga_platform.pipeline.graphs import STAGES
from dga_platform.warehouse.tables.operations import STAGE_RUNS
from dga_platform_tests.fleets import DAY, LAST, QUICK, load, monitor, rows
from dga_platform_tests.running import dga, run_stages, watch

HEAVY = {"torch", "great_expectations", "pgmpy", "xgboost", "sklearn", "matplotlib", "optuna"}


def modules_after(code):
    listing = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], capture_output=True, text=True, check=True
    )
    return set(listing.stdout.split())


def test_help_and_the_definitions_load_nothing_heavy_and_need_no_database(make_workspace):
    make_workspace(url="postgresql://nobody@127.0.0.1:1/absent")
    assert not modules_after("import dga_platform.cli.main") & {*HEAVY, "pandas", "sqlalchemy", "dagster"}
    assert not modules_after("from dga_platform.orchestration.definitions import definitions; definitions()") & HEAVY


def test_the_two_graphs_stand_apart_and_are_described(workspace):
    dg.Definitions.validate_loadable(definitions())
    specs = {spec.key.path[0]: spec for spec in definitions().resolve_all_asset_specs()}
    order = [stage.name for stage in STAGES]
    for name, spec in specs.items():
        parents = [dep.asset_key.path[0] for dep in spec.deps]
        assert spec.description and all(specs[parent].group_name == spec.group_name for parent in parents)
        assert all(order.index(parent) < order.index(name) for parent in parents)
    assert "p50_ppm" in [column.name for column in specs["forecasts"].metadata["dagster/column_schema"].columns]
    schedules = definitions().schedules
    assert len(schedules) == 3 and {each.default_status for each in schedules} == {dg.DefaultScheduleStatus.RUNNING}


def test_the_sensor_asks_for_the_days_that_late_data_touched(make_workspace):
    workspace = make_workspace(QUICK)
    readings = monitor("a", 30)
    load(workspace, "readings", readings[readings.index > 2])
    run_stages(workspace, LAST - 3 * DAY, LAST)
    sensor = definitions().resolve_sensor_def("transformers_late_data")
    with dg.DagsterInstance.ephemeral() as instance:
        assert isinstance(sensor(dg.build_sensor_context(instance)), dg.SkipReason)
        load(workspace, "readings", readings)
        [request] = sensor(dg.build_sensor_context(instance))
    assert list(request.tags.values()) == ["2024-06-19", "2024-06-20"]
    assert set(rows(workspace, "pipeline_health").problem) == {"late data"}


def test_stale_tables_show_in_the_view_the_exit_code_and_once_on_the_webhook(make_workspace, database_url, webhook):
    workspace = make_workspace(webhook.setting + QUICK, database_url)
    load(workspace, "readings", monitor("a", 30))
    run_stages(workspace, LAST - 3 * DAY)
    assert set(rows(workspace, "pipeline_health").problem) == {"behind"}
    run_stages(workspace, LAST - 2 * DAY)
    assert watch().skip_message == "Everything is fresh" and dga("status").exit_code == 0
    with workspace.warehouse.write() as transaction:
        transaction.execute(STAGE_RUNS.update().values(started_at=pd.Timestamp.now("UTC") - pd.Timedelta(hours=37)))
    for _ in range(2):
        with pytest.raises(dg.Failure, match="No run for 36 hours"):
            watch()
    assert set(rows(workspace, "pipeline_health").problem) == {"overdue"}
    assert [each["event"] for each in webhook.messages] == ["stale"] and dga("status").exit_code == 3
