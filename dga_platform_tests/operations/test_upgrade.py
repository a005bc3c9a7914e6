"""A workspace that a released version wrote opens whole, and runs on."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.simulation.meters import simulate_meters
from dga_platform_tests.fleets import DAY, LAST, QUICK, lab, load, monitor, rows, stepped
from dga_platform_tests.running import dga

# Format version, and the commit that released it.
RELEASES = {"0001": "14b6c30"}
# Rows that the migrations may drop or rewrite: working state, and the schema's own.
WORKING_STATE = {"alembic_version", "warehouse_state", "reference_levels", "alarm_conditions", "alarm_announcements"}
RENAMED = {"fleet_ranking": "rankings"}
USERS_VIEWS = [
    "CREATE VIEW my_worst AS SELECT unit_id, days_to_limit FROM fleet_ranking WHERE reason LIKE '%ppm%'",
    'CREATE VIEW "My list" AS SELECT my_worst.* FROM my_worst JOIN fleet_status USING (unit_id)',
    "CREATE VIEW my_week AS SELECT * FROM forecasts WHERE horizon_days = 7",
]


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """Runs that release's `dga` on the newest workspace made."""
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "archive", "--output", folder / "source.tar", RELEASES[request.param], "dga_platform", "sql"]
    subprocess.run(archive, cwd=Path(__file__).parents[2], check=True)
    with tarfile.open(folder / "source.tar") as source:
        source.extractall(folder, filter="data")
    shutil.move(folder / "sql", folder / "dga_platform")

    def run(*words):
        command = [sys.executable, "-c", "from dga_platform.cli.main import main; main()", *map(str, words)]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)

    return run


def contents(url, *views):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    names = {*sa.inspect(engine).get_table_names(), *views} - WORKING_STATE
    return {name: pd.read_sql_table(name, engine) for name in names}


def test_a_released_workspace_upgrades_whole_and_runs_on(release, make_workspace, database_url, webhook):
    workspace = make_workspace(webhook.setting + QUICK, database_url)
    readings = [
        stepped(monitor("arcing", 40), 6, c2h2=30, h2=90),
        monitor("calm", 40),
        stepped(monitor("told", 40), 4, c2h2=30, h2=90),
        stepped(monitor("untold", 40), 3, c2h2=30, h2=90),
        lab("old arc", [900, 600], c2h2=[0, 40]),
    ]
    readings = pd.concat(readings)
    simulate_meters(1500, LAST - 9 * DAY, 0).to_csv(workspace.home / "meters.csv", index=False)
    release("import", "meters", workspace.home / "meters.csv")
    for first, last, webhook.status in ((7, 3, 200), (2, 2, 503)):
        readings[readings.sampled_at < LAST - (last - 1) * DAY].to_csv(workspace.home / "readings.csv", index=False)
        release("import", "readings", workspace.home / "readings.csv")
        release("run", "--from", f"{LAST - first * DAY:%F}", "--to", f"{LAST - last * DAY:%F}")
    release("alarms", "ack", "arcing", "-m", "sample ordered")
    assert [each["unit_id"] for each in webhook.messages] == ["told"]
    with sa.create_engine(workspace.url, poolclass=sa.NullPool).begin() as connection:
        grants = ['GRANT SELECT ON "My list", fleet_status, forecasts TO PUBLIC'] if database_url else []
        for statement in USERS_VIEWS + grants:
            connection.execute(sa.text(statement))
    before = contents(workspace.url)
    assert before["diagnoses"].size and "rule" not in before["diagnoses"]

    dga("db", "upgrade")
    after = contents(workspace.url, "alarm_actions")
    after["forecasts"] = rows(workspace, "forecasts")
    before["forecasts"] = before["forecasts"].astype(after["forecasts"].dtypes.drop("is_gassing"))
    for name, stored in before.items():
        kept = after[RENAMED.get(name, name)][stored.columns]
        assert sorted(map(repr, kept.itertuples(index=False))) == sorted(map(repr, stored.itertuples(index=False))), (
            name
        )
    dga("report")

    webhook.status = 200
    load(workspace, "readings", readings)
    dga("run")
    assert {each["unit_id"] for each in webhook.messages[1:]} - {"old arc"} == {"untold"}
    assert len(rows(workspace, "meter_predictions", day=LAST)) and len(rows(workspace, "meter_failure_forecasts"))
    assert dga("status").exit_code == 0
    status = rows(workspace, "fleet_status").set_index("unit_id")
    assert status.status.to_dict() == {"arcing": 3, "calm": 1, "old arc": 3, "told": 3, "untold": 3} and set(
        status.day
    ) == {LAST}
    assert status.act_since["arcing"] == LAST - 5 * DAY
    assert ("old arc", 0) in workspace.warehouse.rows(sa.text('SELECT * FROM "My list"'))
    assert workspace.warehouse.rows(sa.text("SELECT target_day FROM my_week"))
    for name in ('"My list"', "fleet_status", "forecasts") if database_url else ():
        assert workspace.warehouse.scalar(sa.select(sa.func.has_table_privilege("public", name, "SELECT")))
    alarm = rows(workspace, "alarms", unit_id="arcing").iloc[0]
    assert (alarm.opened_on, alarm.state, alarm.comment) == (LAST - 5 * DAY, "acknowledged", "sample ordered")
