"""docker/ without a Docker engine: the compose file's own commands and settings, as processes on a real PostgreSQL."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, closing

import dagster as dg
import psycopg2
import pytest
import yaml

from dga_platform.pipeline.graphs import stages_of
from dga_platform_tests import postgres
from dga_platform_tests.fleets import DAY, QUICK, load_simulation, rows
from dga_platform_tests.operations.dagster_ui import browsing
from dga_platform_tests.operations.processes import BIN, ROOT, started, wait_until
from dga_platform_tests.running import run_stages

DOCKER = ROOT / "docker"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]
PASSWORD = "p@ss:w/rd '%"


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_the_compose_file_is_valid_closed_and_has_no_default_password():
    command = ["docker-compose", "--env-file", os.devnull, "-f", DOCKER / "compose.yaml", "config", "--format", "json"]
    assert "_PASSWORD in docker/.env" in subprocess.run(command, capture_output=True, text=True).stderr
    passwords = {"POSTGRES_PASSWORD": "one", "DGA_PASSWORD": "other"}
    services = json.loads(subprocess.check_output(command, env=os.environ | passwords))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert [name for name, service in services.items() if "build" in service] == ["code"]
    assert all(service["healthcheck"] and service["volumes"] for service in services.values())


class Deployment:
    """Each service is started and health-checked as the compose file says, with loopback in place of its hosts."""

    def __init__(self, workspace, home):
        self.workspace, self.home = workspace, home
        self.ports = {"4000": os.environ["DGA_CODE_PORT"], "3000": str(postgres.free_port()), "0.0.0.0": "127.0.0.1"}
        self.url = f"http://127.0.0.1:{self.ports['3000']}"

    def localised(self, words):
        return [self.ports.get(word, word).replace(":3000", f":{self.ports['3000']}") for word in words]

    def start(self, stack, name):
        stack.enter_context(started(*self.localised(SERVICES[name]["command"]), cwd=self.home))
        program, *arguments = self.localised(SERVICES[name]["healthcheck"]["test"][1:])
        wait_until(lambda: subprocess.run([BIN / program, *arguments], capture_output=True).returncode == 0)


@pytest.fixture
def deployment(make_workspace, cluster, monkeypatch):
    own = postgres.Cluster(admin="postgres", passwords=True)
    psql = [
        postgres.binaries() / "psql",
        "-h",
        own.folder,
        "-p",
        str(own.port),
        "-U",
        "postgres",
        "-v",
        "ON_ERROR_STOP=1",
    ]
    subprocess.run([*psql, "-f", DOCKER / "databases.sql"], env=os.environ | {"DGA_PASSWORD": PASSWORD}, check=True)
    environment = SERVICES["code"]["environment"]
    workspace = make_workspace(f'run_at = "00:00"\n{QUICK}', environment["DGA_DATABASE_URL"])
    here = {
        "PGHOST": "127.0.0.1",
        "PGPORT": own.port,
        "PGPASSWORD": PASSWORD,
        "DGA_RUN_LOGS": workspace.home / "run-logs",
    }
    for name, value in (
        environment | here | {"DGA_CODE_HOST": "127.0.0.1", "DGA_CODE_PORT": postgres.free_port()}
    ).items():
        monkeypatch.setenv(name, str(value))
    shutil.copytree(DOCKER, os.environ["DAGSTER_HOME"])
    yield Deployment(workspace, os.environ["DAGSTER_HOME"])
    workspace.close()
    own.remove()


def backfill_in_the_browser(url, first, last):
    with browsing(url) as ui:
        for graph in ("meters", "transformers"):
            names = [stage.name for stage in stages_of(graph)]
            ui.open(f"locations/dga_platform/jobs/{graph}_daily")
            # Which nodes are drawn depends on the zoom.
            ui.shows(f"View {len(names)} assets", re.compile(f"^({'|'.join(names)})$"))
        ui.materialise(first, last)
        ui.open("runs?view=BACKFILLS")
        ui.shows(re.compile("^(Success|Completed)$"))
        ui.open("assets/diagnoses?view=checks")
        ui.shows(re.compile(r"\d+ expectations hold"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.thorough
def test_the_services_catch_up_after_downtime_and_backfill_from_the_browser(deployment):
    workspace = deployment.workspace
    yesterday = workspace.today() - DAY
    load_simulation(workspace, units=3, days=60, last=yesterday)
    run_stages(workspace, yesterday - 3 * DAY)

    def days_ranked():
        return set(rows(workspace, "fleet_ranking").day) - {workspace.today()}

    def asset_runs():
        return [run for run in instance.get_runs() if run.job_name not in ("prompt", "upkeep")]

    with ExitStack() as services, dg.DagsterInstance.get() as instance:
        deployment.start(services, "code")
        deployment.start(services, "webserver")
        with ExitStack() as until_the_outage:
            deployment.start(until_the_outage, "daemon")
            [schedule] = wait_until(
                lambda: [s for s in instance.all_instigator_state() if s.name == "transformers_schedule"]
            )
        # As the daemon would have left it, had it stopped three days ago.
        stopped_at = time.time() - 3 * 86_400
        data = schedule.instigator_data._replace(start_timestamp=stopped_at, last_iteration_timestamp=stopped_at)
        instance.update_instigator_state(schedule.with_data(data))
        deployment.start(services, "daemon")
        [run] = wait_until(lambda: [run for run in asset_runs() if run.is_finished])
        assert run.is_success and run.tags["dagster/schedule_name"] == "transformers_schedule"
        assert days_ranked() == {yesterday - days * DAY for days in range(4)}

        backfill_in_the_browser(deployment.url, yesterday - 20 * DAY, yesterday - 16 * DAY)
        wait_until(lambda: [run.is_success for run in asset_runs()] == [True, True])
    assert days_ranked() == {yesterday - days * DAY for days in [*range(4), *range(16, 21)]}
    assert rows(workspace, "quality_results", day=yesterday - 18 * DAY).passed.agg(["size", "all"]).all()
    with closing(psycopg2.connect(user="dga", dbname="dagster")) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM runs WHERE pipeline_name = 'transformers_daily'")
        assert cursor.fetchone() == (2,)
