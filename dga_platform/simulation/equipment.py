"""A simulated site with what a fleet of monitored tanks lacks: compartments, fluids, oil tests and people's entries."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.gases import GASES

SITE = "Willow"
DAYS_AGO = np.array([1110, 745, 380, 15])
SCATTER = 0.03
OIL_HEADERS = (
    "BDV IEC 60156 (kV)", "Moisture (ppm)", "Acidity (mg KOH/g)", "IFT (mN/m)", "DDF 90 °C", "Inhibitor (%)",
    "2-FAL (ppb)", "Methanol (ppb)", "Oil temperature (°C)",
)  # fmt: skip
SOUND_OIL = (72, 6, 0.02, 40, 0.004, 0.3, 50, 40, 45)
TIRED_OIL = (48, 22, 0.14, 25, 0.09, 0.2, 2200, 900, 45)
POOR_OIL = (31, 41, 0.31, 17, 0.3, 0.05, 4900, 1800, 45)
# In the order of GASES.
SOUND = (15, 10, 8, 5, 0, 300, 3000)
SWITCHING = (2500, 600, 150, 1200, 6000, 300, 3000)
HOT_SPOT = (120, 340, 90, 620, 4, 380, 3400)
# Transformer, compartment, fluid, and the gases of each sample.
COMPARTMENTS = (
    ("T1", "", "Mineral", [SOUND] * 4),
    ("T1", "OLTC", "Mineral", [SWITCHING] * 3 + [(3500, 9000, 4000, 22000, 1500, 400, 3300)]),
    ("T1", "Bushing H1", "Mineral", [SOUND] * 3 + [(6500, 320, 90, 3, 0, 300, 3000)]),
    ("T1", "Bushing H2", "Mineral", [SOUND] * 4),
    ("T2", "", "Mineral", [SOUND] * 4),
    ("T2", "OLTC", "Mineral", [SWITCHING] * 4),
    ("T3", "", "FR3", [(30, 5, 300, 5, 0, 250, 1500)] * 4),
    ("T4", "", "Silicone", [SOUND] * 3 + [(700, 90, 10, 40, 300, 900, 4000)]),
    ("T5", "", "Mineral", [SOUND, HOT_SPOT]),
    ("T6", "", "Mineral", [SOUND, HOT_SPOT, SOUND, SOUND]),
    ("Spare", "", "Mineral", [SOUND] * 3 + [SWITCHING]),
    ("CT1", "Current transformer", "Mineral", [SOUND] * 4),
)
COMPOSITE_DAYS = 120


@dataclass(frozen=True)
class Equipment:
    """Frames as `dga import` takes them."""

    lab_export: pd.DataFrame
    composite_monitor: pd.DataFrame
    units: pd.DataFrame
    events: pd.DataFrame
    corrections: pd.DataFrame


def simulate_equipment(last_day: pd.Timestamp, seed: int = 0) -> Equipment:
    rng = np.random.default_rng(seed)

    def ago(days: int) -> pd.Timestamp:
        return last_day - pd.Timedelta(days=days)

    events = [
        (_name("T5"), ago(700), "inspection", "T3", "A burnt lead, not worth repairing"),
        (_name("T5"), ago(690), "retired", None, "Scrapped"),
        (_name("T6"), ago(600), "replaced", None, "A new transformer in the same bay"),
        (_name("T1"), ago(500), "filtering", None, "Routine"),
    ]
    corrections = [
        ("rename", _name("Spare"), None, _name("T7"), "Put in service in bay 7"),
        ("exclude", _name("T7"), ago(DAYS_AGO[-1]), None, "A tap changer's bottle, from another site"),
        ("annotate", _name("T2"), ago(DAYS_AGO[-1]), None, "Drawn in heavy rain"),
    ]
    names = list(dict.fromkeys(_name(transformer) for transformer, *_ in COMPARTMENTS))
    return Equipment(
        _lab_export(last_day, rng),
        _composite_monitor(last_day, rng),
        pd.DataFrame({"unit_id": [name for name in names if "CT" not in name] + [_name("CT1/Current transformer")]})
        .assign(site=f"{SITE} (simulated)", kv=132),
        pd.DataFrame(events, columns=["unit_id", "day", "event", "finding", "comment"]).assign(author="simulated"),
        pd.DataFrame(corrections, columns=["action", "unit_id", "day", "to_unit", "reason"]).assign(author="simulated"),
    )  # fmt: skip


def _name(transformer: str) -> str:
    return f"SIM {SITE} {transformer}"


def _lab_export(last_day: pd.Timestamp, rng: np.random.Generator) -> pd.DataFrame:
    parts = []
    for transformer, compartment, fluid, gases in COMPARTMENTS:
        results = pd.DataFrame(gases, columns=[gas.upper() for gas in GASES])
        if not compartment and fluid == "Mineral":
            ends = (TIRED_OIL, POOR_OIL) if transformer == "T2" else (SOUND_OIL, SOUND_OIL)
            results[list(OIL_HEADERS)] = np.linspace(*ends, len(gases))
        days = last_day - pd.to_timedelta(DAYS_AGO[: len(gases)], "D")
        whose = {"Transformer": _name(transformer), "Compartment": compartment, "Fluid": fluid, "Sample date": days}
        scattered = results * rng.lognormal(0, SCATTER, results.shape)
        parts.append(pd.DataFrame(whose).join(scattered.map(lambda result: float(f"{result:.3g}"))))
    export = pd.concat(parts, ignore_index=True)
    return export.assign(**{"Laboratory": "Simulated", "Sample number": [f"S-{at + 1:04}" for at in export.index]})


def _composite_monitor(last_day: pd.Timestamp, rng: np.random.Generator) -> pd.DataFrame:
    """On the silicone unit, whose arc it sees before the lab does."""
    times = pd.date_range(end=last_day + pd.Timedelta(hours=18), periods=4 * COMPOSITE_DAYS, freq="6h")
    load = 60 + 20 * np.sin(2 * np.pi * (times.hour - 9) / 24) + rng.normal(0, 4, len(times))
    risen = np.interp((times - last_day).days, [-22, -15], [0, 800])
    figures = {
        "Composite gas (ppm)": 60 + risen + rng.normal(0, 3, len(times)),
        "Load (%)": load,
        "Top oil temperature (°C)": 20 + load / 2,
    }
    return pd.DataFrame(figures).round(1).assign(unit_id=_name("T4"), sampled_at=times)
