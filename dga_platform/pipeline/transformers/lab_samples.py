"""The lab's part of cleaning. A doubt can rest on other units' samples, so the whole fleet is screened at once."""

import pandas as pd
import sqlalchemy as sa

from dga_platform.events import TREATMENTS
from dga_platform.gases import ppm_columns
from dga_platform.pipeline.corrected import read_corrections, read_events
from dga_platform.pipeline.stage import DAY, Run
from dga_platform.series import suspects
from dga_platform.series.baselines import DETECTED
from dga_platform.series.lab_samples import AIR_COLUMNS, lab_samples
from dga_platform.warehouse.changes import SCREENING, record_changes
from dga_platform.warehouse.database import Transaction
from dga_platform.warehouse.tables.intake import READINGS, UNIT_SOURCES
from dga_platform.warehouse.tables.lab import LAB_SAMPLES, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.series import BASELINE_STARTS

COLUMNS = ["unit_id", "sampled_at", "source", "below_limit", "quality", "received_at", *ppm_columns(), *AIR_COLUMNS]


def screen_lab_samples(run: Run, transaction: Transaction) -> dict[str, int]:
    reading, end = READINGS.c, run.workspace.start_of(run.horizon + DAY)
    sampled = sa.select(UNIT_SOURCES.c.unit_id).where(UNIT_SOURCES.c.source == "lab")
    own = reading.unit_id.in_(sampled), reading.source == "lab", reading.sampled_at < end
    readings = transaction.read(sa.select(*reading[*COLUMNS]).where(*own))
    readings = read_corrections(transaction).applied(readings.assign(day=run.workspace.day_of(readings.sampled_at)))
    samples, doubts = lab_samples(readings)
    treatments = read_events(transaction, set(samples.unit_id), run.horizon, TREATMENTS)
    screened = suspects.screen(samples, doubts, treatments)
    detected = (BASELINE_STARTS.c.source == "lab") & (BASELINE_STARTS.c.cause == DETECTED)
    run.bring_up_to_date(transaction, LAB_SAMPLES, samples)
    # A sample can cast doubt on other units' samples, or lift it.
    doubted = run.bring_up_to_date(transaction, SUSPECT_SAMPLES, screened.suspects)
    if len(doubted) and run.progress.through:
        record_changes(transaction, SCREENING, doubted.groupby("unit_id", as_index=False).agg(first_day=("day", "min")))
    run.bring_up_to_date(transaction, BASELINE_STARTS, screened.starts, detected)
    standing: pd.DataFrame = screened.suspects[screened.suspects.lifted_on.isna()]
    return {"lab samples": len(samples), "suspect lab samples": len(standing.drop_duplicates(["unit_id", "day"]))}
