"""Scoring predicted faults on later failures."""

import numpy as np
import pandas as pd

from dga_platform.meters.factors import UNKNOWN

HELD_OUT_SHARE = 0.15
# What a fault never seen in training is taken to have been given.
SMALLEST_CHANCE = 1e-6


def split_by_time(failures: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The earlier failures and the newest 15%, by day and then meter."""
    ordered = failures.sort_values(["failed_on", "meter_id"], ignore_index=True)
    first_later = len(ordered) - max(1, round(HELD_OUT_SHARE * len(ordered)))
    return ordered[:first_later], ordered[first_later:]


def score(chances: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Hit rates and log loss, in nats, of chances[failure, state]. A fault that is not a state is a miss."""
    likeliest = np.argsort(-chances, axis=1, kind="stable")[:, :3]
    hits = likeliest == truth[:, None]
    given = np.where(truth == UNKNOWN, 0, chances[np.arange(len(truth)), truth])
    return {
        "top_1": float(hits[:, 0].mean()),
        "top_3": float(hits.any(axis=1).mean()),
        "log_loss": float(-np.log(given.clip(SMALLEST_CHANCE)).mean()),
    }
