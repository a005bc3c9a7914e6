"""A small simulated fleet, with names and comments that would do harm as markup or as paths."""

import base64
import json
import re

import numpy as np
import pandas as pd

from dga_platform.report.pages import unit_file
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform_tests.running import dga

DAY = pd.Timestamp("2024-02-20")
SETTINGS = '[forecast]\ncandidates = ["smoothed_trend"]'
COMMENT = '</script><img src="x" onerror="document.title=1"> & {{ 7 * 7 }}'
# Each unit is named after its story, but for these two.
ARCING, DEGASSED = "../<b>T1</b> 一号", "CON"


def import_fleet(home, through=DAY):
    fleet = simulate_fleet(11, DAY, 150)
    names = fleet.stories.replace({"arcing": ARCING, "degassed": DEGASSED})
    frames = {
        "readings": fleet.readings[fleet.readings.sampled_at < through + pd.Timedelta(days=1)],
        "units": fleet.units,
        "events": fleet.events.assign(comment=COMMENT),
    }
    for kind, frame in frames.items():
        unit_ids = frame.unit_id.map(names)
        if kind == "readings":  # a phase, which takes its fluid from its transformer's entry
            unit_ids = unit_ids.replace("ester", "ester/A")
        frame.assign(unit_id=unit_ids).to_csv(home / f"{kind}.csv", index=False)
        assert dga("import", kind, home / f"{kind}.csv").exit_code == 0


def plotted(folder, unit_id, series):
    """A series as the unit's page holds it."""
    html = (folder / "units" / unit_file(unit_id)).read_text("utf-8")
    packed = json.loads(re.search(r'id="plot-data">(.*?)</script>', html)[1])["series"][series]
    values = np.frombuffer(base64.b64decode(packed["values"]), "<f4")
    return pd.DataFrame(values.reshape(-1, len(packed["columns"])), columns=packed["columns"])


def pages(folder):
    found = [folder / "index.html", *folder.glob("units/*")]
    return {str(path.relative_to(folder)): path.read_text("utf-8") for path in found}
