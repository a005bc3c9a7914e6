"""Stages that check the labelled cases and learn from them."""

import hashlib
import logging
from functools import cache, partial

import pandas as pd
import sqlalchemy as sa

from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.features import COLUMNS, as_ppm
from dga_platform.diagnosis.labels import known_labels
from dga_platform.diagnosis.members import PUBLISHED
from dga_platform.pipeline.stage import Metadata, Model, Run, quarter_cut_off, stage
from dga_platform.quality.suites import Rule
from dga_platform.warehouse.database import Reader, Warehouse
from dga_platform.warehouse.registry import StoredModel, Trained, load_model
from dga_platform.warehouse.tables.cases import TRAINING_CASES
from dga_platform.warehouse.tables.intake import FAULT_CASES

log = logging.getLogger(__name__)

VERDICT = "fault_verdict"
# Raise it when the models or their stored form change, so that stored versions are trained again.
RECIPE = 1
# The cut-off of a model that has seen only undated cases, which count as known on every day that can be run.
UNDATED = pd.Timestamp("1999-12-31")

FAULT_VERDICT = Model(
    VERDICT,
    "The stored model that names faults, for each quarter",
    lambda metrics: pd.DataFrame({"verdict": metrics} | metrics.get("members", {})).T.filter(["accuracy", "macro_f1"]),
)

RULES = (
    Rule("the label is a fault or a merged class", lambda cases: known_labels(cases.fault)),
    Rule("some gas is above zero", lambda cases: (as_ppm(cases) > 0).any(axis=1)),
)


def imported_cases(reader: Reader) -> pd.DataFrame:
    return reader.read(sa.select(*(FAULT_CASES.c[column.name] for column in TRAINING_CASES.c)))


@stage(reads=[FAULT_CASES], writes=[TRAINING_CASES], is_optional=True)
def training_cases(run: Run) -> Metadata:
    """The labelled cases that are fit to learn from. The others are quarantined."""
    cases = imported_cases(run.warehouse)
    # However many cases are bad, the fleet's diagnoses must not wait for them: the rest, or the rules, will do.
    passed = run.gate.check(TRAINING_CASES, cases, RULES, tolerated=1)
    with run.warehouse.write() as transaction:
        transaction.delete(TRAINING_CASES)
        transaction.insert(TRAINING_CASES, passed)
    return {"cases": len(passed), "quarantined": len(cases) - len(passed)}


@stage(reads=[TRAINING_CASES], writes=[FAULT_VERDICT], is_optional=True)
def fault_model(run: Run) -> Metadata:
    """The three published fault models and the blended verdict, trained whenever the known cases change.

    The verdict is used only if it beats the rules on held-out cases.
    """
    cases = run.warehouse.read(sa.select(TRAINING_CASES).order_by(TRAINING_CASES.c.case_id))
    cut_offs = {_cut_off(run.warehouse, quarter.start_time) for quarter in run.days.to_period("Q").unique()}
    versions = [
        _train(run, cases[~(cases.sampled_on > cut_off)], cut_off) for cut_off in sorted(filter(None, cut_offs))
    ]
    if not versions:
        return {"verdict": "rules (no labelled cases)"}
    metrics = versions[-1].metrics
    summary = {name: metrics[name] for name in ("cases", "accuracy", "macro_f1") if name in metrics}
    return summary | {"verdict": f"rules ({metrics['withheld']})" if metrics["withheld"] else versions[-1].version}


def load_diagnoser(warehouse: Warehouse, day: pd.Timestamp) -> Diagnoser | None:
    """The version for `day`, the same throughout a quarter; None if no case was known or it is not trained yet."""
    cut_off = _cut_off(warehouse, day)
    stored = load_model(warehouse, VERDICT, cut_off) if cut_off else None
    if stored is None or stored.trained_through != cut_off or stored.settings["recipe"] != RECIPE:
        return None
    return Diagnoser(stored.content, stored.metrics, f"{VERDICT} {stored.version}")


def _cut_off(reader: Reader, day: pd.Timestamp) -> pd.Timestamp | None:
    """The end of the newest quarter before `day`'s that brought a case, so that a quiet quarter trains nothing."""
    sampled_on = TRAINING_CASES.c.sampled_on
    known = sa.or_(sampled_on.is_(None), sampled_on <= quarter_cut_off(day).date())
    [(count, newest)] = reader.rows(sa.select(sa.func.count(), sa.func.max(sampled_on)).where(known))
    return max(UNDATED, pd.Period(newest or UNDATED, "Q").end_time.normalize()) if count else None


def _train(run: Run, cases: pd.DataFrame, cut_off: pd.Timestamp) -> StoredModel:
    learned_from = cases[[*COLUMNS, "fault", "unit_id"]]
    # The checksum, not the log of imports, says whether the cases changed: importing them again trains nothing.
    settings = {"recipe": RECIPE, "cases": hashlib.sha256(learned_from.to_csv(index=False).encode()).hexdigest()}

    @cache
    def diagnoser() -> Diagnoser:
        from dga_platform.diagnosis.training import train_diagnoser

        trained = train_diagnoser(learned_from)
        if doubtful := trained.metrics["doubtful_t3_cases"]:
            log.warning("%s T3 cases have less ethylene than ethane: check for transposed columns", doubtful)
        return trained

    def published_model(name: str) -> Trained:
        return Trained(diagnoser().learned.files[name], diagnoser().metrics["members"][name])

    verdict = run.model(VERDICT, cut_off, settings, (), lambda: Trained(diagnoser().content, diagnoser().metrics))
    for name in PUBLISHED if verdict.content else ():
        run.model(name, cut_off, settings, (), partial(published_model, name))
    return verdict
