"""Rows for a `Register`."""

import numpy as np
import pandas as pd

from dga_platform.meters.lives import Register

DAY, ONE = pd.Timestamp("2025-01-01"), pd.Timedelta(days=1)


def ago(days):
    return DAY - pd.to_timedelta(days, "D")


def by_hand(*rows):
    """Each row is a batch, the days since it started and ended, its meters and their fault. No fault is a removal."""
    batch, started, ended, meters, fault = zip(*rows, strict=True)
    return pd.DataFrame({"batch": batch, "started_on": ago(started), "ended_on": ago(ended)}).assign(
        meters=meters, fault_type=fault, is_failure=pd.notna(np.array(fault))
    )


def of_records(meters):
    return meters.assign(
        started_on=meters.installed_on, ended_on=meters.failed_on, is_failure=meters.failed_on.notna(), meters=1
    )[~(meters.failed_on < meters.installed_on)]


def drawn(lives_in_days, started_ago, batch="A"):
    """Every meter fails in the end; the register hides the failures that are still to come."""
    started = ago(np.broadcast_to(started_ago, len(lives_in_days)))
    ended = started + pd.to_timedelta(lives_in_days.clip(max=30_000).astype(int), "D")
    return pd.DataFrame({"batch": batch, "started_on": started, "ended_on": ended}).assign(
        meters=1, fault_type="dead", is_failure=True
    )


def register(*frames):
    rows = pd.concat(frames, ignore_index=True)
    types = {"manufacturer": "str", "supply_office": "str", "reported_on": "datetime64[us]"}
    return Register(rows.reindex(columns=rows.columns.union(types)).astype(types))
