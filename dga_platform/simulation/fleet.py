"""A simulated fleet: noisy monitors with gaps and spikes, degassing, failing monitors and developing faults."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.gases import GASES, ppm_columns
from dga_platform.series.onset import FAULT_MIXES
from dga_platform.simulation.faults import Fault

TYPICAL_PPM = np.array([18, 14, 16, 6, 0.2, 220, 1900])
NOISE_PPM = np.array([0.5, 0.7, 1.3, 0.4, 0.15, 1.5, 10])
# For each story with a fault: its mix, its shape, the days since it began, and the days that it takes to size 1.
FAULTS = {
    "arcing": ("low-energy arcing", "steady", 1.6, 0.65),
    "hot spot": ("hot spot", "quickening", 45, 51),
    "partial discharge": ("partial discharge", "steady", 70, 105),
    "hydrogen only": ("partial discharge", "quadratic", 70, 85),
    "early warning": ("hot spot", "steady", 9, 90),
}
# Every 24 units repeat these stories; the units in between are healthy.
STORIES = (
    "arcing", "hot spot", "partial discharge", "high but steady", "degassed", "dead monitor", "silent monitor",
    "lab only", "hydrogen only", "ester", "early warning",
)  # fmt: skip
CYCLE = 24
SITES = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan")


@dataclass(frozen=True)
class Fleet:
    """Frames as `dga import` takes them. `stories` says what was simulated for each unit."""

    readings: pd.DataFrame
    units: pd.DataFrame
    events: pd.DataFrame
    stories: pd.Series


def simulate_fleet(
    units: int, last_day: pd.Timestamp, days: int, seed: int = 0, *, readings_per_day: int = 3, first_unit: int = 0
) -> Fleet:
    """A unit's data depends only on the seed and its number, so a large fleet can be made in parts."""
    first = last_day - pd.Timedelta(days=days - 1)
    readings, registry, events, stories = [], [], [], {}
    for number in range(first_unit, first_unit + units):
        rng = np.random.default_rng([seed, number])
        site = SITES[number % len(SITES)]
        unit_id = f"SIM {site} T{number // len(SITES) + 1}"
        story = stories[unit_id] = STORIES[number % CYCLE] if number % CYCLE < len(STORIES) else "healthy"
        time = (np.arange(days * readings_per_day) + rng.uniform(0.05, 0.95)) / readings_per_day
        true_ppm = _true_levels(story, time, days, rng)
        sampled = [_lab_samples(true_ppm, time, rng)] if story == "lab only" or number % 3 == 0 else []
        if story != "lab only":
            sampled.append(_monitor_readings(story, true_ppm, time, days, rng))
        unit = pd.concat(sampled)
        readings.append(
            unit.assign(unit_id=unit_id, sampled_at=(first + pd.to_timedelta(unit.index, "D")).floor("min"))
        )
        registry.append(_registry_row(unit_id, site, story, last_day, rng))
        if story == "degassed":
            events.append((unit_id, first + pd.Timedelta(days=_degassing_day(days)), "degassing", "simulated"))
    return Fleet(
        pd.concat(readings, ignore_index=True).reindex(
            columns=["unit_id", "sampled_at", "source", *ppm_columns((*GASES, "o2"))]
        ),
        pd.DataFrame(registry),
        pd.DataFrame(events, columns=["unit_id", "day", "event", "comment"]),
        pd.Series(stories),
    )


def _degassing_day(days: int) -> int:
    return int(0.7 * days)


def _true_levels(story: str, time: np.ndarray, days: int, rng: np.random.Generator) -> np.ndarray:
    season = 0.05 * np.sin(2 * np.pi * (time / 365 + rng.random()))
    steps = rng.normal(0, 0.004 * np.sqrt(days / len(time)), (len(time), len(GASES) + 1)).cumsum(axis=0)
    drift = rng.uniform(0, 0.2) * (time - days) / 365
    ppm = (
        TYPICAL_PPM
        * rng.lognormal(0, 0.3, len(GASES))
        * np.exp((season + drift + steps[:, 0])[:, None] + steps[:, 1:] / 2)
    )
    if story in FAULTS:
        mix, shape, age, days_to_serious = FAULTS[story]
        ppm += Fault(FAULT_MIXES.loc[mix].to_numpy(), days - age, days_to_serious, shape).added_ppm(time)
    elif story in ("high but steady", "ester"):
        ppm[:, 1:3] *= [5, 18]
    elif story == "degassed":
        since = time - _degassing_day(days) - 0.5
        ppm *= np.where(since > 0, 0.1 + 0.5 * (1 - np.exp(-np.maximum(since, 0) / 80)), 1)[:, None]
    return ppm


def _monitor_readings(
    story: str, true_ppm: np.ndarray, time: np.ndarray, days: int, rng: np.random.Generator
) -> pd.DataFrame:
    ppm = true_ppm + rng.normal(size=true_ppm.shape) * np.hypot(NOISE_PPM, 0.006 * true_ppm)
    settled = time < days - 3
    spikes = np.flatnonzero((rng.random(len(time)) < 0.003) & settled)
    ppm[spikes, rng.integers(4, size=len(spikes))] += rng.uniform(25, 70, len(spikes))
    if story == "dead monitor":
        dead = time > days - 12
        ppm[dead] = np.array([0, 3, 1, 1, 0.5, 1, 560]) + rng.normal(size=(dead.sum(), len(GASES))) * NOISE_PPM / 3
    ppm = ppm.clip(min=0).round(1)
    ppm[(rng.random(len(time)) < 0.002) & settled] = 0
    if story == "hydrogen only":
        ppm[:, 1:] = np.nan
    kept = time < days - 9 * (story == "silent monitor")
    for start in rng.uniform(0, max(days - 45, 0), rng.poisson(days / 120) if days > 60 else 0):
        kept &= (time < start) | (time > start + rng.choice([1.5, 3, 8, 20], p=[0.4, 0.3, 0.2, 0.1]))
    oxygen = rng.normal(1500, 25, len(time)).round()
    return pd.DataFrame(ppm, time, ppm_columns()).assign(source="monitor", o2_ppm=oxygen)[kept]


def _lab_samples(true_ppm: np.ndarray, time: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    at = np.searchsorted(time, np.arange(rng.uniform(0, min(60, time[-1])), time[-1], 182))
    ppm = true_ppm[at] * rng.lognormal(-0.05, 0.07, (len(at), len(GASES)))
    return pd.DataFrame(ppm.round(1), time[at], ppm_columns()).assign(source="lab", o2_ppm=1500.0)


def _registry_row(unit_id: str, site: str, story: str, last_day: pd.Timestamp, rng: np.random.Generator) -> dict:
    kv = int(rng.choice([132, 220, 400]))
    return {
        "unit_id": unit_id,
        "site": f"{site} (simulated)",
        "kv": kv,
        "commissioned_on": pd.Timestamp(last_day.year - int(rng.integers(12, 40)), 6, 1),
        "oil_mass_t": round(kv / 6),
        "preservation": "sealed",
        "fluid": "ester" if story == "ester" else "mineral",
        "tap_changer": "separate",
        "criticality": int(rng.integers(1, 6)),
    }
