"""Backup, restore, retention, the reader's role, the example queries and the dictionary."""

import os
import subprocess
from contextlib import closing
from pathlib import Path

import dagster as dg
import pandas as pd
import psycopg2
import pytest
import sqlalchemy as sa
import yaml

from dga_platform.errors import UserError
from dga_platform.warehouse import catalog, state
from dga_platform.warehouse.migrate import SQL_FOLDER
from dga_platform.workspace import Workspace
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, lab, load, load_simulation, results, rows
from dga_platform_tests.operations.processes import BIN, ROOT, finished
from dga_platform_tests.running import dga, installed, run_stages


@pytest.fixture
def published(make_workspace, database_url):
    workspace = make_workspace(QUICK, database_url)
    load_simulation(workspace)
    run_stages(workspace, LAST - 40 * DAY, LAST)
    return workspace


def test_a_restored_backup_holds_everything_and_runs_on(published, make_workspace, tmp_path, request, monkeypatch):
    url = request.getfixturevalue("cluster").new_database() if published.warehouse.is_postgresql else None
    if url:
        monkeypatch.setenv("PATH", f"{postgres.binaries()}{os.pathsep}{os.environ['PATH']}")
    dga("alarms", "ack", "SIM Alder T1", "acetylene")
    dga("db", "backup", tmp_path / "backup")
    for words in (["backup", tmp_path / "backup"], ["restore", tmp_path / "backup"]):
        with pytest.raises(UserError, match="already"):
            dga("db", *words)
    restored = make_workspace(QUICK, url)
    (tmp_path / "junk").write_text("not a backup" * 100)
    with pytest.raises(UserError):
        dga("db", "restore", tmp_path / "junk")
    dga("db", "restore", tmp_path / "backup")
    for table in catalog.published():
        pd.testing.assert_frame_equal(rows(restored, table.name), rows(published, table.name))
    for workspace in (restored, published):
        run_stages(workspace, LAST + DAY)
    assert_same(results(restored), results(published))


@pytest.mark.mainly("postgresql")
def test_pruned_days_can_be_made_again_and_the_examples_answer(published):
    before = results(published)
    with pytest.raises(UserError, match="2024-05-20 or earlier"):
        dga("db", "prune", "--before", "2024-06-01")
    assert "forecasts: " in dga("db", "prune", "--before", "2024-05-20").stdout
    assert rows(published, "forecasts").issued_on.min() == pd.Timestamp("2024-05-20")
    assert_same(
        results(published), {name: before[name] for name in ("daily_gas", "diagnoses", "alarms", "fleet_status")}
    )
    run_stages(published, LAST - 40 * DAY, "2024-05-19")
    assert_same(results(published), before)

    examples = sorted(SQL_FOLDER.glob("examples/*.sql"))
    assert len(examples) >= 5
    for example in examples:
        assert published.warehouse.rows(sa.text(example.read_text())), example.name


def test_the_reader_sees_only_what_is_published_even_after_an_upgrade(make_workspace, cluster):
    workspace = make_workspace(url=cluster.new_database())
    dga("db", "grant-reader")
    with workspace.warehouse.write() as transaction:
        transaction.execute(sa.text("CREATE ROLE analyst LOGIN IN ROLE dga_reader"))
        state.put(transaction, "schema", "as an earlier release left it")
    Workspace.from_environment().warehouse.close()
    connection = psycopg2.connect(cluster.url(workspace.url.database, "analyst"))
    connection.autocommit = True
    with connection.cursor() as cursor:
        for table in catalog.published():
            cursor.execute(
                f"SELECT col_description('{table.name}'::regclass, 1) FROM (SELECT count(*) FROM {table.name}) n"
            )
            assert cursor.fetchone() == (table.c[0].comment,)
        for forbidden in ("SELECT * FROM model_files", "DELETE FROM readings", "CREATE TABLE mine (a int)"):
            with pytest.raises(psycopg2.errors.InsufficientPrivilege):
                cursor.execute(forbidden)
    connection.close()


def test_the_dictionary_in_the_docs_is_current():
    assert (ROOT / "docs/tables.md").read_text("utf-8") == dga("db", "dictionary").stdout


@pytest.mark.parametrize(
    ("toml", "message"),
    [('time_zone = "Mars"', "time_zone"), ("timezone = 1", "timezone: no such setting"), ("[oops", "dga.toml")],
)
def test_a_mistake_in_the_settings_is_one_line(workspace, toml, message):
    (workspace.home / "dga.toml").write_text(toml)
    done = finished("run")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and message in done.stderr


