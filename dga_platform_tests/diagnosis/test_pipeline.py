import io
import json

import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.diagnosis import training
from dga_platform.diagnosis.papers import PAPER_MODELS
from dga_platform.diagnosis.verdict import diagnose
from dga_platform.errors import UserError
from dga_platform.pipeline.transformers import fault_model
from dga_platform.pipeline.transformers.fault_model import load_diagnoser
from dga_platform.warehouse.registry import load_model
from dga_platform.warehouse.tables.cases import DIAGNOSIS_EVALUATIONS
from dga_platform.warehouse.tables.intake import FAULT_CASES
from dga_platform.warehouse.tables.operations import MODELS, QUALITY_RESULTS, QUARANTINED_ROWS
from dga_platform_tests.diagnosis.simulated import TYPICAL, samples, simulated_cases, swapped
from dga_platform_tests.fleets import LAST, lab, rows
from dga_platform_tests.running import dga, run_stages

DAY = pd.Timestamp("2024-05-01")


@pytest.fixture
def load(tmp_path):
    def load(frame, kind="cases", name="cases.csv"):
        frame.to_csv(tmp_path / name, index=False)
        assert dga("import", kind, tmp_path / name).exit_code == 0
        return tmp_path / name

    return load


@pytest.fixture
def trainings(monkeypatch):
    """The number of cases in each training."""
    sizes, train = [], training.learn
    monkeypatch.setattr(training, "learn", lambda cases: sizes.append(len(cases.ppm)) or train(cases))
    return sizes


def diagnosed(path, text):
    path.write_text(text)
    return pd.read_csv(io.StringIO(dga("diagnose", path).stdout))


def test_cases_are_learned_once_stored_and_used(any_workspace, load, trainings, tmp_path):
    load(simulated_cases(10, blur=0.15))
    run_stages(any_workspace, "2024-03-30", "2024-04-02", until="fault_model")
    load(simulated_cases(10, blur=0.15).iloc[::-1], name="again.csv")
    run_stages(any_workspace, DAY, until="fault_model")

    assert trainings == [80]
    assert set(any_workspace.warehouse.read(sa.select(MODELS.c.name)).name) == {"fault_verdict", *PAPER_MODELS}
    stored = load_model(any_workspace.warehouse, "adasyn_dbn_xgboost")
    assert PAPER_MODELS[stored.name].kind.from_bytes(stored.content).predict([TYPICAL["PD"]]).tolist() == ["PD"]
    said = diagnosed(tmp_path / "samples.csv", "h2,ch4,c2h6,c2h4,c2h2\n100,250,220,400,0\n1,oops,1,1,1\n12,6,5,3,0\n")
    assert said.fault.fillna("").tolist() == ["T2", "", "N"]
    assert said.model[0].startswith("fault_verdict 1999-12-31-")
    assert "oops" in said.problem[1]


def test_dated_cases_count_from_the_next_quarter_and_undone_ones_not_at_all(workspace, load, trainings):
    load(simulated_cases(1).assign(date="2023-02-10"))
    later = load(simulated_cases(2, seed=1).assign(date="2023-12-31"), name="later.csv")
    run_stages(workspace, "2023-03-31", "2024-05-01", until="fault_model")

    def known(day):
        diagnoser = load_diagnoser(workspace.warehouse, pd.Timestamp(day))
        return diagnoser and diagnoser.metrics["cases"]

    assert trainings == [8, 24]
    assert [known(day) for day in ("2023-03-31", "2023-04-01", "2023-12-31", "2024-01-01")] == [None, 8, 8, 24]
    dga("import", "--undo", later)
    run_stages(workspace, DAY, until="fault_model")
    assert known(DAY) == 8


def test_bad_cases_are_quarantined_without_stopping_the_run(workspace, load):
    load(simulated_cases(1))
    with workspace.warehouse.write() as transaction:
        transaction.execute(FAULT_CASES.update().where(FAULT_CASES.c.fault.in_(["T1", "T2"])).values(fault="warm"))
        transaction.execute(FAULT_CASES.update().where(FAULT_CASES.c.fault == "PD").values(h2_ppm=None))
    assert run_stages(workspace, DAY, until="fault_model")["training_cases"] == {"cases": 5, "quarantined": 3}
    results = workspace.warehouse.read(sa.select(QUALITY_RESULTS))
    assert results[~results.passed].failing_rows.sort_values().tolist() == [1, 2]


def test_a_swapped_file_is_quarantined_with_what_to_mend_and_every_route_gives_one_fault(
    workspace, load, tmp_path, caplog
):
    good, ethane_rich = simulated_cases(2, blur=0.1), (100, 400, 1200, 100, 0)
    load(good)
    load(swapped(simulated_cases(8, ("T1", "T2", "T3"), seed=1)), name="transposed.csv")
    load(lab("U", [5], h2=100, ch4=400, c2h6=1200, c2h4=100, c2h2=0), "readings", "readings.csv")
    assert run_stages(workspace, LAST, until="diagnoses")["training_cases"] == {"cases": 16, "quarantined": 24}

    held = workspace.warehouse.read(sa.select(QUARANTINED_ROWS))
    assert set(held.expectation) == {"training_cases: no two gas columns are swapped"}
    content = json.loads(held.content[0])
    assert content["file"].endswith("transposed.csv") and "ethane and ethylene look swapped" in content["advice"]
    assert "transposed.csv left out: ethane and ethylene" in caplog.text
    by_file = diagnosed(tmp_path / "s.csv", samples(ethane_rich).to_csv(index=False))
    in_python = diagnose(samples(ethane_rich), load_diagnoser(workspace.warehouse, LAST))
    verdicts = pd.concat([by_file, in_python, rows(workspace, "diagnoses")])
    assert verdicts.fault.tolist() == ["T1"] * 3 and verdicts.model.nunique() == 1


