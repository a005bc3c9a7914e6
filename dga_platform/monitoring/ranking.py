"""The morning's order of attention, and what changed."""

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES
from dga_platform.monitoring.rules import ACT, ROUTINE, WATCH, of_rule

USUAL_CRITICALITY, WEIGHT_PER_CRITICALITY = 3, 0.15
# Among steady units the risk foretells more than the status does, which therefore only tips the balance.
WATCH_ADDS = 0.1
KEY = ["day", "unit_id"]


def rank_fleet(today: pd.DataFrame) -> pd.DataFrame:
    """Rows of `fleet_ranking`, short of the outlook.

    `today` has rows of `diagnoses` with `criticality`, `monitor_state`, and from the day before: `previous_status`,
    `previous_fault` and `was_known`.
    """
    weight = 1 + WEIGHT_PER_CRITICALITY * (today.criticality.fillna(USUAL_CRITICALITY) - USUAL_CRITICALITY)
    score = weight * (1 + today.risk + WATCH_ADDS * ((today.status == WATCH) & today.gas.isin(FAULT_GASES)))
    # No data comes just before every routine unit, since it must not read as normal.
    worst_routine = score.where(today.status == ROUTINE).groupby(today.day).transform("max").fillna(0)
    is_act, is_urgent = today.status == ACT, of_rule(today.rule, "is_urgent").eq(True)
    ranked = today.assign(
        tier=np.select([is_act & is_urgent, is_act, is_urgent], [1, 2, 3], 4),
        score=-score.where(today.status.notna(), worst_routine),
        is_routine=today.status == ROUTINE,
        weight=-weight,
        change=change_of(today),
    ).sort_values(["day", "tier", "score", "is_routine", "weight", "unit_id"])
    return ranked.assign(rank=ranked.groupby("day").cumcount() + 1)


def change_of(today: pd.DataFrame) -> pd.Series:
    now, before = today.status, today.previous_status
    changes = {
        "new": ~today.was_known,
        "worse": (now > before) | (before.isna() & (now == ACT)),
        "better": now < before,
        "no data": now.isna() & before.notna(),
        "data again": now.notna() & before.isna(),
        "new fault": today.fault.notna() & today.previous_fault.notna() & (today.fault != today.previous_fault),
    }
    return pd.Series(np.select(list(changes.values()), list(changes), ""), today.index).replace("", None)
