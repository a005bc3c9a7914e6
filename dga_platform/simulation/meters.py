"""Simulated electricity meters: batches delivered over ten years, and faults that compete to end each meter's life."""

import numpy as np
import pandas as pd

from dga_platform.meters.factors import DAYS_PER_YEAR

YEARS = 10
METERS_PER_BATCH, MOST_BATCHES = 400, 1_500
MAKERS = ("Aldwick", "Brenner", "Corvane", "Dunmere", "Elstow", "Farrant", "Galdor", "Hexley")
SPECIFICATIONS = ("1-phase 5(60) A", "1-phase 10(100) A", "3-phase 5(60) A", "3-phase 1.5(6) A")
LINKS = ("PLC", "RS-485", "RF mesh", "cellular")
# Category, type, share of failures, and Weibull shape: under 1 strikes early, over 1 is wear.
FAULTS = (
    ("clock", "flat clock battery", 0.16, 2.6),
    ("clock", "clock drift", 0.06, 1.4),
    ("communication", "dead module", 0.15, 0.8),
    ("communication", "dead port", 0.06, 1.0),
    ("display", "blank display", 0.11, 1.8),
    ("display", "missing segments", 0.05, 2.2),
    ("metering", "out of tolerance", 0.09, 1.7),
    ("metering", "stopped counting", 0.06, 0.7),
    ("power", "burnt terminals", 0.09, 1.2),
    ("power", "dead power supply", 0.08, 1.5),
    ("control", "stuck relay", 0.07, 1.1),
    ("natural disaster", "lightning", 0.02, 1.0),
)


def simulate_meters(
    count: int, last_day: pd.Timestamp, seed: int = 0, yearly_rate: float = 0.02, defect_share: float = 0.012
) -> pd.DataFrame:
    """`count` meter records as known on `last_day`. A few are incomplete or impossible, as in a real register.

    A batch has a defect, which makes one fault twelve times as likely, with a chance of `defect_share` for each fault.
    """
    random = np.random.default_rng(seed)
    batches = int(np.clip(count // METERS_PER_BATCH, 12, MOST_BATCHES))
    offices = max(4, batches // 15)
    batch = random.choice(batches, count, p=random.dirichlet(np.full(batches, 3.0)))
    maker, specification, link = (
        random.integers(len(names), size=batches) for names in (MAKERS, SPECIFICATIONS, LINKS)
    )
    office = (random.integers(offices, size=batches)[batch] + random.integers(4, size=count)) % offices
    verified = np.sort(random.integers(30, YEARS * 365, size=batches))[::-1][batch] - random.integers(20, size=count)
    age = np.maximum(verified - random.gamma(2, 60, count).astype(int), random.integers(10, size=count))

    life, fault = np.full(count, np.inf), np.zeros(count, dtype=int)
    for number, (category, _, share, shape) in enumerate(FAULTS):
        risk = random.normal(0, 0.4, offices)[office]
        if category != "natural disaster":
            by_batch = random.normal(0, 0.4, batches) + 2.5 * (random.random(batches) < defect_share)
            by_batch += random.normal(0, 0.7, len(MAKERS))[maker] + random.normal(0, 0.3, 4)[specification]
            by_batch += random.normal(0, 0.8, len(LINKS))[link] * (category == "communication")
            # A clock battery drains on the shelf.
            risk += by_batch[batch] + (number == 0) * (verified - age) / 200
        by_five_years = 5 * yearly_rate * share * np.exp(risk) / np.exp(risk).mean()
        days = 5 * DAYS_PER_YEAR * (random.exponential(size=count) / by_five_years) ** (1 / shape)
        fault, life = np.where(days < life, number, fault), np.minimum(days, life)

    def named(names: object, numbers: np.ndarray) -> pd.Series:
        return pd.Series(pd.Index(names).take(numbers))

    def days_ago(days: np.ndarray) -> pd.Series:
        return pd.Series(last_day - pd.to_timedelta(days, "D"))

    failed = life < age
    meters = pd.DataFrame(
        {
            "meter_id": "SIM" + pd.Series(np.arange(count)).astype("str").str.zfill(8),
            "manufacturer": named(MAKERS, maker[batch]),
            "batch": named([f"B{number + 1:04}" for number in range(batches)], batch),
            "supply_office": named([f"District {number + 1}" for number in range(offices)], office),
            "specification": named(SPECIFICATIONS, specification[batch]),
            "communication": named(LINKS, link[batch]),
            "verified_on": days_ago(verified),
            "installed_on": days_ago(age),
            "failed_on": days_ago(age - np.minimum(life, age).astype(int)).where(failed),
            "fault_category": named([each[0] for each in FAULTS], fault).where(failed),
            "fault_type": named([each[1] for each in FAULTS], fault).where(failed),
        }
    )
    for column in ("batch", "supply_office", "fault_type"):
        meters[column] = meters[column].mask(random.random(count) < 0.003)
    swapped = random.random(count) < 0.001
    meters.loc[swapped, ["verified_on", "installed_on"]] = meters.loc[swapped, ["installed_on", "verified_on"]].values
    return meters


def simulate_bad_batch(
    installed_on: pd.Timestamp, last_day: pd.Timestamp, seed: int = 0, name: str = "B9001", fault: str = "stuck relay"
) -> pd.DataFrame:
    """A batch of which a fifth fail within 80 days, all in one way."""
    random = np.random.default_rng(seed)
    failed_on = pd.Series(installed_on + pd.to_timedelta(random.integers(1, 81, METERS_PER_BATCH), "D"))
    failed_on = failed_on.where((failed_on.index < METERS_PER_BATCH // 5) & (failed_on <= last_day))
    category = next(each[0] for each in FAULTS if each[1] == fault)
    meters = pd.DataFrame({"meter_id": [f"SIM-{name}-{number:03}" for number in failed_on.index]}).assign(
        manufacturer=MAKERS[0],
        batch=name,
        supply_office="District 1",
        specification=SPECIFICATIONS[0],
        communication=LINKS[0],
        verified_on=installed_on - pd.Timedelta(days=30),
        installed_on=installed_on,
        failed_on=failed_on,
    )
    return meters.join(meters[failed_on.notna()][[]].assign(fault_category=category, fault_type=fault))
