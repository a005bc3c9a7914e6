"""Forecasts and countdowns while a simulated fault grows."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.forecasting.baselines import NoChange
from dga_platform.forecasting.blend import Blend
from dga_platform.forecasting.gassing import Gassing
from dga_platform.forecasting.gassing_backtest import against_a_line, calibrate, growing_outcomes
from dga_platform.forecasting.issuing import Forecasters, issue, selection_rows
from dga_platform.series.onset import FAULT_MIXES
from dga_platform.simulation.faults import SHAPES, Fault, with_faults
from dga_platform.simulation.stretches import calm_stretches
from dga_platform_tests.forecasting.panels import LEVELS, cut, on_days, panel_of

HOT_SPOT = FAULT_MIXES.loc["hot spot"].to_numpy()
LIMITS = pd.DataFrame({"unit_id": "T0", "gas": ["ch4", "c2h4"], "watch_ppm": [90, 50], "act_ppm": [150, 100]})


def calm(units=1, days=200):
    scatter, steps = np.random.default_rng(1).normal(size=(2, units, days, 7))
    return panel_of(LEVELS + [0.5, 0.5, 1, 0.4, 0.08, 2, 15] * (scatter + 0.2 * steps.cumsum(axis=1)))


def growing(shape, days, age, length=200):
    return with_faults(calm(days=length), {0: Fault(HOT_SPOT, length - age, days, shape)}, np.random.default_rng(0))


def issued(panel, forecasters=None):
    gases = LIMITS.assign(ppm=panel.ppm[0, -1, [1, 3]])
    forecasts, outlooks = issue(panel, 7, forecasters or Forecasters(Blend()), selection_rows(panel, 7), gases)
    return forecasts.set_index(["gas", "horizon_days"]).sort_index(), outlooks.iloc[0]


@pytest.mark.parametrize("age", [8, 25, 190])
@pytest.mark.parametrize(
    "forecasters", [Forecasters(Blend()), Forecasters(Blend(["no_change"])), Forecasters(Blend(), NoChange())]
)
def test_no_forecaster_understates_steady_growth(forecasters, age):
    ethylene = issued(growing("steady", 30, age), forecasters)[0].loc["c2h4"]
    truth = 20 + 100 / 30 * (age + ethylene.index - 0.5)
    assert ethylene.is_gassing.all() and set(ethylene.model) == {"fault_paths"}
    assert ethylene.p50_ppm.tolist() == pytest.approx(truth.tolist(), rel=0.15) and (ethylene.p90_ppm > truth).all()


def test_the_band_covers_stopping_and_speeding_up():
    month = issued(growing("steady", 30, 15))[0].loc["c2h4", 30]
    assert month.p10_ppm < 70 + 50 and month.p90_ppm > 70 + 150


def test_a_fault_that_has_stopped_is_not_forecast_to_go_on_or_to_fall_back():
    assert issued(growing("stopping", 20, 24))[0].p50_ppm["c2h4", 14] == pytest.approx(90, abs=4)


def test_the_band_starts_from_the_newest_reading():
    panel = calm()
    panel.counts[:], panel.ppm[0, -1, 4], panel.latest[0, -1, 4] = 6, 40, 48.7
    tomorrow = issued(panel)[0].loc["c2h2", 1]
    assert tomorrow.p10_ppm > 41 and tomorrow.p10_ppm < 48.7 < tomorrow.p50_ppm < 65 and tomorrow.p90_ppm > 55


def test_calm_gas_is_left_to_the_calm_forecaster():
    assert len(Gassing.of(on_days(calm(10), slice(100, None))).origin) == 0
    forecasts, outlook = issued(calm())
    assert not forecasts.is_gassing.any() and pd.isna(outlook.upper_gas) and outlook.chance_in_90_days == 0


def test_the_countdown_to_the_upper_limit_is_steady_while_the_next_limit_changes():
    panel = growing("steady", 30, 22)  # ethylene passes 50 ppm after 9 days, and 100 after 24
    outlooks = pd.DataFrame([issued(cut(panel, days=slice(178 + age)))[1] for age in range(6, 22)], range(6, 22))
    assert set(outlooks.upper_gas) == {"c2h4"} and outlooks.next_limit_ppm.nunique() > 1
    truth = 24.5 - outlooks.index
    # A young rise is doubted, which puts the limit a little late at first.
    assert (abs(outlooks.days_to_upper_limit - truth) <= 5).all()
    assert (outlooks.days_to_upper_limit.diff() <= 1)[1:].all()
    assert (outlooks.days_to_upper_limit_earliest <= truth + 0.5).all()
    chances = outlooks.filter(like="chance").to_numpy(float)
    assert (np.diff(chances) >= 0).all() and chances[0, 0] < 0.1 < 0.6 < chances[0, 1] and chances[-1, 0] > 0.8


def test_a_simulated_fault_has_the_size_that_it_says():
    for shape in SHAPES.keys() - {"stopping"}:
        fault = Fault(HOT_SPOT * 7, 5, 20, shape)
        assert fault.added_ppm(np.array([5, 25.0]))[:, 3] == pytest.approx([0, 100], abs=0.1)
        assert (np.diff(fault.size(np.linspace(0, 90, 400))) >= 0).all() and fault.leading_gas == "c2h4"


def test_the_bands_hold_on_faults_of_every_shape():
    stretches = calm_stretches(calm(30, 280), most=60)
    scores = against_a_line(growing_outcomes(stretches), "horizon_days")
    assert (scores.in_band > 0.65).all() and (scores.over_p90 < 0.25).all() and (scores.error_over_line < 1).all()
    assert 1 <= calibrate(stretches).widening < 2
    assert calibrate(calm_stretches(calm(2, 100), most=60)).widening == 1
