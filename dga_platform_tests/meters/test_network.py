import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from dga_platform.errors import UserError
from dga_platform.meters.bif import bif_lines
from dga_platform.meters.factors import CATEGORY, FACTORS, FAULT, RUNNING, UNKNOWN, encode
from dga_platform.meters.learning import fault_shares, learn
from dga_platform.meters.network import Network
from dga_platform.meters.profiles import distance_from_pgmpy, top_faults
from dga_platform.meters.scores import score, split_by_time
from dga_platform.meters.settings import MeterSettings
from dga_platform.meters.smoothing import shrink


def failures_with_truth(count, seed=0):
    """Makers, their batches, the specification and age all shift the odds. Maker k is prone to fault k."""
    random = np.random.default_rng(seed)
    batch, specification, age = (random.integers(size, size=count) for size in (150, 3, 6))
    maker = batch % 3
    odds = 2 * np.eye(8)[maker] + random.normal(0, 0.7, (150, 8))[batch] + random.normal(0, 0.7, (3, 8))[specification]
    chances = softmax(odds + np.outer(age - 2.5, random.normal(0, 0.3, 8)), axis=1)
    fault = (chances.cumsum(axis=1) < random.random((count, 1))).sum(axis=1)
    columns = {
        "meter_id": np.arange(count),
        "failed_on": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(700, size=count), "D"),
        "manufacturer": [f"maker {each}" for each in maker],
        "batch": [f"B{each}" for each in batch],
        "specification": [f"spec {each}" for each in specification],
        "supply_office": [f"office {each}" for each in random.integers(4, size=count)],
        "running_time": np.array(RUNNING.labels)[age],
        FAULT: [f"type {each}" for each in fault],
        CATEGORY: [f"category {each // 2}" for each in fault],
    }
    return pd.DataFrame(columns).assign(communication=None, storage_time=None), chances


@pytest.fixture(scope="module")
def learned():
    failures, chances = failures_with_truth(20_000)
    return *learn(failures[:15_000], MeterSettings()), failures[15_000:], chances[15_000:]


def test_it_finds_the_true_causes_and_comes_close_to_the_best_possible(learned):
    network, metrics, later, chances = learned
    assert set(network.parents[FAULT]) == {"batch", "specification", "running_time"}
    assert "supply_office" not in network.relevant_factors
    ours = chances[np.arange(len(later)), network.predict(later)[FAULT].argmax(axis=1)]
    assert ours.mean() > 0.98 * chances.max(axis=1).mean()
    assert metrics["log_loss"] < metrics["candidates"][0]["log_loss"]


def test_a_new_batch_is_like_its_manufacturers_others(learned):
    profiles = pd.DataFrame({"manufacturer": ["maker 0", "maker 1", "maker 2", "new maker"], "batch": "new batch"})
    top = top_faults(learned[0], profiles)
    assert list(top.type_1[:3]) == ["type 0", "type 1", "type 2"]
    assert top.type_1_probability[:3].min() > 0.3 > top.type_1_probability[3]


def test_a_batch_with_one_odd_failure_stays_near_its_manufacturer():
    failures = failures_with_truth(6_000)[0]
    failures.loc[0, ["manufacturer", "batch", FAULT, CATEGORY]] = ["maker 1", "rare", "type 7", "category 3"]
    network = learn(failures, MeterSettings(max_parents=1))[0]
    assert top_faults(network, failures[:1]).type_1[0] == "type 1"
    assert max(map(len, network.parents.values())) == 1


def test_a_batch_that_fails_its_own_way_at_one_age_is_learned():
    failures = failures_with_truth(20_000)[0]
    failures["batch"] = "B" + (failures.batch.str[1:].astype(int) % 6).astype(str)
    odd = (failures.batch == "B0") & (failures.running_time == RUNNING.labels[2])
    failures.loc[odd, [FAULT, CATEGORY]] = ["type 7", "category 3"]
    top = top_faults(learn(failures, MeterSettings())[0], failures[odd][:1]).iloc[0]
    assert (top.type_1, top.type_1_probability > 0.7) == ("type 7", True)


def test_predictions_equal_pgmpy_whichever_factors_are_unknown(learned):
    network, _, later, _ = learned
    profiles = later[list(FACTORS)][:40]
    assert distance_from_pgmpy(network, profiles.mask(np.random.default_rng(0).random(profiles.shape) < 0.4)) < 1e-12


