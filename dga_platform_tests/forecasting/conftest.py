import pytest

from dga_platform.forecasting.blend import Blend
from dga_platform_tests.forecasting.panels import noisy, on_days


@pytest.fixture(scope="session")
def blend():
    return Blend().fit(on_days(noisy(2, 260, walk=0.1)))
