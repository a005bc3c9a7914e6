"""The stages, `dga tune` and `dga evaluate forecast`, on a simulated fleet."""

import pandas as pd
import pytest
import sqlalchemy as sa
from distributed import LocalCluster

from dga_platform.errors import UserError
from dga_platform.forecasting import search
from dga_platform.forecasting.fleet import FleetLstm
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.forecasting.unit_lstm import UnitLstm
from dga_platform.gases import ppm_columns
from dga_platform.intake.settings import ReadOptions
from dga_platform.orchestration.definitions import definitions
from dga_platform.pipeline.gate import BrokenStage
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.transformers import forecasts as stages
from dga_platform.warehouse.tables import forecasts as tables
from dga_platform.warehouse.tables.operations import MODELS
from dga_platform_tests.forecasting.panels import noisy
from dga_platform_tests.running import dga, run_stages

SIMPLE = '[forecast]\ncandidates = ["smoothed_trend"]\n'
PANEL = noisy(3, 200, walk=0.2)  # 2024-01-01 to 2024-07-18
TINY = Hyperparameters(4, 4, 128, 3)


@pytest.fixture
def tiny(monkeypatch):
    """Real networks and real searches, with few epochs."""
    for owner in (UnitLstm, FleetLstm):
        monkeypatch.setattr(owner, "default", TINY)
    monkeypatch.setitem(search.SPACE, "epochs", search.IntDistribution(2, 4))


def imported(workspace, through="2024-07-18", units=3):
    rows = pd.concat(
        pd.DataFrame(ppm.round(1), columns=ppm_columns()).assign(unit_id=name, sampled_at=PANEL.days)
        for name, ppm in zip(PANEL.unit_ids[:units], PANEL.ppm, strict=False)
    )
    rows[rows.sampled_at <= through].to_parquet(workspace.home / "readings.parquet")
    import_file(workspace, "readings", workspace.home / "readings.parquet", ReadOptions(source="monitor"))
    return workspace


def cleaned(workspace, **options):
    run_stages(imported(workspace, **options), "2024-07-18", until="imputed_values")
    return workspace


def read(workspace, table, *conditions):
    return workspace.warehouse.read(sa.select(table).where(*conditions).order_by(*table.primary_key))


def test_a_live_day_equals_that_day_in_a_backfill(make_workspace, tiny):
    live, backfill = imported(make_workspace(), "2024-07-02"), imported(make_workspace())
    run_stages(live, "2024-07-02", until="forecasts")
    run_stages(backfill, "2024-06-29", "2024-07-10", until="forecasts")
    for table, day in ((tables.FORECASTS, "issued_on"), (tables.SELECTED_FEATURES, "day")):
        pd.testing.assert_frame_equal(read(live, table), read(backfill, table, table.c[day] == PANEL.days[183].date()))
    assert set(read(live, tables.FORECASTS).model) == {"fleet_blend"}
    (model,) = live.warehouse.rows(sa.select(MODELS).where(MODELS.c.name == "forecast"))
    assert str(model.trained_through) == "2024-06-30" and "least pinball loss" in model.metrics["reason"]
    assert set(model.metrics["backtest"]) == {"no_change", "smoothed_trend", "fleet_dense", "fleet_lstm", "published"}


def test_accuracy_is_scored_as_the_days_arrive(make_workspace, database_url):
    workspace = imported(make_workspace(SIMPLE, database_url))
    run_stages(workspace, "2024-07-11", "2024-07-18", until="forecasts")
    rows = read(workspace, tables.FORECAST_ACCURACY)
    issued = rows.groupby("horizon_days").issued_on.agg(["min", "max"]).map(lambda day: day.day)
    assert issued.to_dict("index") == {1: {"min": 11, "max": 17}, 7: {"min": 11, "max": 11}}
    row = rows.query("unit_id == 'T1' and gas == 'co' and horizon_days == 7").iloc[0]
    last, actual = PANEL.ppm[1, [-8, -1], 5].round(1)
    expected = [actual, row.p50_ppm - actual, abs(last - actual)]
    assert row[["actual_ppm", "error_ppm", "no_change_error_ppm"]].tolist() == pytest.approx(expected)
    assert rows.in_band.tolist() == rows.actual_ppm.between(rows.p10_ppm, rows.p90_ppm).tolist()


