import logging
import os
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.intake.settings import ReadOptions
from dga_platform.pipeline.inputs import inbox
from dga_platform.pipeline.inputs.imports import undo_import
from dga_platform.pipeline.inputs.pull import pull_sources, refuse_dropped_offsets
from dga_platform.pipeline.inputs.raw import has_waiting_input, take_in
from dga_platform.warehouse.tables.intake import INBOX_FILES, READINGS, REJECTED_ROWS
from dga_platform.warehouse.tables.operations import QUARANTINED_ROWS
from dga_platform.workspace import Workspace
from dga_platform_tests.intake.helpers import counts, stored, write
from dga_platform_tests.intake.monitors import faulty, hang
from dga_platform_tests.running import run_stages

NO_WAIT = "[intake]\nsettle_seconds = 0\n"
GOOD = "date,H2,CO\n2024-01-01,1,200\n"


def test_a_bad_file_stays_and_blocks_no_other(make_workspace):
    workspace = make_workspace(NO_WAIT)
    bad = write(workspace.inbox, "date,H2\n03/04/2024,1\n", "readings/a.csv")
    for name in ("T7/export.csv", "b.csv", "c.csv.part", ".d.csv", "~$e.xlsx"):
        write(workspace.inbox / "readings", GOOD, name)
    assert take_in(workspace)["added"] == 2
    assert stored(workspace, READINGS, "unit_id") == [("T7",), ("b",)]
    assert "--date-order" in dict(stored(workspace, INBOX_FILES, "path", "problem"))["readings/a.csv"]
    assert bad.exists()
    assert not has_waiting_input(workspace, ["readings"])

    undo_import(workspace, "b.csv")
    (workspace.home / "dga.toml").write_text(NO_WAIT + 'date_order = "day-first"')
    take_in(Workspace(workspace.home))
    assert stored(workspace, READINGS, "unit_id") == [("T7",), ("a",)]


def test_a_file_that_grows_while_it_settles_is_left(workspace, monkeypatch):
    path = write(workspace.inbox, GOOD, "readings/a.csv")
    monkeypatch.setattr(inbox.time, "sleep", lambda _: path.write_text(GOOD + "2024-01-02,2,200\n"))
    assert not take_in(workspace)
    monkeypatch.setattr(inbox.time, "sleep", lambda _: None)
    assert take_in(workspace)["added"] == 2


def test_a_file_that_stops_within_a_row_waits_an_hour(make_workspace):
    workspace = make_workspace(NO_WAIT)
    path = write(workspace.inbox, GOOD + "2024-01-02,2", "readings/a.csv")
    assert not take_in(workspace)
    assert not workspace.warehouse.rows(READINGS.select())
    os.utime(path, (0, path.stat().st_mtime - 3601))
    assert take_in(workspace) == {"added": 1, "rejected": 1}


def test_the_stage_takes_in_the_inbox_and_lists_an_impossible_value(make_workspace):
    workspace = make_workspace(NO_WAIT)
    write(workspace.inbox, GOOD + "2024-01-02,-7,200\n", "readings/a.csv")
    metadata = run_stages(workspace, "2024-01-02", until="readings")["readings"]
    assert metadata["rows added"] == 2
    assert stored(workspace, QUARANTINED_ROWS, "unit_id", "day") == [("a", "2024-01-02 00:00:00")]


def source(url, more="", query="SELECT * FROM dga WHERE asset NOT LIKE ':x%' -- all of them"):
    return f'[[sql_sources]]\nname = "historian"\nurl = "{url}"\nquery = "{query}"\nsource = "monitor"\n{more}\n'


@pytest.mark.parametrize("cursor", ["", 'cursor = "id"'])
def test_a_source_is_pulled_incrementally_and_late_rows_are_found(make_workspace, database_url, tmp_path, cursor):
    url = sa.make_url(database_url or f"sqlite:///{tmp_path}/historian.db")
    url = url.set(drivername="postgresql+psycopg2") if database_url else url
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    workspace = make_workspace(source(url.render_as_string(hide_password=False), cursor))

    def after(statement):
        with engine.begin() as connection:
            connection.exec_driver_sql(statement)
        return counts(pull_sources(workspace)["historian"])

    assert after("CREATE TABLE dga (id integer, asset text, sampled_at timestamp, h2 numeric)") == (0, 0, 0, 0)
    first = "(10, 'T1', '2023-01-01 06:00:00', 1.234), (20, 'T1', '2024-01-01 06:00:00', 2)"
    assert after(f"INSERT INTO dga VALUES {first}") == (2, 0, 0, 0)
    added, known, *_ = after("INSERT INTO dga VALUES (30, 'T1', '2024-01-02 06:00:00', 3)")
    assert (added, known) == (1, 0 if cursor else 1)
    # Older than the look-back, and with a lower id than rows already seen.
    assert after("INSERT INTO dga VALUES (15, 'T1', '2020-01-01 06:00:00', 4)")[0] == 1
    assert stored(workspace, READINGS, "h2_ppm") == [(4,), (1.234,), (2,), (3,)]


