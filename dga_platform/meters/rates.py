"""How each batch has fared: its recent failure rates by age, and its survival curve."""

import numpy as np
import pandas as pd

from dga_platform.meters.factors import DAYS_PER_YEAR, RUNNING
from dga_platform.meters.peers import FIRST_DAYS, Peers
from dga_platform.meters.shrinkage import batch_levels, relative_risk

# [band of the peers, band of running time]. Meters with no date are in none.
_IN_RUNNING_BAND = np.eye(len(RUNNING.labels))[RUNNING.place_of(FIRST_DAYS)] * (FIRST_DAYS[-1] > FIRST_DAYS)[:, None]


def recent_rates(peers: Peers, window_days: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per batch, and a row per batch and band of running time that had meters in service."""
    days, by_fault = peers.record_since(peers.last_day - window_days + 1)
    seen = by_fault.sum(axis=2)
    due = days * np.where(peers.has_peers[:, None], peers.rate, seen.sum() / max(days.sum(), 1))
    level = batch_levels(seen.sum(axis=1), due.sum(axis=1), peers.lives.maker)
    batches = peers.lives.batches.assign(recent_failures=seen.sum(axis=1).astype(int), relative_rate=level.round(6))

    years, seen, due = (each @ _IN_RUNNING_BAND for each in (days / DAYS_PER_YEAR, seen, due * level[:, None]))
    cells = years.nonzero()
    by_age = peers.lives.batches.iloc[cells[0]].assign(
        running_time=np.array(RUNNING.labels)[cells[1]],
        meter_years=years[cells],
        failures=seen[cells].astype(int),
        failures_per_meter_year=(due * relative_risk(seen, due))[cells] / years[cells],
    )
    return batches, by_age.reset_index(drop=True)


def survival(peers: Peers) -> pd.DataFrame:
    """For each batch in service, the share that lasts to the end of each band observed, and the others' share."""
    lives = peers.lives
    lived = np.minimum(lives.ended, peers.last_day) + 1 - lives.started
    oldest = np.zeros(len(lives.batches), dtype=int)
    np.maximum.at(oldest, lives.batch, lived * (lived < FIRST_DAYS[-1]))
    ends = np.minimum(FIRST_DAYS[1:], oldest[:, None])
    days = peers.days[:, :-1]
    widths = (ends - FIRST_DAYS[:-1]).clip(0) * (days > 0)
    own, others = peers.failures.sum(axis=2)[:, :-1] / days.clip(1), peers.rate[:, :-1]
    cells = np.nonzero(widths * (lives.batches.batch.notna().to_numpy() & (lives.in_service > 0))[:, None])
    return pd.DataFrame(
        {
            "batch": lives.batches.batch.to_numpy()[cells[0]],
            "age_days": ends[cells],
            "surviving": np.exp(-(own * widths).cumsum(axis=1))[cells],
            "others_surviving": np.where(peers.has_peers[:, None], np.exp(-(others * widths).cumsum(axis=1)), np.nan)[
                cells
            ],
        }
    )
