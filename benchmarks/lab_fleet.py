"""On a fleet with lab samples only: how long is the act list, and does the rank foretell gassing?

python benchmarks/lab_fleet.py FOLDER      samples in FOLDER/labs/gases.csv, with unit_id, sampled_at and the gases
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import sqlalchemy as sa
from sklearn.metrics import roc_auc_score

from dga_platform.gases import FAULT_GASES, GASES
from dga_platform.intake.settings import ReadOptions
from dga_platform.monitoring.gas_produced import ENERGY_PER_PPM
from dga_platform.pipeline.graphs import stages_of
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.pipeline.stage import Run
from dga_platform.standards.limits import standard_tables
from dga_platform.warehouse.tables.lab import SUSPECT_SAMPLES
from dga_platform.warehouse.tables.monitoring import FLEET_RANKING
from dga_platform.workspace import Workspace

YEAR = pd.Timedelta(days=365)
TELLING = [gas for gas in FAULT_GASES if gas != "c2h6"]
SERIOUS = pd.Series(standard_tables()["serious_level"]["all"], GASES)[TELLING]


def outcomes(samples: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    past, ahead = samples[samples.sampled_at <= day], samples[samples.sampled_at.between(day, day + 2 * YEAR, "right")]
    rise = ahead.groupby("unit_id")[TELLING].max() - past.groupby("unit_id").tail(3).groupby("unit_id")[TELLING].max()
    newest = past.drop_duplicates("unit_id", keep="last").set_index("unit_id")
    energy = newest.loc[newest.sampled_at > day - 1.5 * YEAR, list(GASES)] @ ENERGY_PER_PPM
    return pd.concat({"gassed": (rise.dropna() > SERIOUS / 2).any(axis=1), "energy": energy}, axis=1, join="inner")


def main(folder: Path) -> None:
    path = folder / "labs" / "gases.csv"
    samples = pd.read_csv(path, parse_dates=["sampled_at"]).sort_values("sampled_at")
    first, last = samples.sampled_at.agg(["min", "max"])
    days, scored = pd.date_range(first + 0.9 * YEAR, last - 1.5 * YEAR, freq="2QE", normalize=True), []
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home)) as workspace:
        import_file(workspace, "readings", path, ReadOptions(source="lab"))
        for day in days:
            for stage in stages_of("transformers"):
                if stage.name != "report":
                    Run(workspace, stage, day, day).execute()
            ranking = workspace.warehouse.read(sa.select(FLEET_RANKING).where(FLEET_RANKING.c.day == day.date()))
            known = outcomes(samples, day).join(ranking.set_index("unit_id")[["day", "status", "rank"]])
            scored.append(known.assign(ours=-known["rank"].rank(pct=True), energy=known.energy.rank(pct=True)))
        print(workspace.warehouse.read(sa.select(SUSPECT_SAMPLES)).flag.value_counts().to_string(), end="\n\n")
    half = (len(days) + 1) // 2
    for rows in (pd.concat(scored[:half]), pd.concat(scored[half:])):
        ours, energy = (roc_auc_score(rows.gassed, rows[order]) for order in ("ours", "energy"))
        print(
            f"{rows.day.min():%F} to {rows.day.max():%F}: {(rows.status == 3).mean():.1%} at act; AUC {ours:.3f}, "
            f"by energy {energy:.3f}; {rows.gassed.sum()} of {len(rows)} gassed"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
