"""What every forecaster promises, and what each is good for."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_platform.forecasting.baselines import NoChange, SmoothedTrend
from dga_platform.forecasting.blend import Blend, backtest_split, best_shares, widening
from dga_platform.forecasting.fleet import FleetDense, FleetLstm
from dga_platform.forecasting.fleet_network import TrainedLayers, changes, inputs_of
from dga_platform.forecasting.fleet_training import FleetNetwork
from dga_platform.forecasting.layers import load_weights
from dga_platform.forecasting.origins import Origins
from dga_platform.forecasting.per_series import PaperLstm
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform_tests.forecasting.panels import LEVELS, cut, noisy, on_days, panel_of, scored

TINY = Hyperparameters(4, 4, 64, 10)


@pytest.fixture(scope="module", params=["no_change", "smoothed_trend", "dense", "lstm", "published", "blend"])
def forecaster(request, blend):
    sizes = {("T0", "h2"): TINY, ("T1", "thc"): TINY}
    untrained = {
        "no_change": NoChange(),
        "smoothed_trend": SmoothedTrend(),
        "dense": FleetDense(TINY),
        "lstm": FleetLstm(TINY),
        "published": PaperLstm(sizes, only=sizes),
    }
    return untrained[request.param].fit(on_days(noisy(2, 100))) if request.param in untrained else blend


@pytest.mark.parametrize("model", [FleetDense, FleetLstm])
def test_the_layers_in_numpy_give_what_pytorch_trained(model):
    origins = on_days(noisy(2, 100))
    stored, inputs = model(TINY).fit(origins).weights, [each.astype(float) for each in inputs_of(origins)]
    network = FleetNetwork(inputs, TINY, recurrent=model.recurrent)
    load_weights(network, stored)
    expected = network.double()(*map(torch.tensor, inputs)).detach().numpy()
    assert expected.std() > 0.1
    np.testing.assert_allclose(changes(TrainedLayers(stored, recurrent=model.recurrent), *inputs), expected, atol=1e-9)


def test_later_days_change_nothing(forecaster):
    panel = noisy(2, 120, seed=1)
    live = forecaster.predict(on_days(cut(panel, days=slice(90)), 89))
    assert np.isfinite(live[0, 0]).all()
    np.testing.assert_array_equal(forecaster.predict(on_days(panel, 89)), live)


def test_other_transformers_change_nothing(forecaster):
    panel = noisy(130, 60, seed=1, unit_ids=["T0", "T0/b", *(f"U{number}" for number in range(128))])
    among = forecaster.predict(on_days(panel, -1))[:2]
    np.testing.assert_allclose(forecaster.predict(on_days(cut(panel, slice(2)), -1)), among, rtol=1e-12)


@settings(max_examples=8)
@given(st.integers(0, 99), st.integers(1, 70), st.sampled_from([0, 0.1, 1e3, 1e6]), st.floats(0, 0.9))
def test_quantiles_are_in_order_and_never_negative(forecaster, seed, days, size, missing):
    rng = np.random.default_rng(seed)
    ppm = size * rng.random((2, days, 7)) ** 8
    ppm[:, :-1][rng.random(ppm[:, :-1].shape) < missing] = np.nan
    forecast = forecaster.predict(on_days(panel_of(ppm), -1))
    assert forecast.shape == (2, 8, 4, 3)
    assert np.isfinite(forecast).all() or isinstance(forecaster, PaperLstm)
    assert not (forecast < 0).any() and not (np.diff(forecast) < 0).any()


def test_nothing_reaches_across_a_new_baseline(blend):
    panel = noisy(1, 150)
    panel.ppm[:, :100] *= 9
    panel.restarts[:, 100] = True
    alone = blend.predict(on_days(cut(panel, days=slice(100, None)), -1))
    np.testing.assert_array_equal(blend.predict(on_days(panel, -1)), alone)
    assert np.isnan(on_days(panel, 90).actual[0, 0]).tolist() == [False, False, True, True]


def test_the_blend_comes_near_the_best_possible_on_units_it_never_saw(blend):
    result = scored(blend, on_days(noisy(3, 200, seed=7), slice(100, None, 2)))
    assert (result.error_ratio < 0.8).all()
    assert result.in_band[1] == pytest.approx(0.8, abs=0.05)


def test_each_network_learns(blend):
    origins = on_days(noisy(2, 150, seed=7), slice(100, None))
    for name in ("fleet_dense", "fleet_lstm"):
        assert scored(blend.members[name], origins).error_ratio[1] < 0.82


@pytest.mark.parametrize(("walk", "slope", "most"), [(0, 0, 0.8), (0, 0.5, 0.8), (0.3, 0, 1.0), (3, 0, 1.03)])
def test_the_simple_model_on_60_days(walk, slope, most):
    origins = on_days(noisy(100, 90, walk=walk, slope=slope), 59)
    error = np.abs(SmoothedTrend().predict(origins)[..., 1] - origins.actual).mean(axis=(0, 1))
    assert (error / np.abs(origins.last[..., None] - origins.actual).mean(axis=(0, 1)) < most).all()


def test_a_rise_far_beyond_the_training_data_is_followed(blend):
    panel = noisy(1, 200)
    panel.ppm[0, 150:] += 20 * np.arange(50)[:, None]
    panel.latest[:] = panel.ppm
    origins = on_days(panel, -1)
    rise = blend.predict(origins)[0, :7, 1, 1] - origins.last[0, :7]
    assert rise == pytest.approx(np.full(7, 140), rel=0.6)


def test_a_step_is_neither_undone_nor_blown_up(blend):
    panel = panel_of(np.zeros((1, 200, 7)))
    panel.ppm[0, 190:] = panel.latest[0, 190:] = 50
    assert blend.predict(on_days(panel, -1))[0, :7, :2, 1] == pytest.approx(np.full((7, 2), 50), rel=0.25)


def test_training_is_repeatable_and_survives_storage():
    origins = on_days(noisy(3, 150), slice(None))
    one, other = (Blend(["fleet_lstm"], TINY).fit(origins) for _ in range(2))
    assert one.name == "fleet_lstm" and one.to_bytes() == other.to_bytes()
    np.testing.assert_array_equal(Blend.from_bytes(one.to_bytes()).predict(origins), one.predict(origins))


@pytest.mark.parametrize("panel", [noisy(1, 10), panel_of(np.full((1, 50, 7), np.nan)), panel_of(np.ones((0, 9, 7)))])
def test_too_little_history_leaves_the_simple_model(panel):
    fitted = Blend().fit(Origins.sample(panel, 1000))
    assert fitted.name == "smoothed_trend" and "too little history" in fitted.metrics["reason"]


def test_a_fleet_that_never_changes_is_forecast_not_to():
    origins = on_days(panel_of(np.tile(LEVELS, (3, 150, 1))))
    assert Blend().fit(origins).predict(origins)[-1, :7, :, 1] == pytest.approx(LEVELS[:, None].repeat(4, 1), abs=0.01)


def test_the_backtest_starts_after_every_training_outcome():
    earlier, later = backtest_split(on_days(noisy(1, 301)))
    assert (earlier.day.max() + 30, later.day.min(), later.day.max()) == (200, 200, 300)


def test_a_sample_is_bounded_and_keeps_sisters_together():
    origins = Origins.sample(noisy(4, 500, unit_ids=["A/1", "B/1", "A/2", "B/2"]), 400)
    assert 320 < len(origins) < 480
    assert set(origins.day[origins.unit == 0]) == set(origins.day[origins.unit == 2])


def test_the_better_candidate_wins_once_there_is_evidence():
    def shares(rows):
        forecasts = np.stack([np.zeros((rows, 3)), np.full((rows, 3), 0.1)])
        return best_shares(forecasts, np.zeros(rows), np.ones(rows), np.array([0.5, 0.5])).tolist()

    assert (shares(1), shares(10_000)) == ([0.5, 0.5], [1, 0])


def test_a_band_half_as_wide_as_it_should_be_is_doubled():
    actual = np.linspace(-10, 10, 100_001)
    assert widening(np.tile([-4.0, 0, 4], (len(actual), 1)), actual, 1) == pytest.approx(2, rel=0.01)
