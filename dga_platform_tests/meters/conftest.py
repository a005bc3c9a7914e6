import pytest

from dga_platform_tests.running import dga


@pytest.fixture
def load(tmp_path):
    def load(frame, name="meters.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return dga("import", "meters", tmp_path / name).output

    return load
