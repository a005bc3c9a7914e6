"""After each fault no reading is lost, no reader sees half a day, and the next run ends as an undisturbed one does."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.pipeline.graphs import STAGES
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform.simulation.meters import simulate_meters
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.monitoring import METHOD_VERDICTS
from dga_platform.warehouse.tables.operations import MODEL_FILES
from dga_platform.workspace import Workspace
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, load, monitor, results, rows
from dga_platform_tests.operations.processes import ROOT, finished, started, wait_until
from dga_platform_tests.running import dga, run_stages

READINGS = simulate_fleet(7, LAST, 130).readings
DAILY = {"diagnoses": "day", "gas_assessments": "day", "method_verdicts": "day", "forecasts": "issued_on"}


def run_both(workspace, day):
    for graph in ("transformers", "meters"):
        run_stages(workspace, day, graph=graph)


def yesterday_is_run(workspace, meters=False):
    load(workspace, "readings", READINGS)
    if meters:
        load(workspace, "meters", simulate_meters(1500, LAST, 0))
    run_stages(workspace, LAST - DAY)
    if meters:
        run_stages(workspace, LAST - DAY, graph="meters")
    return workspace


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    home = tmp_path_factory.mktemp("undisturbed")
    (home / "dga.toml").write_text(QUICK)
    with Workspace(home) as workspace:
        run_both(yesterday_is_run(workspace, meters=True), LAST)
        return results(workspace)


def assert_nothing_lost_or_half_done(workspace, undisturbed):
    assert len(rows(workspace, "readings")) == len(READINGS)
    there = {}
    for name, day in DAILY.items():
        found, whole = (len(frame[frame[day] == LAST]) for frame in (rows(workspace, name), undisturbed[name]))
        assert found in (0, whole), name
        there[name] = bool(found)
    assert there["diagnoses"] == there["gas_assessments"] == there["method_verdicts"]
    assert len(rows(workspace, "fleet_status")) == 7


def assert_recovers(workspace, undisturbed, meters=False):
    dga("run")
    assert_same(
        results(workspace), {name: frame for name, frame in undisturbed.items() if meters or "meter_" not in name}
    )
    assert dga("status").exit_code == 0


@pytest.mark.mainly("sqlite")
def test_the_process_is_killed_in_each_stage(make_workspace, database_url, undisturbed):
    workspace = yesterday_is_run(make_workspace(QUICK, database_url), meters=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    with started("python", "-m", "dga_platform_tests.operations.killer", **pipes) as killer:
        for stage in STAGES:
            assert killer.stdout.readline().split() == [stage.name, "-9"]
            assert_nothing_lost_or_half_done(workspace, undisturbed)
            status = dga("status")
            assert status.exit_code == 3 and f"interrupted in {stage.name}" in status.stderr
            print(file=killer.stdin, flush=True)
    assert_recovers(workspace, undisturbed, meters=True)
    with dg.DagsterInstance.get() as instance:
        assert all(run.is_finished for run in instance.get_runs()) and instance.get_runs()[-1].is_failure


def test_postgresql_stops_in_the_middle_of_a_stage(make_workspace, cluster, undisturbed, webhook, monkeypatch):
    workspace = yesterday_is_run(make_workspace(webhook.setting + QUICK, cluster.new_database()))

    def stop_then_insert(transaction, table, frame, insert=Transaction.insert):
        if table is METHOD_VERDICTS:
            cluster.stop()
        insert(transaction, table, frame)

    try:
        with monkeypatch.context() as patch, pytest.raises(UserError, match="diagnoses failed"):
            patch.setattr(Transaction, "insert", stop_then_insert)
            dga("run")
        down = finished("status")
        assert down.returncode == 1 and down.stderr.count("\n") == 1 and "Connection refused" in down.stderr
    finally:
        cluster.start()
    assert "diagnoses" in [each["asset"] for each in webhook.messages if each["event"] == "run failed"]
    assert_nothing_lost_or_half_done(workspace, undisturbed)
    assert_recovers(workspace, undisturbed)


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("mounting a small disk takes root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.mainly("sqlite")
def test_the_disk_fills(make_workspace, database, undisturbed, monkeypatch, request):
    with ExitStack() as stack:
        disk, url = stack.enter_context(small_disk()), None
        if database == "postgresql":
            request.getfixturevalue("cluster")  # for its skip
            own = postgres.Cluster(disk)
            stack.callback(own.remove)
            url = own.new_database()
        workspace = make_workspace(QUICK, url)
        if database == "sqlite":
            monkeypatch.setenv("DGA_HOME", str(shutil.copytree(workspace.home, disk / "home")))
            workspace = stack.enter_context(Workspace.from_environment())
        yesterday_is_run(workspace).close()
        extra = workspace.home / "extra.csv"
        monitor("extra", 2000).to_csv(extra, index=False)
        with (disk / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - 40_000 * (database == "sqlite"))

        for words in (["import", "readings", extra], ["run", "--from", "2024-05-01"]):
            full = finished(*words)
            assert full.returncode == 1 and "Traceback" not in full.stderr
            assert "disk is full" in full.stderr or "No space left" in full.stderr, full.stderr
        (disk / "ballast").unlink()
        assert_nothing_lost_or_half_done(workspace, undisturbed)
        dga("run", "--from", "2024-06-19")
        for name, day in DAILY.items():
            found = rows(workspace, name).query(f"{day} >= '2024-06-19'").reset_index(drop=True)
            assert_same({name: found}, {name: undisturbed[name]})


@pytest.mark.mainly("postgresql")
def test_two_overlapping_backfills_and_an_import_at_once(make_workspace, database_url):
    late = READINGS.sampled_at.between(LAST - 4 * DAY, LAST - 2 * DAY)
    calm = make_workspace(QUICK)
    load(calm, "readings", READINGS)
    run_stages(calm, LAST - 5 * DAY, LAST)
    workspace = make_workspace(QUICK, database_url)
    load(workspace, "readings", READINGS[~late])
    READINGS[late].to_csv(workspace.home / "late.csv", index=False)
    with (
        started("dga", "run", "--from", "2024-06-15", "--to", "2024-06-18") as one,
        started("dga", "run", "--from", "2024-06-17", "--to", "2024-06-20") as other,
    ):
        wait_until(lambda: len(rows(workspace, "quality_results", asset="cleaned_days")))
        dga("import", "readings", workspace.home / "late.csv")
        while one.poll() is None or other.poll() is None:
            assert set(rows(workspace, "diagnoses").groupby("day").size()) <= {7}
            time.sleep(0.1)
        assert (one.returncode, other.returncode) == (0, 0)
    dga("run")
    assert len(rows(workspace, "readings")) == len(READINGS)
    assert_same(results(workspace), results(calm))


@pytest.mark.mainly("sqlite")
def test_a_stored_model_is_corrupted(make_workspace, database_url, undisturbed):
    workspace = yesterday_is_run(make_workspace(QUICK, database_url), meters=True)
    before = rows(workspace, "models").drop(columns="trained_at")
    with workspace.warehouse.write() as transaction:
        assert transaction.execute(MODEL_FILES.update().values(content=b"\x80\x04 not a model")).rowcount == len(before)
    assert_recovers(workspace, undisturbed, meters=True)
    pd.testing.assert_frame_equal(rows(workspace, "models").drop(columns="trained_at"), before)
