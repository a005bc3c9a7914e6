"""Stages that check the labelled cases and learn from them."""

import hashlib
import logging
from functools import cache, partial

import numpy as np
import pandas as pd
import sqlalchemy as sa

from dga_platform.diagnosis.audit import CHECKS, audit_cases, summary_of
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.features import COLUMNS, as_ppm
from dga_platform.diagnosis.labels import known_labels
from dga_platform.diagnosis.starter import shipped_starter
from dga_platform.diagnosis.verdict import fault_probabilities
from dga_platform.gases import MAX_PPM
from dga_platform.pipeline.stage import Metadata, Model, Run, quarter_cut_off, stage
from dga_platform.quality.suites import RowTest, present, within
from dga_platform.warehouse.database import Reader, Warehouse
from dga_platform.warehouse.registry import StoredModel, Trained, load_model
from dga_platform.warehouse.tables.cases import TRAINING_CASES
from dga_platform.warehouse.tables.intake import FAULT_CASES, IMPORTS, READINGS
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

VERDICT = "fault_verdict"
# Raise it when the models or their stored form change, so that stored versions are trained again.
RECIPE = 2
# The cut-off of a model that has seen only undated cases, which count as known on every day that can be run.
UNDATED = pd.Timestamp("1999-12-31")

FAULT_VERDICT = Model(
    VERDICT,
    "The stored model that names faults, for each quarter",
    lambda metrics: pd.DataFrame(
        {"verdict": metrics, "starter": metrics.get("starter"), **metrics.get("papers", {})}
    ).T.filter(["accuracy", "macro_f1"]),
)

LEADING_PPM, OTHER_PPM = 500.0, 20.0
MODEL_RULES = [
    present("every mix gets probabilities", "total"),
    within("they sum to 1", "total", 0.999, 1.001),
    within("none is negative", "least", 0),
]
RULES = (
    RowTest("the label is a fault or a merged class", lambda cases: known_labels(cases.fault)),
    RowTest("some gas is above zero", lambda cases: (as_ppm(cases) > 0).any(axis=1)),
    *(RowTest(check, partial(lambda check, cases: cases.check != check, check)) for check in CHECKS),
)


def audited_cases(reader: Reader) -> pd.DataFrame:
    """The imported cases in the order in which they were stored, with their `file`, and `check` and `advice`."""
    case = FAULT_CASES.c
    query = sa.select(*case[tuple(TRAINING_CASES.c.keys())], IMPORTS.c.file)
    cases = reader.read(query.outerjoin(IMPORTS, IMPORTS.c.import_id == case.import_id).order_by(case.row_id))
    # The table's own expectations catch the rest.
    is_readable = known_labels(cases.fault) & ((as_ppm(cases) >= 0) & (as_ppm(cases) <= MAX_PPM)).all(axis=1)
    return cases.join(audit_cases(cases[is_readable]))


def earlier_readings(workspace: Workspace, samples: pd.DataFrame) -> pd.DataFrame | None:
    """The trusted readings of the samples' units before their newest `sampled_on`; None if there are none."""
    reading, found = READINGS.c, []
    for unit_id, newest in samples.dropna(subset="sampled_on").groupby("unit_id").sampled_on.max().items():
        query = sa.select(*reading["unit_id", "sampled_at", *COLUMNS]).where(
            reading.unit_id == unit_id, reading.sampled_at < workspace.start_of(newest), reading.quality.is_(None)
        )
        if len(readings := workspace.warehouse.read(query)):
            found.append(readings.assign(day=workspace.day_of(readings.sampled_at)))
    return pd.concat(found) if found else None


@stage(reads=[FAULT_CASES], writes=[TRAINING_CASES], is_optional=True)
def training_cases(run: Run) -> Metadata:
    """The labelled cases that are fit to learn from. The others are quarantined, each with what to mend."""
    cases = audited_cases(run.warehouse)
    for line in summary_of(cases, cases[["check", "advice"]]):
        log.warning(line)
    # However many cases are bad, the fleet's diagnoses must not wait for them: the rest, or none, will do.
    passed = run.gate.check(TRAINING_CASES, cases, RULES, tolerated=1)
    with run.warehouse.write() as transaction:
        transaction.delete(TRAINING_CASES)
        transaction.insert(TRAINING_CASES, passed)
    return {"cases": len(passed), "quarantined": len(cases) - len(passed)}