def test_the_demo_never_replaces_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "mine.csv").touch()
    with pytest.raises(UserError, match="not a demo's"):
        dga("demo", "--home", tmp_path)
    assert (tmp_path / "mine.csv").exists()


def test_a_pilot_is_copied_to_postgresql_whole_and_runs_on(make_workspace, cluster):
    pilot, url = make_workspace(QUICK), cluster.new_database()
    load_simulation(pilot, meters=300)
    run_stages(pilot, LAST - DAY, LAST)
    dga("alarms", "ack", "SIM Alder T1", "acetylene", "-m", 'a "quote",\nand a line')
    assert "copied" in dga("db", "copy", url).stdout
    with pytest.raises(UserError, match="already has tables"):
        dga("db", "copy", url)
    production = make_workspace(QUICK, url)
    for table in catalog.published():
        pd.testing.assert_frame_equal(rows(production, table.name), rows(pilot, table.name), obj=table.name)
    for workspace in (production, pilot):
        load(workspace, "readings", lab("new", [0], c2h2=40))
        run_stages(workspace, LAST)
    assert_same(results(production), results(pilot))


def test_a_urls_options_hold_and_its_password_is_never_shown(make_workspace, cluster, tmp_path, monkeypatch):
    url = cluster.new_database()
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA oil")
    workspace = make_workspace(url=f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3Doil&password=hunter2")
    assert "hunter2" not in dga("db", "upgrade").output
    schemas = workspace.warehouse.rows(
        sa.text("SELECT DISTINCT schemaname FROM pg_tables WHERE tablename = 'readings'")
    )
    assert schemas == [("oil",)] and workspace.warehouse.scalar(sa.text("SHOW timezone")) == "UTC"
    monkeypatch.setenv("PATH", f"{postgres.binaries()}{os.pathsep}{os.environ['PATH']}")
    dga("db", "backup", tmp_path / "backup")
    with pytest.raises(UserError, match="already has tables") as refusal:
        dga("db", "restore", tmp_path / "backup")
    assert "hunter2" not in str(refusal.value) and (tmp_path / "backup").stat().st_mode & 0o77 == 0


@pytest.mark.parametrize("pooling", ["session", "transaction"])
def test_behind_pgbouncer_days_run_and_runs_take_turns(make_workspace, cluster, pooling):
    with postgres.pgbouncer(cluster, pooling, installed("pgbouncer", "/usr/sbin/pgbouncer")) as url:
        workspace = make_workspace(QUICK, url)
        load(workspace, "readings", lab("a", [400, 3], c2h2=[0, 50]))
        run_stages(workspace, LAST, until="fleet_status")
        assert rows(workspace, "fleet_status").status.tolist() == [3]
        for _ in range(2):
            with workspace.warehouse.exclusive("run"):
                assert workspace.warehouse.is_held("run")
            assert not workspace.warehouse.is_held("run")


def test_a_newer_clients_backup_restores_to_an_older_server(make_workspace, cluster, tmp_path, monkeypatch):
    newer = Path(installed(ROOT / ".venv-postgresql-17/bin/pg_restore")).parent
    monkeypatch.setenv("PATH", f"{newer}{os.pathsep}{os.environ['PATH']}")
    load(make_workspace(url=cluster.new_database()), "readings", lab("a", [1]))
    dga("db", "backup", tmp_path / "backup")
    restored = make_workspace(url=cluster.new_database())
    dga("db", "restore", tmp_path / "backup")
    assert len(rows(restored, "readings")) == 1


def test_a_new_workspace_is_its_owners_and_any_name_can_be_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("DGA_HOME", str(tmp_path / "new"))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    lab("Łódź T1", [1]).to_csv(tmp_path / "Łódź.csv", index=False)
    done = subprocess.run([BIN / "dga", "import", "readings", tmp_path / "Łódź.csv"], capture_output=True)
    assert done.returncode == 0 and finished("db", "backup", tmp_path / "backup").returncode == 0
    assert {(tmp_path / name).stat().st_mode & 0o77 for name in ("new", "new/warehouse.db", "backup")} == {0}


def test_dagster_dev_in_a_clone_has_telemetry_off():
    with dg.instance_for_test(yaml.safe_load((ROOT / "dagster.yaml").read_text())) as instance:
        assert not instance.telemetry_enabled
