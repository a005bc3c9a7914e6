import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from dga_platform.meters.bad_batches import chance_of_so_many, suspects
from dga_platform.meters.batch_alarms import batch_alarm_updates
from dga_platform.meters.peers import Peers
from dga_platform.meters.rates import recent_rates
from dga_platform.simulation.meters import simulate_bad_batch, simulate_meters
from dga_platform_tests.meters.registers import DAY, ONE, ago, drawn, of_records, register

SOUND = of_records(simulate_meters(20_000, DAY, defect_share=0))
BAD = of_records(simulate_bad_batch(ago(20), DAY))


def standing_out(*frames, day=DAY):
    return suspects(Peers(register(*frames).on(day))).query("stands_out").set_index("batch")


@pytest.mark.parametrize(
    "others",
    [
        SOUND,
        SOUND[SOUND.started_on < ago(730)],
        SOUND[(SOUND.started_on < ago(1_500)) & ~(SOUND.ended_on < ago(700))],
        SOUND[SOUND.batch.isin(["B0001", "B0002", "B0003"])],
        pd.concat([SOUND[:5_000], of_records(simulate_bad_batch(ago(600), DAY, name="earlier"))]),
    ],
    ids=["a fleet", "no other young batch", "no record of the others' youth", "three others", "an earlier bad one"],
)
def test_a_bad_batch_is_flagged_within_20_days_with_its_fault_and_ranks_first(others):
    found = standing_out(others, BAD)
    failures = BAD.is_failure.sum()
    assert found[["fault_type", "failures", "in_service"]].to_dict("index") == {
        "B9001": {"fault_type": "stuck relay", "failures": failures, "in_service": 400 - failures}
    }
    rates = recent_rates(Peers(register(others, BAD).on(DAY)), 365)[0]
    assert rates.batch[rates.relative_rate.idxmax()] == "B9001"


def test_a_fleet_of_1500_sound_batches_raises_few_alarms():
    fleet = register(of_records(simulate_meters(600_000, DAY, seed=2, defect_share=0)))
    found = pd.concat(suspects(Peers(fleet.on(day))) for day in pd.date_range(end=DAY, periods=12, freq="30D"))
    assert found.batch[found.stands_out].nunique() <= 3 < found.batch.nunique()


def test_one_rare_fault_stands_out_though_the_batchs_rate_is_ordinary():
    random = np.random.default_rng(0)
    rows = pd.concat(
        [drawn(random.exponential(4_000, 2_000), 900, f"B{each}") for each in range(20)], ignore_index=True
    )
    rows.loc[rows[(rows.batch == "B7") & rows.ended_on.between(ago(60), DAY)].index[:12], "fault_type"] = "fire"
    assert standing_out(rows).fault_type.to_dict() == {"B7": "fire"}


def test_failures_of_every_kind_raise_an_alarm_that_names_no_fault():
    mixed = BAD.assign(fault_type=np.resize(SOUND.fault_type.dropna().unique(), len(BAD)))
    assert standing_out(SOUND, mixed).fault_type.isna().to_dict() == {"B9001": True}


def test_a_storm_that_strikes_every_batch_blames_none():
    struck = SOUND.assign(is_hit=SOUND.ended_on.isna() & (SOUND.started_on < ago(5)) & (SOUND.index % 25 == 0))
    struck.loc[struck.is_hit, ["ended_on", "is_failure", "fault_type"]] = ago(5), True, "dead port"
    assert standing_out(struck).empty


def test_a_lone_batch_is_not_compared_with_itself():
    assert standing_out(BAD).empty


def test_records_that_stop_do_not_clear_a_batch():
    assert list(standing_out(SOUND, BAD, day=DAY + 500 * ONE).index) == ["B9001"]


@pytest.mark.parametrize(("seen", "due", "spread"), [(5, 0.1, 0.1), (12, 0.3, 0.9), (300, 60, 0.3)])
def test_the_chance_equals_the_integral_over_the_mean(seen, due, spread):
    def weighted(score):
        return stats.poisson.sf(seen - 1, due * np.exp(spread * score)) * stats.norm.pdf(score)

    exact = integrate.quad(weighted, -12, 12, epsabs=0, points=range(-3, 9))[0]
    assert chance_of_so_many(*np.array([[seen], [due], [spread]]))[0] == pytest.approx(exact, rel=0.01)


def test_an_alarm_opens_worsens_on_doubling_holds_while_suspect_and_closes():
    days = pd.date_range(DAY, periods=6)
    tested = pd.DataFrame(
        {"day": days[:5], "failures": [6, 10, 19, 20, 45], "stands_out": [False, True, True, True, False]}
    )
    tested = tested.assign(
        batch="A", failures_in_year=tested.failures, window_days=30, expected=0.5, in_service=9, fault_type=None
    )
    updates = batch_alarm_updates(days, tested, pd.DataFrame())
    assert dict(zip(updates.change, updates.day, strict=True)) == {
        "opened": days[1],
        "worsened": days[3],
        "closed": days[5],
    }
