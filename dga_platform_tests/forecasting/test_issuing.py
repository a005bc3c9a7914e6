import numpy as np
import pandas as pd
import pytest

from dga_platform.forecasting import scores
from dga_platform.forecasting.blend import Blend
from dga_platform.forecasting.issuing import Forecasters, issue, selection_rows
from dga_platform_tests.forecasting.panels import cut, noisy


def forecast_rows(panel, silent_after_days, blend):
    limits = pd.DataFrame({"unit_id": panel.unit_ids, "gas": "h2", "ppm": 40, "watch_ppm": 80, "act_ppm": 200})
    return issue(panel, silent_after_days, Forecasters(blend), selection_rows(panel, silent_after_days), limits)[0]


def test_who_gets_which_forecast(blend):
    panel = noisy(6, 100, unit_ids=["usual", "late", "silent", "new", "hydrogen", "just degassed"])
    panel.ppm[1, -6:] = panel.ppm[2, -7:] = panel.ppm[3, :-5] = panel.ppm[4, -7:, 1:] = panel.ppm[5, -2:] = np.nan
    panel.restarts[5, -1] = True
    rows = forecast_rows(panel, 7, blend)
    assert rows.groupby(["unit_id", "model"]).size().to_dict() == {
        ("usual", "fleet_blend"): 32,
        ("late", "fleet_blend"): 32,
        ("new", "smoothed_trend"): 32,
        ("hydrogen", "fleet_blend"): 4,
    }
    assert rows.notna().all(axis=None)


def test_a_silent_fleet_gets_no_rows(blend):
    panel = noisy(2, 100)
    panel.ppm[:, -7:] = np.nan
    assert forecast_rows(panel, 7, blend).empty and selection_rows(panel, 7).empty


def test_an_old_value_is_forecast_further_ahead():
    panel = noisy(1, 106, slope=2)
    panel.ppm[0, 100:] = np.nan
    fresh, late = (
        forecast_rows(each, 7, Blend()).set_index("target_day") for each in (cut(panel, days=slice(100)), panel)
    )
    day = panel.days[-1] + pd.Timedelta(days=1)
    assert late.p50_ppm[day].tolist() == fresh.p50_ppm[day].tolist()
    assert (late.horizon_days[day] == 1).all() and (fresh.horizon_days[day] == 7).all()


def test_selected_inputs_are_named():
    panel = noisy(1, 100)
    panel.ppm[0, :, 5] = 500 - 2 * panel.ppm[0, :, 0]
    panel.ppm[0, :, 4] = 0
    rows = selection_rows(panel, 7).set_index("gas")
    assert rows.loc["h2", ["inputs", "weakest_r", "days_used"]].tolist() == ["co", 1, 100]
    assert rows.inputs[["c2h2", "co2"]].isna().all()


def test_scores_by_hand():
    rows = pd.DataFrame({"actual": [0.0, 10], "last": [2.0, 4], "p10": [0.0, 5], "p50": [1.0, 7], "p90": [2.0, 9]})
    found = scores.series_scores(rows.assign(unit_id="T", gas="h2", horizon_days=1)).iloc[0]
    # Pinball sums: 0 + 0.5 + 0.2 and 0.5 + 1.5 + 0.9. The true zero counts as 1 ppm in the percentage.
    expected = {"mape": 65, "rmse": 5**0.5, "error_ratio": 0.5, "pinball_ratio": 1.2 / 4, "in_band": 0.5}
    assert found[list(expected)].to_dict() == pytest.approx(expected)
