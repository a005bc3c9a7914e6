import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.imputation.filling import fill_panel
from dga_platform.imputation.gaps import LONGEST_GAP_DAYS, SETTLING_DAYS, Gap, find_gaps
from dga_platform_tests.imputation.series import gases, panel_of, without

GAP = slice(130, 160)


def against_a_line(truth, filled):
    line = np.linspace(truth[:, GAP.start - 1], truth[:, GAP.stop], 32, axis=1)[:, 1:-1]
    return np.abs(filled[:, GAP] / truth[:, GAP] - 1).mean() / np.abs(line / truth[:, GAP] - 1).mean()


def test_only_closed_gaps_within_a_baseline_count():
    ppm = gases(60)
    for days, columns in [(slice(3), 0), (slice(10, 12), slice(2)), (slice(11, 12), 2), (slice(30, 33), 3)]:
        ppm = without(ppm, days, columns)
    ppm = without(ppm, slice(55, None))
    expected = {Gap(0, 10, 12, (0, 1)), Gap(0, 11, 12, (2,))}
    for restart in (30, 33):
        assert set(find_gaps(panel_of(ppm, restarts=[(0, restart)]))) == expected
    for restart in (29, 34):
        assert set(find_gaps(panel_of(ppm, restarts=[(0, restart)]))) == expected | {Gap(0, 30, 33, (3,))}


@pytest.mark.parametrize(("length", "filled"), [(LONGEST_GAP_DAYS, LONGEST_GAP_DAYS), (LONGEST_GAP_DAYS + 1, 0)])
def test_the_longest_gap(length, filled):
    ppm = without(gases(200), slice(40, 40 + length))
    assert np.isfinite(fill_panel(panel_of(ppm))[0, 0, :, 0]).sum() == filled


def test_outages_beat_a_line_and_their_bands_hold_80_percent():
    truth = np.stack([gases(180, seed, walk=0.001) for seed in range(40)])
    best, low, high = fill_panel(panel_of(without(truth, GAP)))
    assert against_a_line(truth, best) < 0.92
    assert 0.75 < ((low <= truth) & (truth <= high))[:, GAP].mean() < 0.87


def test_a_lost_gas_follows_the_others():
    truth = np.stack([gases(180, seed, walk=0.01, noise=0.002) for seed in range(6)])
    best = fill_panel(panel_of(without(truth, GAP, 0)))[0]
    assert against_a_line(truth[..., :1], best[..., :1]) < 0.3


def test_a_lost_phase_follows_its_sister_and_no_stranger():
    truth = gases(180, walk=0.01, noise=0.001)
    ppm = [without(truth, GAP), 2 * truth * gases(180, 1, walk=0, noise=0.001) / truth[0]]
    assert against_a_line(truth[None], fill_panel(panel_of(ppm, ["T/a", "T/b"]))[0, :1]) < 0.3
    alone = fill_panel(panel_of(ppm[0]))[:, 0]
    np.testing.assert_array_equal(fill_panel(panel_of(ppm, ["T/a", "U/b"]))[:, 0], alone)
    np.testing.assert_array_equal(fill_panel(panel_of(ppm, ["T/a", "T/b"], restarts=[(1, 140)]))[:, 0], alone)


def test_a_fill_ignores_the_rest_of_the_batch_other_baselines_and_days_after_it_settles():
    ppm = without(without(gases(220), GAP, 1), slice(100, 104))
    alone = fill_panel(panel_of(ppm, restarts=[(0, 20)]))[:, 0]
    altered = ppm.copy()
    altered[:20] *= 5
    altered[GAP.stop + SETTLING_DAYS + 1 :] *= 3
    crowd = [ppm * gases(220, seed) / 50 for seed in range(5)]
    np.testing.assert_array_equal(fill_panel(panel_of([*crowd, altered], restarts=[(slice(None), 20)]))[:, -1], alone)


def test_an_arc_just_after_a_gap_is_not_smoothed_back_into_it():
    ppm = without(gases(180, walk=0), GAP)
    ppm[GAP.stop + 1 :, 4] += 40
    assert fill_panel(panel_of(ppm))[0, 0, GAP, 4] == pytest.approx(10, abs=0.2)


def test_a_gas_measured_in_tenths_is_filled_in_tenths_and_zero_stays_zero():
    ppm = without(gases(180).round(1), GAP)
    ppm[:, 4] *= 0
    filled = fill_panel(panel_of(ppm))[:, 0, GAP]
    np.testing.assert_array_equal(filled[0], filled[0].round(1))
    assert (filled[..., 4] == 0).all()


@given(
    seed=st.integers(0, 1000),
    days=st.integers(3, 24),
    missing=st.floats(0, 0.8),
    values=st.lists(st.sampled_from([0, 0.01, 0.1, 7.0, 1e3, 1e6]), min_size=1, max_size=3),
)
def test_any_series_gets_ordered_finite_estimates_in_exactly_its_closed_gaps(seed, days, missing, values):
    rng = np.random.default_rng(seed)
    ppm = np.where(rng.random((2, days, 7)) < missing, np.nan, rng.choice(values, (2, days, 7)))
    ppm[..., 3:] = np.nan
    best, low, high = fill_panel(panel_of(ppm, ["T/a", "T/b"]))
    known = ~np.isnan(ppm)
    closed = ~known & (known.cumsum(axis=1) > 0) & (known[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    np.testing.assert_array_equal(np.isfinite(best + low + high), closed)
    assert ((low >= 0) & (low <= best) & (best <= high) & (high <= 1e6))[closed].all()
