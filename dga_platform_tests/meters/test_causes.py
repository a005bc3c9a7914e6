import numpy as np
import pandas as pd
import pytest

from dga_platform.meters.causes import information, mutual_information, standouts
from dga_platform.meters.factors import RUNNING


def test_exclusive_or_tells_nothing_alone_and_one_bit_given_the_other():
    first, second = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    assert mutual_information(first, first ^ second, np.zeros(4, int)) == pytest.approx(0)
    assert mutual_information(first, first ^ second, second) == pytest.approx(1)


def failures(batch, fault, age=0):
    columns = {"batch": batch.astype(str), "manufacturer": (batch % 2).astype(str), "fault_type": fault.astype(str)}
    blank = dict.fromkeys(["supply_office", "specification", "communication", "storage_time", "fault_category"])
    return pd.DataFrame(columns | blank).assign(running_time=np.array(RUNNING.labels)[age])


def test_a_batch_adds_only_chance_to_the_manufacturer_that_decides_the_fault():
    random = np.random.default_rng(0)
    batch = random.integers(100, size=4000)
    found = information(failures(batch, 2 * (batch % 2) + random.integers(2, size=4000)))
    found = found[found.about == "fault_type"].fillna({"given": ""}).set_index(["factor", "given"])
    assert found.bits["manufacturer", ""] == pytest.approx(1, abs=0.01)
    assert found.bits["batch", "manufacturer"] > 0.01
    assert found.bits["batch", "manufacturer"] == pytest.approx(found.chance_bits["batch", "manufacturer"], rel=0.4)


def test_a_planted_batch_stands_out_and_a_merely_old_one_does_not():
    random = np.random.default_rng(0)
    batch, age = random.integers(40, size=8000), random.integers(2, size=8000)
    age[batch == 5] = 1
    fault = np.where((age == 1) & (random.random(8000) < 0.6), 0, random.integers(5, size=8000))
    fault[(batch == 7) & (random.random(8000) < 0.4)] = 3
    found = standouts(failures(batch, fault, age))
    assert found[["factor", "name", "fault", "support"]].values.tolist() == [["batch", "7", "3", (batch == 7).sum()]]
