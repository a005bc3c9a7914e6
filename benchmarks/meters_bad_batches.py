"""The bad-batch test on simulated fleets of 1,500 batches: false alarms in a year, and days to flag a bad batch.

python benchmarks/meters_bad_batches.py [--fleets 2] [--every 1] [--faults 11]
"""

import argparse

import numpy as np
import pandas as pd

from dga_platform.meters.bad_batches import suspects
from dga_platform.meters.lives import Register
from dga_platform.meters.peers import Peers
from dga_platform.simulation.meters import FAULTS, simulate_bad_batch, simulate_meters

LAST, DAY, METERS = pd.Timestamp("2025-05-20"), pd.Timedelta(days=1), 600_000


def register_of(*frames: pd.DataFrame) -> Register:
    meters = pd.concat(frames, ignore_index=True).query("~(failed_on < installed_on)")
    is_failure = meters.failed_on.notna() & (meters.fault_category != "natural disaster")
    lives = {"started_on": meters.installed_on, "ended_on": meters.failed_on, "is_failure": is_failure}
    return Register(meters.assign(**lives, meters=1, reported_on=pd.NaT))


def standing_out(register: Register, day: pd.Timestamp) -> pd.DataFrame:
    return suspects(Peers(register.on(day))).query("stands_out")


def alike_batches(sound: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The same meters dealt into batches at random, so that only chance sets batches apart."""
    return sound.assign(batch=np.random.default_rng(seed).permutation(sound.batch.to_numpy()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fleets", type=int, default=2)
    parser.add_argument("--every", type=int, default=1, help="days between the tests for false alarms")
    parser.add_argument("--faults", type=int, default=len(FAULTS) - 1, help="bad batches, each with another fault")
    options = parser.parse_args()
    days = pd.date_range(end=LAST, periods=365)[:: options.every]
    for seed in range(options.fleets):
        sound = simulate_meters(METERS, LAST, seed, defect_share=0)
        for label, fleet in (("batches differ", sound), ("batches alike", alike_batches(sound, seed))):
            register = register_of(fleet)
            flagged = pd.concat(standing_out(register, day) for day in days)
            print(
                f"fleet {seed}, {label}: {flagged.batch.nunique()} false alarms in a year of {len(days)} tests",
                flush=True,
            )
        for label, fleet in (
            ("among all", sound),
            ("the only young one", sound[sound.installed_on < LAST - 730 * DAY]),
        ):
            waits, named, start = [], 0, LAST - 80 * DAY
            for number, (_, fault, *_) in enumerate(FAULTS[: options.faults]):
                register = register_of(fleet, simulate_bad_batch(start, LAST, 100 * seed + number, "bad", fault))
                for wait in range(1, 81):
                    if len(found := standing_out(register, start + wait * DAY).query("batch == 'bad'")):
                        waits.append(wait)
                        named += found.fault_type.item() == fault
                        break
            print(
                f"fleet {seed}, {label}: of {number + 1}, {named} named their fault; days {sorted(waits)}", flush=True
            )


if __name__ == "__main__":
    main()
