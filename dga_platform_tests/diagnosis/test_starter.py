import numpy as np
import pytest

from dga_platform.diagnosis.bounds import allowed_faults
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.families import likeliest
from dga_platform.diagnosis.features import as_ppm, as_samples
from dga_platform.diagnosis.starter import PARAMETERS, Starter, shipped_starter
from dga_platform.diagnosis.starter_fitting import fit_starter
from dga_platform.diagnosis.votes import soft_votes, standard_errors
from dga_platform.gases import FAULTS
from dga_platform_tests.diagnosis.simulated import TYPICAL, simulated_cases


def gases(*rows):
    return as_samples(np.array(rows, float))


@pytest.mark.parametrize(
    ("ppm", "allowed"),
    [
        ((100, 400, 1200, 100, 0), "T1"),
        ((100, 400, 100, 1200, 10), "T2 T3"),
        ((100, 400, 300, 200, 0), "T1 T2"),
        ((100, 400, 100, 1200, 30), "D1 D2 DT T2 T3"),
        ((500, 150, 20, 300, 300), "D1 D2 DT"),
        ((900, 0, 0, 0, 0), "PD"),
        ((900, 5, 1, 0, 4), "PD D1 D2 DT T1"),
        ((9, 2, 0, 0, 1.9), "PD T1"),
        ((np.nan, 50, np.nan, 1, 0), "PD T1"),
        ((2, 0.5, 0.5, 0.5, 0), ""),
    ],
)
def test_the_bounds_by_hand(ppm, allowed):
    assert " ".join(np.array(FAULTS)[allowed_faults(gases(ppm))[0]]) == allowed


def test_the_errors_are_standard_and_uncorrelated():
    np.testing.assert_allclose(standard_errors().mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(np.cov(standard_errors().T, bias=True), np.eye(5), atol=1e-12)


def test_votes_are_split_on_a_boundary_whole_inside_a_zone_and_invent_no_acetylene():
    on_the_line, inside, traces = soft_votes(gases((50, 500, 90, 500, 0), TYPICAL["T3"], (0, 2, 0, 1, 1.9))).triangle
    assert dict(zip(FAULTS, on_the_line, strict=True)) == dict.fromkeys(FAULTS, 0) | {"T2": 0.5, "T3": 0.5}
    assert inside[FAULTS.index("T3")] == 1
    assert not traces[np.isin(FAULTS, ["D1", "D2", "DT"])].any()


def test_the_shipped_file_is_small_plain_text_with_its_credit():
    text = PARAMETERS.read_text(encoding="utf-8")
    assert Starter.from_json(text).to_json() == text and len(text) < 20_000
    assert "Lcoy2004" in shipped_starter().credit and "Apache-2.0" in shipped_starter().credit


def test_a_starter_can_be_fitted_and_its_networks_name_new_cases():
    faults = ("PD", "D1", "D2", "T1", "T2", "T3")
    starter = fit_starter(Cases.from_frame(simulated_cases(10, ("N", *faults)).replace({"T1": "T1/T2", "T2": "T1/T2"})))
    new = simulated_cases(5, faults, seed=1, blur=0.1)
    named = likeliest(Starter.from_json(starter.to_json()).by_networks(as_ppm(new), np.ones(len(FAULTS), bool)))
    assert np.array(FAULTS)[named].tolist() == new.fault.tolist()
    assert starter.no_fault_by_status[0] > 0.8 and starter.no_fault_by_status[2] == round(1 / 62, 5)
