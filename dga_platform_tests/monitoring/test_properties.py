"""Properties of the status, on seeded random fleets run through the pipeline."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.gases import FAULT_GASES, ppm_columns
from dga_platform_tests.fleets import DAY, LAST, USUAL, lab, load, monitor, ramp, rows, stepped
from dga_platform_tests.running import run_stages

SERIOUS = dict(zip(FAULT_GASES, (200, 150, 175, 100, 10), strict=True))


def random_lab(name, rng):
    days_ago = np.cumsum(rng.choice([3, 30, 180, 400], rng.integers(1, 8)))[::-1]
    size = rng.choice([0, 0.3, 1, 5]) * np.linspace(rng.choice([0, 0.5, 1]), 1, len(days_ago))
    mix = {gas: level * rng.choice([0, 0.1, 1]) for gas, level in SERIOUS.items()}
    levels = {gas: ((USUAL[gas] + size * ppm) * rng.lognormal(0, 0.15, len(size))).round(1) for gas, ppm in mix.items()}
    return lab(name, days_ago, **levels).set_axis(days_ago.astype(float))


def random_monitor(name, rng):
    readings = monitor(name, 70, per_day=rng.integers(1, 4))
    rises = {gas: level * rng.choice([0, 0.3, 1, 4]) for gas, level in SERIOUS.items() if rng.random() < 0.5}
    return rng.choice([ramp, stepped])(readings, rng.choice([5, 15, 25, 40]), **rises)


def random_fleet(rng):
    return [
        *(random_lab(f"lab {n}", rng) for n in range(150)),
        *(random_monitor(f"monitor {n}", rng) for n in range(50)),
    ]


def statuses(workspace, units, day):
    load(workspace, "readings", *units)
    run_stages(workspace, day, until="diagnoses")
    return rows(workspace, "diagnoses", day=day).set_index("unit_id").status


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.mainly("0")
def test_more_of_a_fault_gas_never_lowers_a_status(make_workspace, seed):
    rng, plain, richer = np.random.default_rng(seed), make_workspace(), make_workspace()
    units = random_fleet(rng)

    def with_more(unit):
        gas = rng.choice(FAULT_GASES)
        newest = unit.index.min() + (0.1 if unit.source.iloc[0] == "lab" else rng.choice([0.1, 2, 6]))
        return stepped(unit, newest, **{gas: SERIOUS[gas] * rng.choice([0.05, 0.5, 3])})

    before, after = statuses(plain, units, LAST), statuses(richer, map(with_more, units), LAST)
    # More gas can make a bottle that had lost too much believable, and a believed bottle replaces the one before it.
    doubted = rows(plain, "suspect_samples").query("lifted_on.isna()").unit_id
    lowered = (after < before) & ~(before.index.isin(doubted) & (before < 3))
    assert {1, 2, 3} <= set(before) and (after > before).sum() > 30
    assert not lowered.any(), before.index[lowered]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.mainly("0")
def test_losing_or_blanking_later_readings_never_clears_an_act(make_workspace, seed):
    rng, whole, damaged = np.random.default_rng(seed), make_workspace(), make_workspace()
    units = random_fleet(rng)
    at_act = statuses(whole, units, LAST - 10 * DAY).loc[lambda status: status == 3].index
    still = statuses(whole, units, LAST)[at_act].loc[lambda status: status == 3].index

    def with_losses(unit):
        later = unit.index < (9.5 if unit.source.iloc[0] == "lab" else 10)
        blanked = later[:, None] & (rng.random((rng.choice([1, len(unit)]), 7)) < rng.choice([0.3, 0.8]))
        unit = unit.assign(**unit[ppm_columns()].mask(blanked))
        return unit[~(later & (rng.random(len(unit)) < rng.choice([0, 0.7, 1])))]

    after = statuses(damaged, map(with_losses, units), LAST)[still]
    assert len(still) > 30 and (after == 3).all(), after.index[after != 3]
    run_stages(damaged, LAST + 900 * DAY, until="diagnoses")
    years_later = rows(damaged, "diagnoses", day=LAST + 900 * DAY).set_index("unit_id").status
    pd.testing.assert_series_equal(years_later[still], after, check_dtype=False)
