import pytest

from dga_platform.diagnosis import forest, training
from dga_platform.diagnosis.papers import PAPER_MODELS
from dga_platform_tests.diagnosis.simulated import simulated_cases

BRIEF = {
    "adasyn_dbn_xgboost": {"pretraining_steps": 20, "tuning_steps": 50},
    "bilstm_mkl_svm": {"epochs": 15, "kernels": ("linear", "rbf")},
    "fuzzy_ratio_network": {"iterations": 8, "hidden_units": 5},
}


@pytest.fixture(scope="package", autouse=True)
def _brief_training():
    """The real models, trained for less long."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "FOLDS", 3)
        patch.setattr(forest, "TREES", 20)
        for name, settings in BRIEF.items():
            for setting, value in settings.items():
                patch.setitem(PAPER_MODELS[name].settings, setting, value)
        yield


@pytest.fixture(scope="package")
def diagnoser(_brief_training):
    return training.train_diagnoser(simulated_cases(15))