def test_cases_without_a_fault_leave_the_starter(workspace, load):
    load(simulated_cases(3, ("N",)))
    assert run_stages(workspace, DAY, until="fault_model")["fault_model"]["verdict"].startswith("starter ")


def test_a_version_from_another_release_is_set_aside_aloud_and_trained_again(workspace, load, monkeypatch, caplog):
    load(simulated_cases(1))
    with monkeypatch.context() as earlier:
        earlier.setattr(fault_model, "RECIPE", 1)
        run_stages(workspace, DAY, until="fault_model")
    assert load_diagnoser(workspace.warehouse, DAY) is None and "another release" in caplog.text
    run_stages(workspace, DAY, until="fault_model")
    assert load_diagnoser(workspace.warehouse, DAY).metrics["cases"] == 8


def test_the_stored_bilstm_tells_apart_units_that_differ_only_in_their_history(workspace, load):
    cases = simulated_cases(70, ("T2",), blur=0.15).assign(date="2024-02-20", fault=["T2", "T3"] * 35)
    cases["unit"] = [f"U{at}" for at in cases.index]
    before = samples(*[TYPICAL["T1"], TYPICAL["T3"]] * 35)
    load(cases)
    load(before.assign(unit=cases.unit, date="2024-02-13"), "readings", "readings.csv")
    run_stages(workspace, DAY, until="fault_model")

    diagnoser = load_diagnoser(workspace.warehouse, DAY)
    asked = samples(TYPICAL["T2"], TYPICAL["T2"]).assign(unit_id=["U0", "U1"], sampled_on=pd.Timestamp("2024-03-01"))
    said = diagnose(asked, diagnoser, history=fault_model.earlier_readings(workspace, asked))
    assert said.bilstm_mkl_svm.tolist() == ["T2", "T3"]
    assert said.fault.nunique() == 1


def test_diagnose_without_cases_uses_the_starter_the_registry_and_keeps_text_as_text(workspace, load, tmp_path):
    load(pd.DataFrame({"unit": ["E"], "fluid": ["ester"]}), "units")
    said = diagnosed(
        tmp_path / "s.csv", "unit,h2,ch4,c2h6,c2h4,c2h2\n=1+1,100,400,100,1200,10\nE,100,400,100,1200,10\n"
    )
    assert said.loc[0, ["unit_id", "fault", "family"]].tolist() == ["'=1+1", "T3", "thermal"]
    assert said.model[0].startswith("starter ")
    assert said.loc[1, ["fault", "model"]].tolist() == ["T3", "Duval triangle 3"]


def test_evaluate_scores_plots_and_uses_histories(workspace, load):
    cases = simulated_cases(15, ("N", "D1", "T2", "T3"), blur=0.3)
    cases = cases.assign(unit=[f"U{at}" for at in cases.index], date="2024-02-20")
    load(cases)
    load(cases.drop(columns="fault").assign(date="2024-02-13", h2_ppm=1), "readings", "readings.csv")
    printed = dga("evaluate", "diagnosis", "--folds", 2, "--only", "histories", "--only", "SVM, RBF").stdout

    scores = workspace.warehouse.read(sa.select(DIAGNOSIS_EVALUATIONS)).set_index(["method", "measure"]).value
    assert scores["Bi-LSTM MKL-SVM on histories", "accuracy"] > 0.85 > scores["Duval triangle 1", "accuracy"]
    assert scores["Duval triangle 1", "recall_T3"] == 1
    assert "RBF kernel only" in printed
    assert len(list((workspace.reports / "evaluation").glob("diagnosis_*.png"))) == 2


def test_a_source_left_out_cannot_teach_its_own_faults(workspace, load):
    cases = simulated_cases(30, ("D1", "T2", "T3", "PD"), blur=0.4)
    load(cases.assign(source=["ours" if fault == "PD" else "theirs" for fault in cases.fault]))
    printed = dga("evaluate", "diagnosis", "--by-source", "--only", "verdict", "--only", "BP", "--only", "CNN").stdout
    scores = workspace.warehouse.read(sa.select(DIAGNOSIS_EVALUATIONS)).set_index(["split", "method", "measure"]).value
    assert scores["ours", "BP network", "accuracy"] == scores["ours", "CNN", "accuracy"] == 0
    assert scores["ours", "Published verdict", "accuracy"] == scores["ours", "Starter, with no cases", "accuracy"] > 0.9
    assert "Source 'ours' left out of training, 30 cases" in printed


def test_evaluate_needs_cases(workspace):
    with pytest.raises(UserError, match="dga import cases"):
        dga("evaluate", "diagnosis")
