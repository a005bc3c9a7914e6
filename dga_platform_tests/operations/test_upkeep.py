"""Backup, restore, retention, the reader's role, the example queries and the dictionary."""

import os

import pandas as pd
import psycopg2
import pytest
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.warehouse import catalog, state
from dga_platform.warehouse.migrate import SQL_FOLDER
from dga_platform.workspace import Workspace
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, load_simulation, results, rows
from dga_platform_tests.operations.processes import ROOT, finished
from dga_platform_tests.running import dga, run_stages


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
