"""Fault diagnosis: how right and how well calibrated the verdict is, and how fast.

python benchmarks/diagnosis.py verdict FOLDER     with no cases, a few, all, and a spoilt set added
python benchmarks/diagnosis.py sources FOLDER     on a source left out of training
python benchmarks/diagnosis.py boundaries FOLDER  where compiled and inspected cases disagree
python benchmarks/diagnosis.py speed FOLDER

FOLDER holds fault_cases.csv, inspected_cases.csv, suspect_cases.csv and starter_cases.csv, with the columns h2, ch4,
c2h6, c2h4, c2h2, fault and, but for the last, source.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from dga_platform.diagnosis import comparison
from dga_platform.diagnosis.audit import audit_cases
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.diagnoser import Diagnoser
from dga_platform.diagnosis.families import FAMILY_OF
from dga_platform.diagnosis.features import COLUMNS, as_ppm
from dga_platform.diagnosis.verdict import diagnose
from dga_platform.gases import FAULT_GASES
from dga_platform.intake.settings import ReadOptions
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.inputs.raw import readings
from dga_platform.pipeline.stage import Run
from dga_platform.pipeline.transformers.fault_model import fault_model, training_cases
from dga_platform.standards.verdicts import method_verdicts
from dga_platform.workspace import Workspace

DAY = pd.Timestamp("2025-06-30")
SAMPLES = 100_000


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{label:<36}{time.perf_counter() - wall:6.1f} s wall {sum(os.times()[:4]) - cpu:6.1f} s CPU", flush=True)


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}_cases.csv").rename(columns=dict(zip(FAULT_GASES, COLUMNS, strict=True)))


def is_new(cases: pd.DataFrame, folder: Path) -> np.ndarray:
    """Whether a case is unlike every one that the starter was fitted on, in any order of the columns."""
    ours, starters = (np.log1p(np.sort(as_ppm(each))) for each in (cases, read(folder, "starter")))
    return KDTree(starters).query(ours, p=np.inf)[0] > 0.1


def taught(cases: pd.DataFrame) -> Diagnoser | None:
    return comparison.verdict_only(cases[audit_cases(cases).check.isna()])


def judged(cases: pd.DataFrame, diagnoser: Diagnoser | None, without: tuple[str, ...] = ()) -> pd.DataFrame:
    said, found = diagnose(cases[COLUMNS].drop(columns=list(without)), diagnoser), cases.fault.str.split("/")
    sets, is_fault = said.fault_set.fillna("").str.split("|"), cases.fault != "N"
    return pd.DataFrame(
        {
            "right": [fault in truth for fault, truth in zip(said.fault, found, strict=True)],
            "probability": said.probability,
            "family right": (said.family == found.str[0].map(FAMILY_OF)).where(is_fault),
            "named family right": (said.family == found.str[0].map(FAMILY_OF)).where(said.family.notna()),
            "family probability": said.family_probability,
            "called normal": (said.fault == "N").where(is_fault),
            "set holds": [bool({*each} & {*truth}) for each, truth in zip(sets, found, strict=True)],
            "set size": sets.str.len(),
        }
    ).astype(float)


def verdict(folder: Path) -> None:
    cases = Cases.from_frame(read(folder, "fault"))
    compiled, inspected, suspect = cases.rows, read(folder, "inspected"), read(folder, "suspect")
    new = is_new(compiled, folder)

    def cross_validated(learn: Callable[[pd.DataFrame], Diagnoser | None]) -> pd.DataFrame:
        return pd.concat(judged(compiled[rows], learn(compiled[~rows])) for rows in cases.folds(5)).sort_index()

    def spoilt(good: pd.DataFrame) -> Diagnoser | None:
        return taught(pd.concat([good.assign(file="good"), suspect.assign(file="suspect")], ignore_index=True))

    results = {"no cases, new compiled": judged(compiled[new], None), "no cases, inspected": judged(inspected, None)}
    for gases in (("h2_ppm",), ("c2h6_ppm",), ("h2_ppm", "c2h6_ppm")):
        results[f"no cases, new compiled, no {gases}"] = judged(compiled[new], None, gases).dropna(subset="probability")
    for count in (1, 10, 50, 200):
        few = cross_validated(lambda good, count=count: taught(good.sample(count, random_state=count)))
        results[f"{count} cases, new compiled"] = few[new]
    results["all cases, compiled"] = cross_validated(taught)
    results["all cases, new compiled"] = results["all cases, compiled"][new]
    results["all cases, inspected"] = judged(inspected, taught(compiled))
    results["all and suspect cases, compiled"] = cross_validated(spoilt)
    table = pd.DataFrame({name: {"cases": len(each), **each.mean()} for name, each in results.items()})
    print(table.T.round(3).to_string())
    for name in ("no cases, new compiled", "all cases, compiled"):
        bands = results[name].groupby(pd.cut(results[name].probability, [0, 0.5, 0.7, 0.85, 1]))
        print(f"\n{name}", bands[["probability", "right"]].mean().round(2).assign(cases=bands.size()), sep="\n")


def sources(folder: Path) -> None:
    cases = Cases.from_frame(read(folder, "fault"))
    splits, is_sound = comparison.splits_by_source(cases), audit_cases(cases.rows).check.isna().to_numpy()
    answers = comparison.by_standards(cases)
    answers[comparison.VERDICT] = comparison.cross_validate(comparison.VERDICT, cases, [*splits.values()], is_sound)
    splits |= {f"{source}, new": rows & is_new(cases.rows, folder) for source, rows in splits.items()}
    table = comparison.score_table(answers, cases, splits)
    print(table.pivot(index="method", columns=["split", "cases"], values="accuracy").round(3).to_string())


def boundaries(folder: Path) -> None:
    """What was found in each zone of the triangle, and in each band of ethylene to ethane."""
    cases = pd.concat({name: read(folder, name) for name in ("fault", "inspected")}).reset_index(names=["set", "row"])
    cases["zone"] = method_verdicts(cases).duval_triangle_1
    cases["ratio"] = pd.cut(cases.c2h4_ppm / cases.c2h6_ppm, [0, 1, 3, 4, np.inf], right=False)
    discharges, thermal = cases[cases.fault.isin(["D1", "D2"])], cases[cases.fault.str.startswith("T")]
    for found, by in ((discharges, "zone"), (thermal, "zone"), (thermal, "ratio")):
        print(pd.crosstab([found.set, found[by]], found.fault), end="\n\n")


def speed(folder: Path) -> None:
    # The cases, blurred so that no two samples are alike.
    samples = read(folder, "fault")[COLUMNS].sample(SAMPLES, replace=True, random_state=0)
    samples = (samples * np.exp(np.random.default_rng(0).normal(0, 0.1, samples.shape))).round(2)
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home)) as workspace:
        samples.to_csv(workspace.home / "samples.csv", index=False)
        command = [str(Path(sys.executable).with_name("dga")), "diagnose", str(workspace.home / "samples.csv")]
        environment = os.environ | {"DGA_HOME": str(workspace.home), "DGA_DATABASE_URL": ""}

        def diagnose_all(label: str) -> None:
            with timed(f"dga diagnose, {label}"):
                subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
            print(f"its peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:,.0f} MB")

        diagnose_all("no cases")
        import_file(workspace, "cases", folder / "fault_cases.csv", ReadOptions())
        for earlier in (readings, training_cases):
            Run(workspace, earlier, DAY, DAY).execute()
        for label in ("train", "again, with the cases unchanged"):
            with timed(label):
                Run(workspace, fault_model, DAY, DAY).execute()
        diagnose_all("with cases")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (verdict, sources, boundaries, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=measures)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    measures[arguments.what](arguments.folder)
