import numpy as np
import pytest

from dga_platform.forecasting import recipe
from dga_platform.forecasting.per_series import PaperLstm
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform_tests.forecasting.panels import cut, noisy, on_days, scored


def test_an_outlying_day_and_a_gap_are_filled_and_the_rest_is_kept():
    ppm = noisy(1, 100).ppm[0]
    ppm[40, 0], ppm[60:65] = 900, np.nan
    prepared = recipe.prepare(ppm)
    assert np.flatnonzero((prepared[:, :7] != ppm).any(axis=1)).tolist() == [40, 60, 61, 62, 63, 64]
    assert prepared[:, 0] == pytest.approx(np.full(100, 40), abs=4)
    assert prepared[:, 7] == pytest.approx(prepared[:, 1:5].sum(axis=1))


def test_scaling_takes_the_selected_gases_to_the_unit_range():
    ramp = np.arange(20.0)
    prepared = np.column_stack([10 + ramp, np.zeros(20), 100 - 2 * ramp, ramp % 2])
    scaling = recipe.Scaling.of(prepared, 2)
    assert scaling.inputs.tolist() == [2, 0]
    assert scaling.scale(prepared)[[0, -1]].tolist() == [[1, 0], [0, 1]]
    assert scaling.restore(np.array(0.5)) == 81
    assert recipe.Scaling.of(prepared, 1, select=False).scale(prepared)[0].tolist() == [0, 0, 1, 0]


def test_a_window_is_paired_with_later_days():
    windows, outcomes = recipe.pairs(np.arange(15.0)[:, None], [1, 7])
    assert windows[..., 0].tolist() == [[0, 1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6, 7]]
    assert outcomes.tolist() == [[7, 13], [8, 14]]


def test_the_published_lstm_learns_a_cycle_and_survives_storage():
    panel = noisy(1, 200)
    panel.ppm[0, :, 0] += 20 * np.sin(np.arange(200) * 2 * np.pi / 9)
    sizes = {("T0", "h2"): Hyperparameters(32, 16, 16, 40)}
    model = PaperLstm(sizes, only=sizes).fit(on_days(cut(panel, days=slice(150))))
    later = on_days(panel, slice(150, None))
    assert (scored(model, later).error_ratio < 0.4).all()
    np.testing.assert_array_equal(PaperLstm.from_bytes(model.to_bytes()).predict(later), model.predict(later))
