"""Small, lopsided registers: nothing may fail, and every figure must make sense."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.meters.bad_batches import suspects
from dga_platform.meters.hazard import train_hazard
from dga_platform.meters.outlook import outlook, riskiest
from dga_platform.meters.peers import Peers
from dga_platform.meters.rates import recent_rates, survival
from dga_platform_tests.meters.registers import DAY, ONE, ago, register


def odd_rows(seed):
    random = np.random.default_rng(seed)
    count, quiet = random.choice([2, 6, 40]), random.choice([0, 0, 100, 3_000])
    started = random.choice([0, 1, 45, 400, 6_000, 45_000], count) + quiet
    ended = quiet + random.integers(np.minimum(started - quiet, random.choice([0, 50, 900])) + 1)
    is_over = np.r_[True, False, random.random(count - 2) < 0.6]
    is_failure = is_over & np.r_[True, random.random(count - 1) < 0.8]
    names = {
        name: random.choice(["a", "b", None], count)
        for name in ("manufacturer", "batch", "supply_office", "fault_type")
    }
    return pd.DataFrame(names, dtype="str").assign(
        started_on=ago(started),
        ended_on=ago(ended).where(is_over),
        reported_on=ago(random.integers(quiet, ended + 1)).where(is_failure & (random.random(count) < seed % 2)),
        is_failure=is_failure,
        meters=random.choice([1, 1, 30, 5_000], count),
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_every_figure_makes_sense(seed):
    known = register(odd_rows(seed))
    model, lives = train_hazard(known.on(DAY))[0], known.on(DAY + 20 * ONE)
    ahead, peers = outlook(lives, model), Peers(lives)
    said = ahead.forecasts
    assert model.is_usable and riskiest(lives, ahead, 5).chance_in_a_year.between(0, 1).all()
    assert said.expected_failures.between(0, said.in_service).all()
    assert said.p90_failures.between(said.p10_failures, said.in_service).all()
    totals = said.groupby(["horizon_days", "scope"]).expected_failures.sum().unstack()
    assert np.allclose(totals, totals[["fleet"]], atol=1e-4) and totals.fleet.is_monotonic_increasing
    batches, by_age = recent_rates(peers, 730)
    assert np.isfinite(batches.relative_rate).all() and np.isfinite(by_age.failures_per_meter_year).all()
    assert survival(peers).surviving.between(0, 1).all() and suspects(peers).p_value.between(0, 1).all()
