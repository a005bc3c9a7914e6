import io

import pandas as pd
import pytest
import sqlalchemy as sa
from dga_platform.diagnosis.members import PUBLISHED

from dga_platform.diagnosis import training
from dga_platform.errors import UserError
from dga_platform.pipeline.transformers.fault_model import load_diagnoser
from dga_platform.warehouse.registry import load_model
from dga_platform.warehouse.tables.cases import DIAGNOSIS_EVALUATIONS
from dga_platform.warehouse.tables.intake import FAULT_CASES
from dga_platform.warehouse.tables.operations import MODELS, QUALITY_RESULTS
from dga_platform_tests.diagnosis.simulated import TYPICAL, simulated_cases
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
    sizes, train = [], training.train_diagnoser
    monkeypatch.setattr(training, "train_diagnoser", lambda cases: sizes.append(len(cases)) or train(cases))
    return sizes


def diagnosed(path, text):
    path.write_text(text)
    return pd.read_csv(io.StringIO(dga("diagnose", path).stdout))


def test_cases_are_learned_once_stored_and_used(any_workspace, load, trainings, tmp_path):
    load(simulated_cases(10))
    run_stages(any_workspace, "2024-03-30", "2024-04-02", until="fault_model")
    load(simulated_cases(10).iloc[::-1], name="again.csv")
    run_stages(any_workspace, DAY, until="fault_model")

    assert trainings == [80]
    assert set(any_workspace.warehouse.read(sa.select(MODELS.c.name)).name) == {"fault_verdict", *PUBLISHED}
    stored = load_model(any_workspace.warehouse, "adasyn_dbn_xgboost")
    assert PUBLISHED[stored.name].kind.from_bytes(stored.content).predict([TYPICAL["PD"]]).tolist() == ["PD"]
    said = diagnosed(tmp_path / "samples.csv", "h2,ch4,c2h6,c2h4,c2h2\n400,150,300,200,0\n1,oops,1,1,1\n12,6,5,3,0\n")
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


def test_diagnose_without_cases_uses_the_rules_the_registry_and_keeps_text_as_text(workspace, load, tmp_path):
    load(pd.DataFrame({"unit": ["E"], "fluid": ["ester"]}), "units")
    said = diagnosed(
        tmp_path / "s.csv", "unit,h2,ch4,c2h6,c2h4,c2h2\n=1+1,100,400,100,1200,10\nE,100,400,100,1200,10\n"
    )
    assert said.loc[0, ["unit_id", "fault", "model"]].tolist() == ["'=1+1", "T3", "rules (no labelled cases)"]
    assert said.problem[1] == "the methods are for mineral oil only"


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
    assert scores["ours", "Published verdict", "accuracy"] == scores["ours", "Rules", "accuracy"] > 0
    assert "Source 'ours' left out of training, 30 cases" in printed


def test_evaluate_needs_cases(workspace):
    with pytest.raises(UserError, match="dga import cases"):
        dga("evaluate", "diagnosis")
