"""The cases that the fault models learn from, and how the methods compare on them."""

from dga_platform.gases import FAULT_GASES, GAS_NAMES
from dga_platform.warehouse.schema import INTEGER, NUMBER, TEXT, column, like, ppm, table
from dga_platform.warehouse.tables.intake import FAULT_CASES

TRAINING_CASES = table(
    "training_cases",
    "The labelled cases that passed their checks",
    *like(FAULT_CASES, "case_id"),
    *(ppm(f"{gas}_ppm", f"Dissolved {GAS_NAMES[gas]}") for gas in FAULT_GASES),
    *like(FAULT_CASES, "fault", "unit_id", "sampled_on", "source"),
)

DIAGNOSIS_EVALUATIONS = table(
    "diagnosis_evaluations",
    "The newest `dga evaluate diagnosis`: each method's scores on held-out cases",
    column("split", TEXT, "folds, or the name of the source that was left out of training", key=True),
    column("method", TEXT, "The model or standard", key=True),
    column("measure", TEXT, "accuracy, macro_f1, faults_called_normal, recall_<fault> and the like", key=True),
    column("value", NUMBER, "The score; a share, except for set_size"),
    column("cases", INTEGER, "The cases scored"),
    published=True,
)
