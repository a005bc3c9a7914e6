"""Simulated input, saved as files that show each format and imported as a user's would be."""

import logging

import pandas as pd

from dga_platform.pipeline.inputs.imports import import_file
from dga_platform.simulation.equipment import simulate_equipment
from dga_platform.simulation.fleet import CYCLE, simulate_fleet
from dga_platform.simulation.meters import simulate_bad_batch, simulate_meters
from dga_platform.warehouse import state
from dga_platform.workspace import Workspace

log = logging.getLogger(__name__)

HISTORY_DAYS, METERS, BAD_BATCH_DAYS = 500, 20_000, 28


def import_simulation(workspace: Workspace, last_day: pd.Timestamp) -> None:
    fleet = simulate_fleet(CYCLE, last_day, HISTORY_DAYS)
    others = simulate_equipment(last_day)
    bad_batch = simulate_bad_batch(last_day - pd.Timedelta(days=BAD_BATCH_DAYS), last_day)
    files = [
        ("readings", "readings", fleet.readings),
        ("readings", "lab export", others.lab_export),
        ("readings", "composite monitor", others.composite_monitor),
        ("units", "units", pd.concat([fleet.units, others.units])),
        ("events", "events", pd.concat([fleet.events, others.events])),
        ("corrections", "corrections", others.corrections),
        ("meters", "meters", pd.concat([simulate_meters(METERS, last_day, 0), bad_batch])),
    ]
    with workspace.warehouse.write() as transaction:
        state.put(transaction, "simulated", "yes")
    folder = workspace.home / "simulated"
    folder.mkdir()
    for kind, name, frame in files:
        log.info("importing %s rows of simulated %s", f"{len(frame):,}", name)
        frame.to_csv(folder / f"{name}.csv", index=False)
        import_file(workspace, kind, folder / f"{name}.csv")