def test_typed_numbers_stay_typed_and_a_pull_with_nothing_new_does_not_write(make_workspace, cluster, monkeypatch):
    url = sa.make_url(cluster.new_database()).set(drivername="postgresql+psycopg2")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql(
            "CREATE SCHEMA oil; CREATE TABLE oil.dga (asset text, sampled_at timestamptz, h2 numeric, co text);"
            "INSERT INTO oil.dga VALUES ('T1', '2020-01-01 06:00+02', 1.250, '1.250'), ('T1', '2024-01-01Z', 2, '0,5')"
        )
    url = url.update_query_dict({"options": "-csearch_path=oil"})
    workspace = make_workspace(source(url.render_as_string(hide_password=False), 'decimal = "comma"'))
    assert counts(pull_sources(workspace)["historian"]) == (2, 0, 0, 0)
    assert stored(workspace, READINGS, "sampled_at", "h2_ppm", "co_ppm")[0] == ("2020-01-01 04:00:00", 1.25, 1250)
    monkeypatch.setattr(workspace.warehouse, "write", lambda: pytest.fail("the write lock was taken"))
    assert counts(pull_sources(workspace)["historian"]) == (0, 0, 0, 0)


def test_a_source_that_never_answers_times_out(make_workspace, tmp_path):
    with faulty(hang) as port:
        workspace = make_workspace(source(f"postgresql://me@127.0.0.1:{port}/db", "connect_timeout_seconds = 0.2"))
        assert "no answer within 0.2 s (connect_timeout_seconds)" in pull_sources(workspace)["historian"]
    with closing(sqlite3.connect(tmp_path / "lab.db")) as lab:
        lab.executescript("CREATE TABLE dga (asset, date, h2); BEGIN EXCLUSIVE")
        workspace = make_workspace(source(f"sqlite:///{tmp_path}/lab.db?timeout=60", "timeout_seconds = 0.2"))
        assert "no answer within 0.2 s (timeout_seconds)" in pull_sources(workspace)["historian"]


def test_a_time_whose_zone_oracles_driver_would_drop_is_refused():
    with pytest.raises(UserError, match=r"SYS_EXTRACT_UTC\(SAMPLED_AT\)"):
        refuse_dropped_offsets([("SAMPLED_AT", SimpleNamespace(name="DB_TYPE_TIMESTAMP_TZ"))], ReadOptions())


def test_a_sources_corrections_are_taken_and_its_bad_rows_listed_once(make_workspace, tmp_path):
    workspace = make_workspace(source(f"sqlite:///{tmp_path}/lab.db"))
    with closing(sqlite3.connect(tmp_path / "lab.db")) as lab:
        lab.executescript(
            "CREATE TABLE dga (asset, date, h2); INSERT INTO dga VALUES ('T1', '2024-01-01', 1), ('T1', NULL, 2)"
        )
        take_in(workspace)
        lab.executescript("UPDATE dga SET h2 = '<4' WHERE h2 = 1")
    assert take_in(workspace)["corrected"] == 1
    assert stored(workspace, READINGS, "below_limit") == [("h2<4",)]
    assert stored(workspace, REJECTED_ROWS, "file", "reason") == [("SQL source historian", "it has no date")]


@pytest.mark.parametrize(
    "url",
    ["postgresql://hunter2:hunter2@/db?host={folder}", "nothing://me:hunter2@/db", "me:hunter2", "x://a:b@hunter2@c"],
)
def test_a_source_that_fails_shows_no_password_and_blocks_nothing(make_workspace, tmp_path, caplog, url):
    workspace = make_workspace(NO_WAIT + source(url.format(folder=tmp_path)))
    write(workspace.inbox, GOOD, "readings/a.csv")
    with caplog.at_level(logging.DEBUG):
        assert take_in(workspace)["added"] == 1
    assert "SQL source historian was not read" in caplog.text
    assert "hunter2" not in caplog.text + repr(workspace.settings)
