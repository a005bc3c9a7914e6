import numpy as np
import pandas as pd
import pytest

from dga_platform.gases import ppm_columns
from dga_platform.imputation.settling import Unfilled, fills_since
from dga_platform.series.history import History
from dga_platform_tests.imputation.series import START, day, gases, without


def versions(ppm):
    days = pd.date_range(START, periods=len(ppm))
    rows = pd.DataFrame(ppm, columns=ppm_columns())
    return rows.assign(unit_id="T", day=days, known_on=days, superseded_on=pd.NaT, trusted=1)


def revised(rows, number, on):
    """Day `number` turns out, on day `on`, to have been a spike."""
    blank = rows.iloc[[number]].assign(known_on=day(on), **dict.fromkeys(ppm_columns(), np.nan))
    return pd.concat([rows.assign(superseded_on=rows.superseded_on.mask(rows.day == day(number), day(on))), blank])


def fills(rows, start, horizon, kept=None, dead=()):
    kept = pd.DataFrame() if kept is None else kept[kept.settled_on < day(start)]
    dead_days = {"T": pd.DatetimeIndex([day(number) for number in dead]).to_numpy()}
    new = fills_since(Unfilled(History(["T"], rows), pd.Series({"T": day(start)}), day(horizon), kept, dead_days))
    return pd.concat([kept, new]).sort_values(["day", "gas"], ignore_index=True) if len(kept) else new


def test_day_by_day_equals_one_step_even_when_late_verdicts_move_a_gap():
    ppm = without(without(without(gases(75), slice(30, 34)), slice(38, 42), 1), slice(40, 56), 2)
    rows, kept = revised(revised(versions(ppm), 34, on=45), 25, on=27), None
    for number in range(24, 75, 2):
        kept = fills(rows, number - 1, number, kept)
    pd.testing.assert_frame_equal(kept, fills(rows, 0, 74))
    settled = kept[kept.gas == "h2"].set_index("day").settled_on
    assert settled.to_dict() == {day(25): day(36), **{day(n): day(44) for n in range(30, 34)}, day(34): day(45)}


def test_a_fill_is_provisional_until_it_settles():
    rows = versions(without(gases(80), slice(40, 45)))
    assert fills(rows, 0, 44).empty
    early, final = fills(rows, 0, 45), fills(rows, 0, 55)
    assert set(early.settled_on) == set(final.settled_on) == {day(55)}
    assert not early.ppm.equals(final.ppm)
    pd.testing.assert_frame_equal(final, fills(rows, 0, 79))


def test_total_hydrocarbons_wait_for_the_last_of_their_parts():
    ppm = without(without(without(gases(80), slice(30, 33), 1), slice(32, 50), 2), slice(60, 62), 0)
    ppm = without(without(ppm, slice(65, 67), 3), slice(65, None), 4)
    found = fills(versions(ppm), 0, 79).set_index(["gas", "day"])
    total = found.loc["thc"]
    assert total.settled_on.to_dict() == {day(number): day(43 if number < 32 else 60) for number in range(30, 50)}
    parts = found.xs(day(32), level="day").loc[["ch4", "c2h6"]]
    assert total.ppm[day(32)] == pytest.approx(parts.ppm.sum() + ppm[32, 3:5].sum(), abs=1e-3)
    assert (total.p90_ppm - total.ppm)[day(32)] == pytest.approx(np.hypot(*(parts.p90_ppm - parts.ppm)), abs=2e-3)


@pytest.mark.parametrize(("dead", "rows"), [(range(30, 37), 20 * 8), (range(30, 38), 0), (range(10, 30), 20 * 8)])
def test_a_gap_in_which_the_monitor_was_dead_for_over_a_week_stays_empty(dead, rows):
    assert len(fills(versions(without(gases(70), slice(30, 50))), 0, 69, dead=dead)) == rows
