import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.errors import UserError
from dga_platform.forecasting.settings import Hyperparameters
from dga_platform.gases import ppm_columns
from dga_platform.imputation.rivals import RIVALS
from dga_platform.intake.settings import ReadOptions
from dga_platform.pipeline.inputs.imports import import_file, undo_import
from dga_platform.warehouse.tables.gaps import GAP_EVALUATIONS
from dga_platform.warehouse.tables.series import DAILY_GAS, IMPUTED_VALUES
from dga_platform_tests.imputation.series import START, day, gases, without
from dga_platform_tests.running import dga, run_stages


def send(workspace, name, units):
    frames = [
        pd.DataFrame(ppm, columns=ppm_columns())
        .assign(unit_id=unit_id, sampled_at=pd.date_range(START + pd.Timedelta(hours=12), periods=len(ppm)))
        .dropna(subset=ppm_columns(), how="all")
        for unit_id, ppm in units.items()
    ]
    pd.concat(frames).to_csv(workspace.home / name, index=False)
    import_file(workspace, "readings", workspace.home / name, ReadOptions(source="monitor"))


def fill(workspace, number):
    run_stages(workspace, day(number), until="imputed_values")
    return workspace.warehouse.read(sa.select(IMPUTED_VALUES).order_by(*IMPUTED_VALUES.primary_key))


@pytest.mark.mainly("postgresql")
def test_live_days_late_data_and_reruns_give_what_one_run_gives(any_workspace, make_workspace):
    ppm = gases(100)
    units = {
        "T/a": without(without(ppm, slice(40, 48)), slice(84, 88), 1),
        "T/b": 2 * ppm * gases(100, 1, walk=0) / ppm[0],
        "U": without(gases(100, 2), slice(78, 83)),
    }
    send(any_workspace, "first.csv", units | {"T/b": without(units["T/b"], slice(38, 50))})
    for number in (80, 85, 92):
        before = fill(any_workspace, number)
    assert "T/b" in set(before.unit_id)
    send(any_workspace, "late.csv", {"T/b": units["T/b"]})
    fill(any_workspace, 95)

    once = make_workspace()
    send(once, "all.csv", units)
    expected = fill(once, 95)
    assert expected.groupby("unit_id").size().to_dict() == {"T/a": 8 * 8 + 4 * 2, "U": 5 * 8}
    pd.testing.assert_frame_equal(fill(any_workspace, 85), expected)
    shown = any_workspace.warehouse.read(sa.select(DAILY_GAS).where(DAILY_GAS.c.is_imputed))
    assert len(shown) == len(expected)


def test_fills_go_when_their_readings_are_taken_back(workspace):
    assert fill(workspace, 10).empty
    send(workspace, "readings.csv", {"T": without(gases(60), slice(20, 22))})
    assert len(fill(workspace, 59)) == 16
    undo_import(workspace, "readings.csv")
    assert fill(workspace, 59).empty


def test_logging_a_degassing_withdraws_the_fill_across_it(workspace):
    send(workspace, "readings.csv", {"T": without(gases(60), slice(20, 25))})
    assert len(fill(workspace, 59)) == 40
    (workspace.home / "events.csv").write_text(f"unit_id,day,event\nT,{day(22):%F},degassing\n")
    import_file(workspace, "events", workspace.home / "events.csv", ReadOptions())
    assert fill(workspace, 59).empty


def test_a_dead_monitor_is_bridged_only_for_a_few_days(workspace):
    short, long = gases(80), gases(80, 1)
    short[40:43], long[40:55] = [0, 5, 0, 0, 0, 2, 600], [0, 5, 0, 0, 0, 2, 600]
    send(workspace, "readings.csv", {"short": short, "long": long})
    assert fill(workspace, 79).groupby("unit_id").day.nunique().to_dict() == {"short": 3}


def test_evaluate_gaps_prints_stores_and_draws(workspace, monkeypatch):
    monkeypatch.setattr("dga_platform.forecasting.unit_lstm.UnitLstm.default", Hyperparameters(8, 8, 64, 5))
    send(workspace, "readings.csv", {"$T^$/a": gases(295), "$T^$/b": gases(295) * gases(295, 1, walk=0) / 50})
    fill(workspace, 294)
    printed = dga("evaluate", "gaps", "--windows", 1, "--lstm-series", 1).stdout
    rows = workspace.warehouse.read(sa.select(GAP_EVALUATIONS))
    ratios = rows.pivot_table("error_ratio", "method", "test")
    assert set(ratios.index) == {"temporal BPMF", "left empty", *RIVALS}
    assert ratios.notna().sum().sort_values().tolist() == [7, 7, 7, 7, 7, 8]
    assert ratios.loc["straight line", "outage of 8 days"] == pytest.approx(1)
    assert ratios.loc["temporal BPMF", "one gas for 33 days"] < 0.7
    assert ratios["PCC-LSTM forecast"].nunique() > 4
    assert set(rows.method[rows.in_band.notna()]) == {"temporal BPMF"}
    assert all(name in printed for name in [*ratios.index, *ratios.columns])
    for name in ("gap_errors.png", "gap_examples.png"):
        assert (workspace.reports / "evaluation" / name).read_bytes().startswith(b"\x89PNG")


def test_evaluate_gaps_says_what_it_needs(workspace):
    with pytest.raises(UserError, match="dga run"):
        dga("evaluate", "gaps")
    fill(workspace, 5)
    with pytest.raises(UserError, match="no measured values to hide"):
        dga("evaluate", "gaps")
    send(workspace, "readings.csv", {"T": gases(30)})
    fill(workspace, 29)
    with pytest.raises(UserError, match="no measured values to hide"):
        dga("evaluate", "gaps")


@pytest.mark.parametrize(
    ("method", "expected"),
    [("forward fill", [1, 1, 1, 1, 4]), ("backward fill", [1, 1, 4, 4, 4]), ("straight line", [1, 1, 2, 3, 4])],
)
def test_the_simple_rivals_by_hand(method, expected):
    values = np.array([[np.nan, 1, np.nan, np.nan, 4], [np.nan] * 5]).T
    np.testing.assert_array_equal(RIVALS[method](values).T, [expected, [np.nan] * 5])
