import graphlib
import itertools
import sqlite3
import subprocess
import sys

import dagster as dg
import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.forecasting import features, origins
from dga_platform.forecasting.fleet import FleetLstm
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.windows import TARGETS
from dga_platform.orchestration.definitions import definitions
from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.lineage import BOOKKEEPING, beneath, waited_for
from dga_platform.pipeline.stage import Model, Run
from dga_platform.pipeline.transformers.forecasts import forecasts
from dga_platform.warehouse import catalog
from dga_platform.warehouse.tables.forecasts import SELECTED_FEATURES
from dga_platform.warehouse.tables.operations import MODEL_FILES, MODELS, STAGE_RUNS
from dga_platform_tests.fleets import DAY, LAST, QUICK, lab, load, load_simulation, monitor, ramp, rows
from dga_platform_tests.running import dga, run_stages, watch

WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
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


def test_the_two_graphs_stand_apart_and_everything_published_is_an_asset(workspace):
    dg.Definitions.validate_loadable(definitions())
    specs = {spec.key.path[0]: spec for spec in definitions().resolve_all_asset_specs()}
    parents = {name: {dep.asset_key.path[0] for dep in spec.deps} for name, spec in specs.items()}
    graphlib.TopologicalSorter(parents).prepare()
    for at, stage in enumerate(STAGES):
        assert set(waited_for(stage)) <= {each.name for each in STAGES[:at] if each.graph == stage.graph}
    assert all(spec.description for spec in specs.values())
    for table in catalog.published():
        assert [column.name for column in specs[table.name].metadata["dagster/column_schema"].columns] == table.c.keys()
    assert parents["forecasts"] >= {"selected_features", "forecast_models", "imputed_values", "cleaned_days"}
    assert {"fault_verdict", "units", "events"} <= parents["diagnoses"] and parents["fault_verdict"] == {"fault_model"}
    assert parents["fleet_ranking"] == {"fleet_status", "forecasts"} and "fleet_ranking" in parents["report"]
    assert {each.default_status for each in definitions().schedules} == {dg.DefaultScheduleStatus.RUNNING}


def test_a_stage_touches_only_what_it_declares(make_workspace):
    workspace = make_workspace(QUICK)
    load_simulation(workspace, meters=1500)
    load(workspace, "readings", lab("sampled", [400, 200, 3], c2h2=[0, 0, 50]))
    touched = {sqlite3.SQLITE_READ: set(), **dict.fromkeys(WRITES, set())}  # noqa: RUF024

    def note(action, table, *_):
        touched.get(action, set()).add(table)
        return sqlite3.SQLITE_OK

    sa.event.listen(workspace.warehouse.engine, "checkout", lambda connection, *_: connection.set_authorizer(note))

    def names(datasets):
        tables = [[MODELS, MODEL_FILES] if isinstance(each, Model) else beneath(each) for each in datasets]
        return {table.name for table in itertools.chain(*tables)}

    stored, undeclared = {*catalog.METADATA.tables}, {}
    for stage in STAGES * 2:
        for each in touched.values():
            each.clear()
        Run(workspace, stage, LAST - DAY, LAST).execute()
        read = touched[sqlite3.SQLITE_READ] - names([*stage.reads, *stage.writes, *BOOKKEEPING])
        written = touched[sqlite3.SQLITE_INSERT] - names(stage.writes) - {each.name for each in BOOKKEEPING}
        undeclared |= {stage.name: found} if (found := (read | written) & stored) else {}
    assert "meter_network_days" in touched[sqlite3.SQLITE_READ] and undeclared == {}


def test_the_forecasts_rest_on_the_stored_features_and_train_nothing(make_workspace, monkeypatch):
    workspace, seen = make_workspace(QUICK), []
    load(workspace, "readings", ramp(monitor("a"), 100, h2=50, ch4=20))
    run_stages(workspace, LAST, until="forecasts")
    assert "ch4" in rows(workspace, "selected_features", gas="h2").inputs.item()
    with workspace.warehouse.write() as transaction:
        transaction.execute(SELECTED_FEATURES.update().values(inputs="co"))
    monkeypatch.setattr(origins, "describe", lambda *given: seen.append(given[-1]) or features.describe(*given))
    Run(workspace, forecasts, LAST, LAST).execute()
    assert set(seen[0].nonzero()[2]) == {TARGETS.index("co")}
    with workspace.warehouse.write() as transaction:
        transaction.delete(MODELS)
    with pytest.raises(UserError, match="run forecast_models first"):
        Run(workspace, forecasts, LAST, LAST).execute()


def test_a_lab_only_fleet_never_loads_pytorch_and_threads_are_set(workspace, monkeypatch):
    load(workspace, "readings", lab("a", [400, 3], c2h2=[0, 50]))
    monkeypatch.delenv("OMP_NUM_THREADS")
    pools = "import threadpoolctl; assert {pool['num_threads'] for pool in threadpoolctl.threadpool_info()} == {1}"
    assert "torch" not in modules_after(
        f"from dga_platform.cli.main import dga; dga(['run'], standalone_mode=False); {pools}"
    )


def test_a_day_that_trains_nothing_never_loads_pytorch(make_workspace, monkeypatch):
    monkeypatch.setattr(FleetLstm, "default", Hyperparameters(4, 4, 128, 3))
    workspace = make_workspace('[forecast]\ncandidates = ["fleet_dense"]\n')
    load(workspace, "readings", monitor("a", 300), monitor("b", 300))
    run_stages(workspace, LAST - DAY)
    assert "torch" not in modules_after("from dga_platform.cli.main import dga; dga(['run'], standalone_mode=False)")
    assert "fleet_dense" in set(rows(workspace, "forecasts", issued_on=LAST).model)


@pytest.mark.mainly("postgresql")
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
