import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import requests

from dga_platform_tests.operations.processes import ROOT, started, wait_until
from dga_platform_tests.postgres import free_port


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("dga_platform", "sql"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_of_the_package_and_of_sql(wheel):
    source = wheel.parents[1]
    files = [
        path.relative_to(source).as_posix() for name in ("dga_platform", "sql") for path in (source / name).rglob("*.*")
    ]
    expected = {name if name.startswith("dga_platform") else f"dga_platform/{name}" for name in files}
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


@pytest.mark.clean_install
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_clean_install_runs_the_demo_and_the_ui(origin, wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip, dga = (tmp_path / "venv/bin" / name for name in ("pip", "dga"))
    subprocess.run([pip, "install", "--quiet", wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"], check=True)
    demo = subprocess.run([dga, "demo"], cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True)
    assert "Acetylene rose" in demo.stdout and (tmp_path / "dga-demo/reports/index.html").exists()

    port = free_port()

    def daemon_runs_the_schedules():
        query = "{ instance { daemonHealth { allDaemonStatuses { daemonType healthy } } } assetNodes { id } }"
        try:
            found = requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": query}).json()["data"]
        except requests.ConnectionError:
            return False
        daemons = found["instance"]["daemonHealth"]["allDaemonStatuses"]
        return found["assetNodes"] and {"daemonType": "SCHEDULER", "healthy": True} in daemons

    with started(dga, "ui", "--port", port, cwd=tmp_path, env=os.environ | {"DGA_HOME": "dga-demo"}):
        wait_until(daemon_runs_the_schedules)
