"""`dga diagnose`: a file of samples, through the workspace's newest diagnoser and its limits."""

import logging
from pathlib import Path

import pandas as pd

from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.verdict import VERDICT_COLUMNS, diagnose
from dga_platform.intake.samples import read_samples
from dga_platform.intake.settings import ReadOptions
from dga_platform.monitoring.gas_limits import with_equipment_facts
from dga_platform.monitoring.lone_samples import lone_verdicts
from dga_platform.monitoring.wording import assumptions
from dga_platform.pipeline.inputs.imports import options_for
from dga_platform.pipeline.progress import progress_of
from dga_platform.pipeline.transformers.fault_model import earlier_readings, fault_model, load_diagnoser
from dga_platform.pipeline.transformers.unit_registry import registry_entries
from dga_platform.standards.settings import LimitSettings
from dga_platform.warehouse.changes import changes_since
from dga_platform.warehouse.database import Warehouse
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

ROUTINE = 1


def newest_diagnoser(warehouse: Warehouse) -> Diagnoser | None:
    """The diagnoser of the newest day run."""
    progress = progress_of(warehouse, fault_model.name)
    if len(changes_since(warehouse, progress.change_id, ("cases",))):
        log.warning("the labelled cases have changed: `dga run` learns from them")
    return load_diagnoser(warehouse, progress.through) if progress.through else None


def diagnose_file(workspace: Workspace, path: Path, options: ReadOptions) -> pd.DataFrame:
    samples = read_samples(path, options_for(workspace, path, options))
    entries, stated = registry_entries(workspace.warehouse, samples.unit_id), samples.pop("fluid")
    entries = with_equipment_facts(entries.assign(fluid=stated.fillna(entries.fluid)))
    diagnoser = newest_diagnoser(workspace.warehouse)
    history = earlier_readings(workspace, samples) if diagnoser and diagnoser.reads_histories else None
    answers = diagnose(samples, diagnoser, workspace.settings.limits, history)
    answers = _by_equipment(answers, samples.join(entries), workspace.settings.limits)
    # Levels that are all low prove nothing while the one that is high may be in a column that was not read.
    is_unsafe = samples.unread.notna() & (answers.status == ROUTINE).fillna(False)
    answers.loc[is_unsafe, ["status", *VERDICT_COLUMNS]] = None
    answers["problem"] = answers.problem.mask(
        is_unsafe, "a fault gas is missing, and may be in what was not read: " + samples.unread + "; see --column"
    )
    if unreadable := answers.problem.count():
        log.warning("%s of %s rows got no verdict: see the column `problem`", f"{unreadable:,}", f"{len(answers):,}")
    return pd.concat([samples[["line", "unit_id"]], answers], axis=1)


def _by_equipment(answers: pd.DataFrame, samples: pd.DataFrame, limits: LimitSettings) -> pd.DataFrame:
    """What is no tank of mineral oil gets its own verdict in place of a tank's, and any assumption is said."""
    is_other = ~samples.is_mineral_tank & answers.problem.isna()
    if is_other.any():
        own = lone_verdicts(samples[is_other], limits)
        columns = [*answers.columns.drop("problem"), *own.columns.difference(answers.columns, sort=False), "problem"]
        answers = (
            pd.concat([answers[~is_other], own]).reindex(answers.index, columns=columns).astype({"status": "Int64"})
        )
    remarks = pd.Series(map(assumptions, samples.kind, samples.fluid), samples.index, "str")
    is_assumed = (remarks != "") & answers.evidence.notna()
    return answers.assign(evidence=answers.evidence.mask(is_assumed, answers.evidence.astype("str") + ". " + remarks))


def as_csv(answers: pd.DataFrame) -> str:
    """Text from the user's file gets an apostrophe in front where a spreadsheet would run it as a formula."""
    quoted = {
        name: answers[name].astype("str").str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True)
        for name in ("unit_id", "problem")
    }
    return answers.assign(**quoted).to_csv(index=False, lineterminator="\n")
