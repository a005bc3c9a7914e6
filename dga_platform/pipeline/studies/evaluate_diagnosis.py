"""`dga evaluate diagnosis`: compare the methods on the workspace's cases, and keep the scores and plots."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from tqdm import tqdm

from dga_platform.diagnosis import comparison, plots
from dga_platform.diagnosis.audit import RULED_OUT
from dga_platform.diagnosis.cases import Cases
from dga_platform.errors import UserError
from dga_platform.pipeline.transformers.fault_model import audited_cases, earlier_readings
from dga_platform.warehouse.tables.cases import DIAGNOSIS_EVALUATIONS
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)


def evaluate_diagnosis(
    workspace: Workspace, folds: int, by_source: bool, only: Sequence[str] = (), search: bool = False
) -> pd.DataFrame:
    """The score table. `only` keeps the learned methods whose names hold one of its words."""
    audited = audited_cases(workspace.warehouse)
    # A label that the gases rule out is scored, though never learned: leaving it out would flatter the verdict.
    kept = audited[audited.check.isna() | (audited.check == RULED_OUT)]
    if len(kept) < len(audited):
        log.warning("%s cases failed the audit and are left out; `dga run` says why", f"{len(audited) - len(kept):,}")
    cases = Cases.from_frame(kept, earlier_readings(workspace, kept))
    if reason := cases.too_few():
        raise UserError(f"{reason}; load some with `dga import cases FILE`")
    scored = comparison.splits_by_source(cases) if by_source else {comparison.ALL_FOLDS: np.ones(len(cases.ppm), bool)}
    splits = list(scored.values() if by_source else cases.folds(folds))
    methods = [comparison.VERDICT, *comparison.MODELS]
    methods += [*(comparison.WINDOWED if cases.with_history() else ()), *(comparison.SEARCHED if search else ())]
    for word in only:
        if not any(word.lower() in method.lower() for method in methods):
            raise UserError(f"no method's name holds '{word}'; the methods are: {'; '.join(methods)}")
    chosen = [method for method in methods if not only or any(word.lower() in method.lower() for word in only)]

    learned = {}
    for method in (bar := tqdm(chosen, unit="method", disable=None)):
        bar.set_postfix_str(method)
        learned[method] = comparison.cross_validate(method, cases, splits, cases.rows.check.isna().to_numpy())
    answers = learned | comparison.by_standards(cases)
    table = comparison.score_table(answers, cases, scored)
    with workspace.warehouse.write() as transaction:
        transaction.delete(DIAGNOSIS_EVALUATIONS)
        transaction.insert(DIAGNOSIS_EVALUATIONS, table.melt(["split", "method", "cases"], var_name="measure").dropna())

    folder, rows = workspace.reports / "evaluation", np.any(splits, axis=0)
    folder.mkdir(parents=True, exist_ok=True)
    plots.confusion_figure(answers, cases, rows).savefig(folder / "diagnosis_confusion.png")
    plots.precision_recall_figure(learned, cases, rows).savefig(folder / "diagnosis_precision_recall.png")
    log.info("confusion matrices and precision-recall curves are in %s", folder)
    return table


def as_text(table: pd.DataFrame) -> str:
    """A table for each split, in per cent."""
    parts = []
    for (split, count), rows in table.groupby(["split", "cases"]):
        title = "Cross-validation" if split == comparison.ALL_FOLDS else f"Source {split!r} left out of training"
        scores = rows.set_index("method").rename_axis(None).dropna(axis=1, how="all")
        shown = 100 * scores.filter(regex="accuracy|macro_f1|normal|recall")
        shown.columns = shown.columns.str.removeprefix("recall_").str.replace("faults_", "").str.replace("_", " ")
        lines = [f"{title}, {count:,} cases. In per cent; under each fault, its recall.", shown.round(1).to_string()]
        if comparison.VERDICT in scores.index:
            holds, size = scores.loc[comparison.VERDICT][["set_holds_truth", "set_size"]]
            lines.append(f"The verdict's set holds the truth in {holds:.1%} of cases, at a mean size of {size:.2f}.")
        parts.append("\n".join(lines))
    return "\n\n".join(parts)