@stage(reads=[TRAINING_CASES, READINGS], writes=[FAULT_VERDICT], is_optional=True)
def fault_model(run: Run) -> Metadata:
    """The verdict's refinement and the three papers' models, trained whenever the known cases change."""
    cases = run.warehouse.read(sa.select(TRAINING_CASES).order_by(TRAINING_CASES.c.case_id))
    cut_offs = {_cut_off(run.warehouse, quarter.start_time) for quarter in run.days.to_period("Q").unique()}
    versions = [
        _train(run, cases[~(cases.sampled_on > cut_off)], cut_off) for cut_off in sorted(filter(None, cut_offs))
    ]
    if not versions:
        _check(run, None)
        return {"verdict": shipped_starter().name}
    summary = {name: versions[-1].metrics[name] for name in ("cases", "accuracy", "macro_f1")}
    return summary | {"verdict": versions[-1].version}


def load_diagnoser(warehouse: Warehouse, day: pd.Timestamp) -> Diagnoser | None:
    """The version for `day`, the same throughout a quarter; None, which leaves the starter, if there is none."""
    cut_off = _cut_off(warehouse, day)
    stored = load_model(warehouse, VERDICT, cut_off) if cut_off else None
    if stored is None or stored.trained_through != cut_off:
        return None
    if not _recipe().items() <= stored.settings.items():
        log.warning("the cases were learned by another release and are not used: `dga run` learns from them again")
        return None
    return Diagnoser(stored.content, stored.metrics, f"{VERDICT} {stored.version}")


def _check(run: Run, diagnoser: Diagnoser | None) -> None:
    """On mixes that each gas leads in turn."""
    mixes = pd.DataFrame(np.where(np.eye(len(COLUMNS)), LEADING_PPM, OTHER_PPM), columns=list(COLUMNS))
    probabilities = fault_probabilities(mixes, diagnoser)
    run.gate.require(
        VERDICT, mixes.assign(total=probabilities.sum(axis=1), least=probabilities.min(axis=1)), MODEL_RULES
    )


def _recipe() -> dict[str, object]:
    return {"recipe": RECIPE, "starter": shipped_starter().name}


def _cut_off(reader: Reader, day: pd.Timestamp) -> pd.Timestamp | None:
    """The end of the newest quarter before `day`'s that brought a case, so that a quiet quarter trains nothing."""
    sampled_on = TRAINING_CASES.c.sampled_on
    known = sa.or_(sampled_on.is_(None), sampled_on <= quarter_cut_off(day).date())
    faults = sa.func.count(sa.case((TRAINING_CASES.c.fault != "N", 1)))
    [(count, newest)] = reader.rows(sa.select(faults, sa.func.max(sampled_on)).where(known))
    return max(UNDATED, pd.Period(newest or UNDATED, "Q").end_time.normalize()) if count else None


def _train(run: Run, cases: pd.DataFrame, cut_off: pd.Timestamp) -> StoredModel:
    known = Cases.from_frame(cases, earlier_readings(run.workspace, cases))
    # The checksum, not the log of imports, says whether the cases changed: importing them again trains nothing.
    learned_from = known.rows[["fault", "unit_id"]].to_csv(index=False).encode() + known.windows.tobytes()
    settings = _recipe() | {"cases": hashlib.sha256(learned_from).hexdigest()}

    @cache
    def diagnoser() -> Diagnoser:
        from dga_platform.diagnosis.training import learn

        return learn(known)

    def paper_model(name: str) -> Trained:
        return Trained(diagnoser().paper_files[name], diagnoser().metrics["papers"][name])

    verdict = run.model(
        VERDICT,
        cut_off,
        settings,
        (),
        lambda: Trained(diagnoser().content, diagnoser().metrics),
        check=lambda content: _check(run, Diagnoser(content, {})),
    )
    for name in verdict.metrics["papers"]:
        run.model(name, cut_off, settings, (), partial(paper_model, name))
    return verdict
