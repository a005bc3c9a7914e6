import os

import pytest
from hypothesis import settings

from dga_platform.pipeline.notices import outbox
from dga_platform.process import spare_the_collector
from dga_platform.workspace import Workspace
from dga_platform_tests import postgres
from dga_platform_tests.listener import listening

spare_the_collector()
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The slowest folders go first, so that the workers end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("operations", "notices"))
    for item in items:
        if (mainly := item.get_closest_marker("mainly")) and item.callspec.id not in mainly.args:
            item.add_marker("thorough")


@pytest.fixture(autouse=True, scope="session")
def _no_real_workspace():
    for name in ("DGA_HOME", "DGA_DATABASE_URL", "DAGSTER_HOME"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def cluster():
    if not postgres.binaries() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    started = postgres.Cluster()
    yield started
    started.remove()


@pytest.fixture
def make_workspace(tmp_path, monkeypatch):
    """Makes an empty workspace with the given dga.toml, and points `dga` at it."""
    made = []

    def make(toml="", url=None):
        home = tmp_path / f"home-{len(made)}"
        home.mkdir()
        (home / "dga.toml").write_text(toml)
        monkeypatch.setenv("DGA_HOME", str(home))
        monkeypatch.setenv("DGA_DATABASE_URL", url or "")
        monkeypatch.setenv("DAGSTER_HOME", str(home / "dagster"))
        made.append(Workspace(home, url))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def workspace(make_workspace):
    return make_workspace()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("cluster").new_database() if request.param == "postgresql" else None


@pytest.fixture
def any_workspace(make_workspace, database_url):
    """An empty workspace on each database in turn."""
    return make_workspace(url=database_url)


@pytest.fixture
def webhook(monkeypatch):
    monkeypatch.setattr(outbox, "SECONDS_BETWEEN_MESSAGES", 0)
    with listening() as server:
        yield server
