"""A small simulated fleet, with names and comments that would do harm as markup or as paths."""

import base64
import json
import re

import numpy as np
import pandas as pd

from dga_platform.report.pages import unit_file
from dga_platform.simulation.fleet import simulate_fleet
from dga_platform_tests.fleets import LAST, lab, load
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


OLD, SISTER, FORMULA = "Harbour T1/A", "Harbour T1/B", '=HYPERLINK("x")'
TWENTY_YEARS = """sampled_at,h2,ch4,c2h6,c2h4,c2h2,co,co2,o2,n2
2004-05-01,12,8,5,3,<0.5,210,1900,1500,60000
2006-06-11,14,10,6,4,<0.5,250,2300,1400,61000
2008-06-20,15,12,7,ND,<0.5,280,2500,1600,60500
2011-04-02,18,14,9,6,<0.5,300,2700,1700,62000
2013-07-15,4,13,9,6,<0.5,110,2600,24000,64000
2015-09-09,22,19,11,9,<0.5,350,3100,1500,60000
2018-03-19,25,24,13,14,<0.5,380,3300,1450,60100
2020-10-05,48,66,24,71,0.7,400,3500,1500,60200
2022-08-23,77,128,41,160,0.875,420,3650,1300,60300
2024-01-30,120,215,66,290,0.9,450,3900.25,1250,60400
"""
SITES = ("Site 1", "Site 12", "Site 2")


def sampled(unit_id, days_ago, **levels):
    """Lab samples, so many days before DAY."""
    return lab(unit_id, [days + (LAST - DAY).days for days in days_ago], **levels)


def import_lab_fleet(workspace):
    (workspace.home / "old.csv").write_text(TWENTY_YEARS)
    dga("import", "readings", workspace.home / "old.csv", "--unit", OLD, "--source", "lab")
    calm = [f"T{number:03}" for number in range(143)]
    load(
        workspace,
        "readings",
        *(sampled(name, [700, 100 + 2 * number], ch4=5 + number / 10) for number, name in enumerate(calm)),
        *(sampled(name, [400, 20], c2h2=[0, 60]) for name in ("answered", "on the shelf", FORMULA)),
        sampled("just arced", [400, 0], c2h2=[0, 60]),
        sampled("airy", [400, 10], h2=[30, 5], co=[400, 100]).assign(o2_ppm=[1000, 25000]),
        sampled(SISTER, [400, 30]),
    )
    sites = {name: SITES[number % 3] for number, name in enumerate(calm)} | {"Harbour T1": "Harbour"}
    load(workspace, "units", pd.DataFrame(sites.items(), columns=["unit_id", "site"]))
    repair = {"unit_id": [OLD], "day": "2009-03-02", "event": "repair", "comment": "new gasket"}
    load(workspace, "events", pd.DataFrame(repair))


def plotted(folder, unit_id, series):
    """A series as the unit's page holds it."""
    html = (folder / "units" / unit_file(unit_id)).read_text("utf-8")
    packed = json.loads(re.search(r'id="plot-data">(.*?)</script>', html)[1])["series"][series]
    values = np.frombuffer(base64.b64decode(packed["values"]), "<f4")
    frame = pd.DataFrame(values.reshape(-1, len(packed["columns"])), columns=packed["columns"])
    return frame.assign(ago=frame.ago + (pd.Timestamp(packed["origin"]) - DAY).days)


def pages(folder):
    found = [folder / "index.html", *folder.glob("units/*"), *folder.glob("static/edition.js")]
    return {str(path.relative_to(folder)): path.read_text("utf-8") for path in found}