def test_crossed_quantiles_are_not_published(make_workspace, monkeypatch):
    workspace, real = imported(make_workspace(SIMPLE)), stages.issue
    monkeypatch.setattr(stages, "issue", lambda *given: [each.assign(p90_ppm=0.0) for each in real(*given)])
    with pytest.raises(BrokenStage, match="p50_ppm is at most p90_ppm"):
        run_stages(workspace, "2024-07-18", until="forecasts")
    assert read(workspace, tables.FORECASTS).empty


def test_tuning_resumes_and_gives_the_same_on_dask(make_workspace, tiny):
    local = cleaned(make_workspace(), units=1)
    dga("tune", "--gas", "h2", "--trials", 2)
    before = read(local, tables.TUNING_TRIALS)
    assert "untuned_loss" in dga("tune", "--gas", "h2", "--trials", 4).stdout
    resumed = read(local, tables.TUNING_TRIALS)
    pd.testing.assert_frame_equal(resumed[:2], before)
    assert read(local, tables.TUNING_RESULTS).data_through.tolist() == [pd.Timestamp("2024-06-30")]

    with LocalCluster(
        n_workers=2, processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp://"
    ) as cluster:
        spread = cleaned(make_workspace(f'dask_scheduler = "{cluster.scheduler_address}"'), units=1)
        config = {"ops": {"search_hyperparameters": {"config": {"gases": ["h2"], "trials": 4}}}}
        assert definitions().resolve_job_def("tuning_job").execute_in_process(config).success
    pd.testing.assert_frame_equal(*(t.drop(columns="seconds") for t in (read(spread, tables.TUNING_TRIALS), resumed)))


def test_tuned_models_publish_only_after_their_data(make_workspace, tiny):
    workspace = cleaned(make_workspace('[forecast]\ncandidates = ["fleet_lstm"]\npublish_tuned = ["unit", "fleet"]'))
    dga("tune", "--unit", "T1", "--gas", "co", "--trials", 1)
    dga("tune", "--model", "fleet", "--trials", 1)
    run_stages(workspace, "2024-06-30", "2024-07-01", until="forecasts")
    own = read(workspace, tables.FORECASTS, tables.FORECASTS.c.model == "pcc_lstm")
    assert own.groupby(["issued_on", "unit_id", "gas"]).size().to_dict() == {(PANEL.days[182], "T1", "co"): 4}
    versions = workspace.warehouse.rows(sa.select(MODELS).where(MODELS.c.name == "forecast").order_by("version"))
    assert [version.settings["tuned_lstm"] for version in versions] == [None, TINY._asdict()]


def test_the_time_budget_stops_a_search(make_workspace, caplog):
    workspace = cleaned(make_workspace(), units=1)
    dga("tune", "--minutes", 1e-9)
    assert "time budget ran out" in caplog.text and read(workspace, tables.TUNING_TRIALS).empty


def test_the_comparison_gives_tables_rows_and_plots(make_workspace, tiny):
    workspace = cleaned(make_workspace(SIMPLE), units=1)
    printed = dga("evaluate", "forecast", "--folds", 0).stdout
    rows = read(workspace, tables.FORECAST_EVALUATIONS)
    methods = {"default", "no_change", "smoothed_trend", "pcc_lstm", "lstm", "pcc_bp", "pcc_svr", "pcc_xgboost"}
    assert set(rows.method) == methods and all(method in printed for method in methods)
    assert len(rows) == 8 * 8 and rows.forecasts.max() == 65
    assert set(rows.query("method == 'no_change'").error_ratio) == {1}
    assert rows.query("method == 'default'").error_ratio.mean() < 0.9
    assert len(list((workspace.reports / "evaluation").glob("forecast_*.png"))) == 2


def test_what_cannot_be_done_is_refused(make_workspace):
    workspace = make_workspace()
    for words in (["tune"], ["evaluate", "forecast"]):
        with pytest.raises(UserError, match="no cleaned monitor readings"):
            dga(*words)
    cleaned(workspace, through="2024-02-15")
    for words, message in [
        (["tune"], "too little"),
        (["tune", "--model", "fleet"], "too little"),
        (["tune", "--model", "fleet", "--gas", "h2"], "name none"),
        (["evaluate", "forecast"], "too little"),
        (["evaluate", "forecast", "--unit", "T0", "--unit", "T9"], "no monitor readings of T9"),
    ]:
        with pytest.raises(UserError, match=message):
            dga(*words)