@given(st.integers(0, 10_000))
def test_predictions_equal_pgmpy_on_any_graph(seed):
    random = np.random.default_rng(seed)
    order = list(random.permutation([*FACTORS[:5], FAULT]).tolist())
    states = {node: tuple("abc"[: random.integers(1, 4)]) for node in order}
    parents = {node: tuple(each for each in order[:at] if random.random() < 0.5) for at, node in enumerate(order)}
    shapes = {node: [len(states[each]) for each in parents[node]] for node in order}
    tables = {node: random.dirichlet(np.ones(len(states[node])), shapes[node]) for node in order}
    profiles = pd.DataFrame({node: random.choice(["a", "b", "unseen"], 6) for node in FACTORS[:5]})
    assert distance_from_pgmpy(Network(states, parents, tables, {}), profiles) < 1e-12


def test_a_stored_network_predicts_the_same(learned):
    network, _, later, _ = learned
    again = Network.from_bytes(network.to_bytes())
    assert np.array_equal(again.predict(later)[CATEGORY], network.predict(later)[CATEGORY])
    assert again.support[FAULT].sum() == 15_000


def test_bif_holds_awkward_names():
    from pgmpy.readwrite import BIFReader

    names = ("a, b", "a; b", "variable {x}", "table", "probability (", "电池 // 欠压", "default")
    table = np.random.default_rng(0).dirichlet(np.full(7, 0.1), 7)
    network = Network(
        {"batch": names, FAULT: names}, {"batch": (), FAULT: ("batch",)}, {"batch": table[0], FAULT: table}, {}
    )
    read = BIFReader(string="".join(bif_lines(network))).get_model()
    assert list(read.edges) == [("batch", FAULT)]
    assert pytest.approx(table) == read.get_cpds(FAULT).values.T


def test_bif_holds_a_table_with_several_parents(learned):
    from pgmpy.readwrite import BIFReader

    read = BIFReader(string="".join(bif_lines(learned[0]))).get_model().get_cpds(FAULT)
    assert tuple(read.variables[1:]) == learned[0].parents[FAULT]
    assert np.allclose(np.moveaxis(read.values, 0, -1), learned[0].tables[FAULT], rtol=1e-9, atol=0)


def test_shrinking_trusts_the_prior_only_as_far_as_the_counts_bear_it_out():
    even = np.array([0.5, 0.5])
    assert shrink(np.array([[6, 4], [4, 6], [0, 0]]), even) == pytest.approx(np.full((3, 2), 0.5), abs=1e-3)
    assert shrink(np.array([[9, 0], [0, 9], [0, 0]]), even) == pytest.approx(np.array([[1, 0], [0, 1], even]), abs=1e-2)


def test_a_band_beyond_those_seen_counts_as_the_nearest():
    asked = pd.DataFrame({"running_time": ["0-0.5 years", "1-1.5 years", "15+ years", None, ""]})
    assert list(encode(asked, {"running_time": RUNNING.labels[1:4]})["running_time"]) == [0, 1, 2, UNKNOWN, UNKNOWN]


def test_a_level_with_fewer_than_three_faults_has_fewer_ranks():
    failures = failures_with_truth(4)[0].assign(fault_type=["a", "a", "a", "b"], fault_category=None)
    top = top_faults(fault_shares(failures), failures[:1]).iloc[0]
    assert (top.type_1, top.type_2, top.type_3, top.category_1) == ("a", "b", None, None)
    assert top.type_1_probability == pytest.approx(4 / 6)


@pytest.mark.parametrize("flat", [dict.fromkeys(FACTORS), {FAULT: "type 1", CATEGORY: "category 0"}])
def test_no_factor_or_a_single_fault_gives_the_commonest(flat):
    failures = failures_with_truth(300)[0].assign(**flat)
    top = top_faults(learn(failures, MeterSettings())[0], failures)
    assert set(top.type_1) == {failures[FAULT].mode()[0]}


def test_a_factor_that_is_often_blank_costs_no_other_factor_its_records():
    failures = failures_with_truth(4_000)[0]
    failures.loc[1_000:, "supply_office"] = failures.loc[:400, "specification"] = None
    network = learn(failures, MeterSettings())[0]
    assert "supply_office" not in network.states
    assert network.support["manufacturer"] == 4_000


def test_free_text_faults_are_refused():
    failures = failures_with_truth(600)[0].assign(fault_type=[f"note {each}" for each in range(600)])
    with pytest.raises(UserError, match="limit is 500"):
        learn(failures, MeterSettings())


def test_scores_by_hand():
    chances = np.tile([0.4, 0.3, 0.2, 0.1], (4, 1))
    expected = {"top_1": 0.25, "top_3": 0.5, "log_loss": -np.log([0.4, 0.2, 0.1, 1e-6]).mean()}
    assert score(chances, np.array([0, 2, 3, UNKNOWN])) == pytest.approx(expected)


def test_the_split_holds_out_the_newest_failures():
    earlier, later = split_by_time(failures_with_truth(200)[0])
    assert (len(earlier), len(later)) == (170, 30)
    assert earlier.failed_on.max() <= later.failed_on.min()
