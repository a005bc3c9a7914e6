import numpy as np
import pytest

from dga_platform.imputation.conjugate import PRIOR_ROWS, draw_gaussian, draw_gaussian_wishart
from dga_platform.imputation.paper import paper_bpmf
from dga_platform.imputation.smoother import Walk, smooth
from dga_platform.imputation.temporal import Effort, fit_walk
from dga_platform_tests.imputation.series import gases, without


def test_gaussian_draws_have_the_stated_law():
    precision, linear, draws = np.array([[4.0, 1, 0.5], [1, 3, -1], [0.5, -1, 2]]), np.array([1.0, -2, 3]), 40_000
    [drawn] = draw_gaussian(
        np.tile(precision[None, ..., None], draws), np.tile(linear[None, :, None], draws), np.random.default_rng(0)
    )
    assert drawn.mean(axis=1) == pytest.approx(np.linalg.solve(precision, linear), abs=0.02)
    assert np.cov(drawn) == pytest.approx(np.linalg.inv(precision), abs=0.02)


def test_gaussian_wishart_draws_follow_the_textbook_posterior():
    rng = np.random.default_rng(0)
    rows = np.array([[1.0, 2, 3, 2, 1, 3], [0, 2, 2, 1, 1, 0]])
    count, centre = 6, rows.mean(axis=1)
    weight = PRIOR_ROWS + count
    scatter = 2 * np.eye(2) + count * np.cov(rows, bias=True) + PRIOR_ROWS * count / weight * np.outer(centre, centre)
    draws = [draw_gaussian_wishart(rows[None], rng) for _ in range(4000)]
    means, precisions = (np.concatenate(each) for each in zip(*draws, strict=True))
    assert precisions.mean(axis=0) == pytest.approx((2 + count) * np.linalg.inv(scatter), rel=0.05)
    assert means.mean(axis=0) == pytest.approx(count * centre / weight, abs=0.03)
    assert np.cov(means.T) == pytest.approx(scatter / (2 + count - 3) / weight, rel=0.15)


def test_one_missing_day_by_hand():
    # The level midway has the variance (step + noise) / 2, and the reading adds its own noise.
    mean, deviation = smooth(np.array([[[2.0], [np.nan], [6.0]]]), Walk(np.array([[[3.0]]]), np.array([[[1.0]]])))
    assert mean.ravel() == pytest.approx([2, 4, 6])
    assert deviation.ravel() == pytest.approx([0, np.sqrt(3), 0])


def test_the_smoother_equals_dense_gaussian_conditioning():
    rng, days = np.random.default_rng(1), 12
    step, noise = (root @ root.T + 0.1 * np.eye(3) for root in rng.normal(size=(2, 3, 3)))
    values = np.where(rng.random((days, 3)) < 0.4, np.nan, rng.normal(size=(days, 3)))
    values[5:7] = np.nan
    elapsed = np.minimum.outer(np.arange(days), np.arange(days))
    covariance = np.kron(elapsed + 1e7, step) + np.kron(np.eye(days), noise)
    known = ~np.isnan(values.ravel())
    gain = np.linalg.solve(covariance[known][:, known], covariance[known]).T
    mean, deviation = smooth(values[None], Walk(step[None], noise[None]))
    assert mean.ravel() == pytest.approx(gain @ values.ravel()[known], abs=1e-4)
    assert deviation.ravel() ** 2 == pytest.approx(np.diag(covariance - gain @ covariance[known]), abs=1e-4)


@pytest.mark.parametrize("spacing", [1, 4])
def test_the_chain_recovers_daily_steps_and_noise(spacing):
    rng, count = np.random.default_rng(2), 1500
    step, noise = np.array([[1, -0.7], [-0.7, 1]]), np.array([[4, 3], [3, 9]])
    rows = rng.multivariate_normal([0, 0], step * spacing, count).cumsum(axis=0)
    rows += rng.multivariate_normal([0, 0], noise, count)
    found = fit_walk(rows[None], spacing * np.arange(count)[None], Effort(count, 2, 2, burn_in=100, sweeps=200))
    assert found.step[0] == pytest.approx(step, rel=0.25)
    assert found.noise[0] == pytest.approx(noise, rel=0.25)


def test_published_bpmf_reads_a_gas_from_the_others_but_gives_an_outage_the_mean():
    truth = gases(200, walk=0.02, noise=0.001)
    cut = without(without(truth, slice(20, 40), 0), slice(150, 160))
    cut[:, 4] = np.nan
    filled = paper_bpmf(cut, sweeps=300)
    assert filled[20:40, 0] == pytest.approx(truth[20:40, 0], rel=0.02)
    assert filled[150:160, 5] == pytest.approx(np.nanmean(cut[:, 5]), rel=0.03)
    assert np.isnan(filled[:, 4]).all()
    assert (filled == cut)[~np.isnan(cut)].all()
    batch = paper_bpmf(np.stack([without(truth, slice(5)), cut]), sweeps=300)
    np.testing.assert_allclose(batch[1], filled, rtol=1e-6)
